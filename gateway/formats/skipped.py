"""Why a message gave no reading."""

from enum import StrEnum


class Reason(StrEnum):
    """A small fixed set, used as a metric label."""

    OTHER_TOPIC = "other_topic"
    STATUS = "status"
    STRANGER = "stranger"
    NO_VALUE = "no_value"
    STALE = "stale"
    MALFORMED = "malformed"
    TOO_LARGE = "too_large"
    TOO_DEEP = "too_deep"
    BAD_VALUE = "bad_value"
    BAD_DEVICE = "bad_device"

    @property
    def is_error(self) -> bool:
        """Whether something needs mending. The other reasons are everyday traffic."""
        return self not in (Reason.OTHER_TOPIC, Reason.STATUS, Reason.STRANGER, Reason.NO_VALUE, Reason.STALE)


class Skipped(Exception):  # noqa: N818 - most skips are no error
    """A message without a reading. Its text is short and printable, whatever the message held."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
