"""Monitors with two particle counters: their mean, and whether they agree."""

from gateway.formats.documents import Document
from gateway.formats.numbers import number

PURPLEAIR_CHANNELS = {
    field: (key, f"{key}_b")
    for field, key in {
        "pm25": "pm2_5_atm",
        "pm1": "pm1_0_atm",
        "pm10": "pm10_0_atm",
        "pm25_cf1": "pm2_5_cf_1",
        "pm1_cf1": "pm1_0_cf_1",
        "pm10_cf1": "pm10_0_cf_1",
        "count_0_3": "p_0_3_um",
        "count_2_5": "p_2_5_um",
    }.items()
}


def purpleair_disagrees(document: Document) -> bool:
    """Screen channels A and B."""
    get = document.get
    return _disagree(get("pm2_5_atm"), get("pm2_5_atm_b")) or _disagree(get("pm2_5_cf_1"), get("pm2_5_cf_1_b"))


def purpleair_means(document: Document) -> Document:
    """Add the channels' means under their fields' names. If they disagree, nothing tells which one is right."""
    if purpleair_disagrees(document):
        return document | dict.fromkeys(PURPLEAIR_CHANNELS)
    get = document.get
    return document | {field: _mean(get(a), get(b)) for field, (a, b) in PURPLEAIR_CHANNELS.items()}


def airgradient_disagrees(document: Document) -> bool:
    """Screen the two channels that the firmware has averaged."""
    if "channels" not in document:
        return False
    a, b = _airgradient_channels(document)
    return _disagree(a.get("pm02"), b.get("pm02"))


def airgradient_means(document: Document) -> Document:
    """Fill in from the channels what the firmware left out of the top level."""
    if "pm02" in document:
        return document
    a, b = _airgradient_channels(document)
    means = {key: _mean(a.get(key), b.get(key)) for key in a | b if key.startswith("pm")}
    return b | a | means | document


def _airgradient_channels(document: Document) -> list[Document]:
    channels = document.get("channels")
    found = [channels.get("1"), channels.get("2")] if type(channels) is dict else [None, None]
    return [channel if type(channel) is dict else {} for channel in found]


def _disagree(first: object, second: object) -> bool:
    """Apply the US EPA's screen: two PM2.5 values are more than 5 µg/m³ and more than 70% of their mean apart."""
    a, b = _working(first), _working(second)
    return a is not None and b is not None and abs(a - b) > 5 and abs(a - b) > 0.7 * (a + b) / 2


def _mean(first: object, second: object) -> float | None:
    a, b = _working(first), _working(second)
    return b if a is None else a if b is None else (a + b) / 2


def _working(value: object) -> float | None:
    read = value if type(value) is float else number(value)
    return read if read is not None and read >= 0 else None
