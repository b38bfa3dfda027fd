"""Tasmota's SENSOR message, which has one object per chip."""

import re

from gateway.formats.documents import Document
from gateway.formats.memo import Memo

_PREFERENCE = (
    re.compile("BME|SHT|HTU|SI70|AHT|HDC|HYT|ENS21"),
    re.compile("DHT|AM2"),  # Their humidity saturates with age.
    re.compile("(?!DS18|BMP|LM75|MCP|MHZ)"),  # Anything else, before the thermometers that give no humidity.
    re.compile(""),
)
_NOT_AIR = re.compile("ESP32|ENERGY|ANALOG")
"""Their `Temperature` is that of the board."""


def merged_chips(document: Document) -> Document:
    """Merge the chips' values. Where two have the same key, the better probe counts, or else the first."""
    values: Document = {}
    for chip in _WORST_FIRST[tuple(document)]:
        if type(document[chip]) is dict:
            values |= document[chip]
    return values


def _worst_first(keys: tuple[str, ...]) -> list[str]:
    chips = [key for key in keys if not _NOT_AIR.match(key)]
    return sorted(chips, key=lambda chip: [not kind.match(chip) for kind in _PREFERENCE].index(False))[::-1]


_WORST_FIRST = Memo(_worst_first, max_bytes=1 << 20)
