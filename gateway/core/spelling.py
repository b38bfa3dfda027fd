"""Times, durations and counts as people write them in flags, configs and captures, and as messages spell them."""

import re
from datetime import UTC, datetime

_DURATION = re.compile(r"([+-]?\d*\.?\d+) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?)?|d(?:ays?)?)?")
_UNITS = {"d": (86_400, "day"), "h": (3600, "hour"), "min": (60, "minute"), "s": (1, "second")}
_YEAR_FIRST = re.compile(r"^(\d{4})[./](\d\d)[./]")


def parse_duration(text: str) -> float:
    """Return seconds, which a bare number also means."""
    if not (found := _DURATION.fullmatch(text.strip().lower())):
        raise ValueError("must be a duration such as 30s, 10min, 1h or 1d")
    return float(found[1]) * next(size for symbol, (size, _) in _UNITS.items() if symbol[0] == (found[2] or "s")[0])


def duration(seconds: float) -> str:
    """Spell a length of time exactly, as settings take it: `90min`."""
    symbol, size = next(((symbol, size) for symbol, (size, _) in _UNITS.items() if not seconds % size), ("s", 1))
    return f"{seconds / size:.10g}{symbol}"


def rough_duration(seconds: float) -> str:
    """Spell a length of time for a sentence, in the largest unit that fits: `1.5 hours`."""
    size, noun = next((unit for unit in _UNITS.values() if seconds >= unit[0]), _UNITS["s"])
    count = max(seconds, 0) / size
    text = f"{count:,.0f}" if count >= 10 else f"{count:.2g}"
    return f"{text} {noun}{'' if text == '1' else 's'}"


def counted(count: int, noun: str) -> str:
    """Write `1 row` or `1,200 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def parse_moment(text: str) -> float:
    """Return seconds since the epoch. Without an offset, a time is in UTC."""
    try:
        moment = datetime.fromisoformat(_YEAR_FIRST.sub(r"\1-\2-", text.strip().upper()))
    except ValueError:
        moment = None
    if moment is None or not 1970 <= moment.year < 9000:
        raise ValueError("must be a time after 1970 with the year first, such as 2026-03-14 or 2026-03-14T09:30+01:00")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def iso(time: float) -> str:
    """Spell seconds since the epoch as the gateway's outputs do."""
    return datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")
