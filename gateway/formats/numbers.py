"""Tell measurements from the words and codes that stand for a missing one."""

from typing import NamedTuple

from gateway.core.readings import MAX_MAGNITUDE

_MISSING_WORDS = frozenset(("", "-", "--", "nan", "-nan", "na", "n/a", "nil", "none", "null", "unavailable", "unknown"))
_CODES = frozenset((-999.0, -999.9, -9999.0, -9999.9))


class Possible(NamedTuple):
    """The values that can be measurements, in a quantity's standard unit."""

    low: float = -MAX_MAGNITUDE
    high: float = MAX_MAGNITUDE
    codes: frozenset[float] = _CODES
    """Missing, although they may lie between `low` and `high`."""


_PARTICLES = Possible(-98, 65_000, _CODES | {6553.5, 9999})
POSSIBLE = {
    "pm1": _PARTICLES,
    "pm25": _PARTICLES,
    "pm10": _PARTICLES,
    "temperature": Possible(-98, 150),
    "humidity": Possible(0, 125),
    "pressure": Possible(1, MAX_MAGNITUDE),
    "co2": Possible(codes=_CODES | {65_535}),
}


def number(value: object) -> float | None:
    """Read a number or a number in a string. The result may be infinite or NaN."""
    if type(value) is float or type(value) is int or (type(value) is str and "_" not in value):
        try:
            return float(value)
        except ValueError:
            return None
    return None


def says_missing(value: object) -> bool:
    """Tell a device's way of saying "no value" from rubbish."""
    if value is None or (type(value) is str and value.strip().strip('"').lower() in _MISSING_WORDS):
        return True
    read = number(value)
    return read is not None and not abs(read) > MAX_MAGNITUDE
