"""Recognise a standard field, and its unit, in the names that people give to keys and topics."""

import re
from typing import NamedTuple

from gateway.core.units import PARTICLES, known_unit
from gateway.formats.limits import MAX_FIELD_LENGTH


class Meaning(NamedTuple):
    """What a key holds."""

    field: str
    unit: str | None = None
    """None where the name does not say."""


_PM = "(?:pm|particulate_?matter|particulates?|mass_?concentration_?pm)_?"
_MICRONS = "(?:_?u?m)?"
_SPELLINGS = {
    "pm1": f"{_PM}0?1(?:[_p]0)?{_MICRONS}",
    "pm25": f"{_PM}(?:2[_p]?5|02){_MICRONS}",
    "pm10": f"{_PM}10(?!m)(?:[_p]?0)?{_MICRONS}",  # ESPHome has shortened "1.0µm" to `10m`, and µg/m³ to `gm`.
    "temperature": "(?:air_?|ambient_?)?temp(?:erature)?",
    "humidity": "(?:air_?|ambient_?|rel(?:ative)?_?)?hum(?:id|idity)?|rh",
    "pressure": "(?:air_?|baro(?:metric)?_?|atmospheric_?)?pressure",
    "co2": "co2|carbon_?dioxide",
    "co": "co|carbon_?monoxide",
    "no2": "no2|nitrogen_?dioxide",
    "no": "no|nitric_?oxide",
    "o3": "o3|ozone",
    "so2": "so2|sul(?:f|ph)ur_?dioxide",
}
_CF1 = "cf_?1|std|standard"
_NAME = re.compile(
    "(?:{})".format("|".join(f"(?P<{field}>{spelling})" for field, spelling in _SPELLINGS.items()))
    + f"(?:_?(?:(?P<cf1>{_CF1})|atm|env|mass|weight|concentration|sensor|value))*"
    + "(?:_?(?P<unit>(?:deg)?[cf]|celsius|fahrenheit|kelvin|[hk]?pa|mbar|(?:in|mm)hg|pp[bm]|[mu]g_?m3|g_?m|percent))?"
    + "(?P<probe>_[0-9]|_(?:bme|sht|dht)[0-9]*)?"
)
_CHIP = re.compile(r"(?:bm[ep]|sht|dht|htu|aht|hdc|si|am|scd|sds|pmsa?|sps|sen|hpm|ds)[0-9][0-9a-z]*_")
_DERIVED = re.compile(
    "(?:^|_)(?:aqi|index|dew|dew_?point|feels_?like|apparent|abs|absolute|max|min|avg|average|mean|daily|hourly|[0-9]+h"
    "|count|sea_?level|equivalent|target|internal|device|cpu|chip|core|board|esp[0-9]*|battery|soil|water|vapou?r)$"
)

DEVICE_KEYS = ("device", "device_id", "node", "node_id", "sensor_id", "serial", "station", "id")
TIME_KEYS = ("time", "timestamp", "ts", "datetime", "epoch", "measured_at", "created_at")
WEATHER = ("temperature", "humidity", "pressure")
CORRECTED = re.compile("compensated|(?<!un)corrected|(?<!un)calibrated", re.IGNORECASE)
CF1 = re.compile(rf"(?<![a-z])cf_?[12]|{_CF1}", re.IGNORECASE)
ATM = re.compile("(?<![a-z])atm(?![a-z])", re.IGNORECASE)
HOUSEKEEPING = re.compile(
    r"rssi|snr|wifi\w*|signal|linkquality|uptime\w*|(free_?)?heap|v?bat(t\w*|_\w*|v)?|boot\w*|seq|interval|samples"
    r"|version|firmware|m(in|ax)_micro|lat(itude)?|lo?ng?|longitude|" + "|".join(DEVICE_KEYS + TIME_KEYS)
)
"""Numbers about the device or the message, and not the air."""


def plain(name: str) -> str:
    """Reduce a name to lower-case words joined by underscores: `PM2.5 (µg/m³)` to `pm2_5_ug_m3`."""
    return re.sub(r"[\W_]+", "_", name.casefold().replace("\u03bc", "u").replace("³", "3")).strip("_")


def meaning_of(key: str) -> Meaning | None:
    """Recognise a whole name, which may start with that of a sensor chip."""
    name = plain(key)
    chip = _CHIP.match(name)
    found = _NAME.fullmatch(name, chip.end() if chip else 0)
    if not found:
        return None
    field = next(field for field in _SPELLINGS if found[field])
    if (found["cf1"] and field not in PARTICLES) or (found["probe"] and field not in WEATHER):
        return None
    return Meaning(f"{field}_cf1" if found["cf1"] else field, known_unit(found["unit"] or ""))


def is_derived(words: str) -> bool:
    """Tell whether words before a field's name make it something else, as in `cpu_temperature` or `corrected_pm25`."""
    return bool(_DERIVED.search(plain(words)) or CORRECTED.search(words))


def split_label(label: str) -> tuple[str, str] | None:
    """Split `back_porch_pm_2_5` into its owner's words and the name of a field, if it is the name of a measurement."""
    for start in (0, *(found.end() for found in re.finditer("[-_ .]+", label))):
        if len(label) - start <= MAX_FIELD_LENGTH and meaning_of(label[start:]):
            owner = label[:start].rstrip("-_ .")
            return None if is_derived(owner) else (owner, label[start:])
    return None
