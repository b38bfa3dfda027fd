"""Errors that are shown to the user, sorted by whose fault they are."""

from collections.abc import Iterator

from pydantic import ValidationError

_CURES = {
    "extra_forbidden": "unknown key; remove it or check its spelling",
    "missing": "is required; add it",
    **dict.fromkeys(("model_type", "dict_type"), "must be a section of `key: value` settings"),
}


class UserError(Exception):
    """A mistake in a file, key or flag. The message names the place and the cure, and is shown without a traceback."""


class UnavailableError(Exception):
    """Something that the program needs cannot be used at the moment, such as the broker or a port."""


def refuse_newer(file: object, version: int, supported: int) -> None:
    """Refuse a file in a format from a later release, so that it is neither misread nor overwritten."""
    if version > supported:
        raise UserError(f"{file} has format {version}, and this release reads up to {supported}; upgrade Calibrair")


def mistakes(error: ValidationError) -> Iterator[str]:
    """Describe each mistake as `dotted.key: what is wrong`. Values are left out, since one may be a secret."""
    for found in error.errors(include_input=False):
        key = ".".join(str(part) for part in found["loc"] if part != "[key]")
        problem = _CURES.get(found["type"], found["msg"].removeprefix("Value error, "))
        yield f"{key}: {problem}" if key else problem
