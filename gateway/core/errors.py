"""Errors that the user can cure."""

from collections.abc import Iterator

from pydantic import ValidationError

_CURES = {"extra_forbidden": "unknown key; remove it or check its spelling", "missing": "is required; add it"}


class UserError(Exception):
    """A mistake in a file, key or flag. The message names the place and the cure, and is shown without a traceback."""


def mistakes(error: ValidationError) -> Iterator[str]:
    """Describe each mistake as `dotted.key: what is wrong`. Values are left out, since one may be a secret."""
    for found in error.errors(include_input=False):
        key = ".".join(str(part) for part in found["loc"] if part != "[key]")
        problem = _CURES.get(found["type"], found["msg"].removeprefix("Value error, "))
        yield f"{key}: {problem}" if key else problem
