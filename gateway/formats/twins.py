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


def disagree(a: object, b: object) -> bool:
    """Apply the US EPA's screen: two PM2.5 values are more than 5 µg/m³ and more than 70% of their mean apart."""
    both = _working(a, b)
    return len(both) == 2 and abs(both[0] - both[1]) > max(5, 0.7 * sum(both) / 2)


def purpleair_disagrees(document: Document) -> bool:
    """Screen channels A and B."""
    return any(disagree(*map(document.get, PURPLEAIR_CHANNELS[field])) for field in ("pm25", "pm25_cf1"))


def purpleair_means(document: Document) -> Document:
    """Add the channels' means under their fields' names, unless they disagree: nothing tells which one is right."""
    if purpleair_disagrees(document):
        return document
    get = document.get
    return document | {field: _mean(get(a), get(b)) for field, (a, b) in PURPLEAIR_CHANNELS.items()}


def airgradient_disagrees(document: Document) -> bool:
    """Screen the two channels that the firmware has averaged."""
    a, b = _airgradient_channels(document)
    return disagree(a.get("pm02"), b.get("pm02"))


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


def _working(a: object, b: object) -> list[float]:
    return [value for value in (number(a), number(b)) if value is not None and value >= 0]


def _mean(a: object, b: object) -> float | None:
    values = _working(a, b)
    return sum(values) / len(values) if values else None
