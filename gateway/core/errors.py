"""Errors that are shown to the user, sorted by whose fault they are."""


class UserError(Exception):
    """A mistake in a file, key or flag. The message names the place and the cure, and is shown without a traceback."""


class InvalidError(ValueError):
    """A record's faulty values. Whoever knows where they came from makes a `UserError` of it."""

    def __init__(self, mistakes: list[str]) -> None:
        super().__init__(mistakes)
        self.mistakes = mistakes
        """Each as `dotted.key: what is wrong`."""

    def __str__(self) -> str:
        return self.mistakes[0]


class UnavailableError(Exception):
    """Something that the program needs cannot be used at the moment, such as the broker or a port."""


def refuse_newer(file: object, version: int, supported: int) -> None:
    """Refuse a file in a format from a later release, so that it is neither misread nor overwritten."""
    if version > supported:
        raise UserError(f"{file} has format {version}, and this release reads up to {supported}; upgrade Calibrair")
