"""pydantic's findings on a model's settings, in the words that the config's mistakes have."""

from pydantic import ValidationError


def first_mistake(error: ValidationError) -> str:
    """Describe it as `dotted.key: what is wrong`."""
    found = error.errors()[0]
    key, problem = ".".join(map(str, found["loc"])), found["msg"].removeprefix("Value error, ")
    return f"{key}: {problem}" if key else problem
