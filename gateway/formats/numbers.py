"""Tell measurements from the words and codes that stand for a missing one."""

from typing import NamedTuple

from gateway.core.errors import UserError
from gateway.core.readings import MAX_MAGNITUDE
from gateway.core.units import PARTICLES, STANDARD_UNITS, conversion

_MISSING_WORDS = frozenset(("", "-", "--", "nan", "-nan", "na", "n/a", "nil", "none", "null", "unavailable", "unknown"))
_CODES = frozenset((-999.0, -999.9, -9999.0, -9999.9))


class Possible(NamedTuple):
    """The numbers that can be measurements."""

    low: float = -MAX_MAGNITUDE
    high: float = MAX_MAGNITUDE
    codes: frozenset[float] = _CODES
    """Missing, although they may lie between `low` and `high`."""


_POSSIBLE = {
    **dict.fromkeys(PARTICLES, Possible(-98, 65_000, _CODES | {6553.5, 9999})),
    "co2": Possible(codes=_CODES | {65_535}),
    "temperature": Possible(-98, 150, _CODES | {85}),  # A DS18B20 reads 85 until its first conversion.
    "humidity": Possible(0, 125),
    "pressure": Possible(low=1),
}
"""In standard units. The bounds are wide: they catch codes such as -127 or 255, and do not judge the air."""


def possible(quantity: str | None, unit: str | None, scale: float, *, signed: bool) -> Possible:
    """Say which numbers can be measurements, for a device that sends a quantity in `unit`, divided by `scale`."""
    if quantity not in _POSSIBLE or not unit:
        return Possible()
    low, high, codes = _POSSIBLE[quantity]
    try:
        gain, offset = conversion(STANDARD_UNITS[quantity], unit, quantity)
    except UserError:  # A raw signal under a standard name, perhaps in millivolts.
        return Possible()
    if not signed and quantity != "temperature":
        low = max(low, 0)
    if (gain, offset) != (1, 0):
        codes = _CODES
    elif scale != 1:
        codes = _CODES | {65_535}
    return Possible((low * gain + offset) / scale, (high * gain + offset) / scale, codes)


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
    if value is None or (type(value) is str and value.strip().lower() in _MISSING_WORDS):
        return True
    read = number(value)
    return read is not None and not abs(read) > MAX_MAGNITUDE
