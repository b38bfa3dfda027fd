"""The words in a calibrated message's `quality` list."""

from enum import IntFlag
from functools import cache


class Quality(IntFlag):
    """Reasons for caution. History stores these bits, so a number is never changed or reused."""

    WARMING_UP = 1 << 0
    MISSING_INPUT = 1 << 1
    OUT_OF_RANGE = 1 << 2
    LATE = 1 << 3
    CLOCK = 1 << 4
    SATURATED = 1 << 5
    STUCK = 1 << 6
    NEAR_ZERO = 1 << 7
    HUMIDITY_SATURATED = 1 << 8
    CHANNELS_DISAGREE = 1 << 9
    DRIFT = 1 << 10
    REFERENCE_ERROR = 1 << 11
    ADJUSTED = 1 << 12


SIGNAL_FAULTS = Quality.SATURATED | Quality.STUCK | Quality.NEAR_ZERO | Quality.CHANNELS_DISAGREE
"""With any of these, a value does not follow the air."""


@cache
def words(flags: int) -> tuple[str, ...]:
    """Spell out a set of `Quality` bits."""
    return tuple(name.lower() for name, bit in Quality.__members__.items() if flags & bit)
