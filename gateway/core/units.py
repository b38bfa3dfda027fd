"""Standard field names, their units, and conversion into them."""

import unicodedata
from typing import NamedTuple

from gateway.core.errors import UserError

MICROGRAMS = "\u00b5g/m\u00b3"
"""With the micro sign, which every Home Assistant version accepts; some refuse the Greek mu."""

PARTICLES = ("pm1", "pm25", "pm10")
MOLAR_MASS = {"co": 28.010, "co2": 44.009, "no": 30.006, "no2": 46.006, "o3": 47.997, "so2": 64.066}
MOLAR_VOLUME = 24.465
"""Litres per mole at 25 °C and one atmosphere, the US EPA's standard conditions."""

STANDARD_UNITS = {
    **dict.fromkeys(PARTICLES, MICROGRAMS),
    **dict.fromkeys(("no", "no2", "o3", "so2"), "ppb"),
    **dict.fromkeys(("co", "co2"), "ppm"),
    "temperature": "°C",
    "humidity": "%",
    "pressure": "hPa",
}


class Conversion(NamedTuple):
    """`converted = value * gain + offset`."""

    gain: float
    offset: float = 0.0


class Measure(NamedTuple):
    """What some numbers are, as far as that is known."""

    quantity: str | None
    unit: str | None


class _Unit(NamedTuple):
    dimension: str
    to_base: Conversion
    spellings: str


_UNITS = {
    MICROGRAMS: _Unit("mass", Conversion(1), "ug/m3 ugm3 ugm-3 ug/m^3 ug_m3"),
    "mg/m³": _Unit("mass", Conversion(1000), "mg/m3 mgm3 mgm-3 mg/m^3 mg_m3"),
    "ppb": _Unit("mixing", Conversion(1), "ppb ppbv"),
    "ppm": _Unit("mixing", Conversion(1000), "ppm ppmv"),
    "°C": _Unit("temperature", Conversion(1), "c degc celsius"),
    "°F": _Unit("temperature", Conversion(5 / 9, -160 / 9), "f degf fahrenheit"),
    "K": _Unit("temperature", Conversion(1, -273.15), "k kelvin"),
    "%": _Unit("share", Conversion(1), "% %rh percent"),
    "fraction": _Unit("share", Conversion(100), "fraction ratio"),
    "hPa": _Unit("pressure", Conversion(1), "hpa mbar mb"),
    "Pa": _Unit("pressure", Conversion(0.01), "pa"),
    "kPa": _Unit("pressure", Conversion(10), "kpa"),
    "mmHg": _Unit("pressure", Conversion(1.333224), "mmhg"),
    "inHg": _Unit("pressure", Conversion(33.86389), "inhg"),
}
_BY_SPELLING = {spelling: name for name, unit in _UNITS.items() for spelling in unit.spellings.split()}


def quantity_of(field: str) -> str | None:
    """Name the quantity that a standard field measures: `pm25` for `pm25` and for `pm25_cf1`."""
    name = field.removesuffix("_cf1")
    return name if name in STANDARD_UNITS else None


def standard_unit(field: str) -> str | None:
    """Return the unit in which a standard field is held."""
    return STANDARD_UNITS.get(quantity_of(field) or "")


def known_unit(text: str) -> str | None:
    """Return the usual spelling of a unit, or None for one that cannot be converted."""
    plain = unicodedata.normalize("NFKC", text).lower().replace("\u03bc", "u").replace("°", "").replace(" ", "")
    return _BY_SPELLING.get(plain)


def conversion(source: str, target: str, quantity: str | None = None) -> Conversion:
    """Find how to convert between two units. Mass and mixing ratio convert only for a known gas."""
    names = known_unit(source), known_unit(target)
    if source == target:
        return Conversion(1)
    if names[0] is None or names[1] is None:
        raise UserError(f"cannot convert {source!r} to {target!r}; use one of {', '.join(_UNITS)}")
    old, new = _UNITS[names[0]], _UNITS[names[1]]
    bridge = 1.0
    if {old.dimension, new.dimension} == {"mass", "mixing"} and quantity in MOLAR_MASS:
        bridge = (MOLAR_MASS[quantity] / MOLAR_VOLUME) ** (1 if new.dimension == "mass" else -1)
    elif old.dimension != new.dimension:
        fitting = ", ".join(name for name, unit in _UNITS.items() if unit.dimension == new.dimension)
        raise UserError(f"cannot convert {source!r} to {target!r}; use one of {fitting}")
    gain = old.to_base.gain * bridge / new.to_base.gain
    return Conversion(gain, (old.to_base.offset - new.to_base.offset) / new.to_base.gain)
