"""Read a device's timestamp, and decide whether to trust it."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from email.utils import parsedate_to_datetime
from zoneinfo import ZoneInfo, available_timezones

from gateway.core.readings import TRUSTED_FUTURE, TRUSTED_PAST

_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001 - subtracted from local times
_EARLIEST = datetime(2001, 1, 1, tzinfo=UTC).timestamp()
_LATEST = datetime(2100, 1, 1, tzinfo=UTC).timestamp()
_EPOCH_UNITS = ((1e11, 1.0), (1e14, 1e3), (1e17, 1e6), (1e20, 1e9))
"""Below which size a number counts seconds, milliseconds, microseconds or nanoseconds."""
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])([01]?[0-9])(?::?([0-5][0-9]))?", re.IGNORECASE)
_ZONE_WORD = re.compile(r" ?(?:UTC|GMT|Z)$")


def zone_named(name: str) -> tzinfo:
    """Find a zone by its IANA name or its offset. Raises ValueError if there is none."""
    if offset := _OFFSET.fullmatch(name):
        size = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-size if offset[1] == "-" else size)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        for known in available_timezones():
            if known.lower() == name.lower():
                return ZoneInfo(known)
    raise ValueError(f"unknown time zone {name!r}; use a name like Europe/Berlin or an offset like UTC+1")


def usable_time_format(time_format: str) -> str:
    """Return a `strptime` format if it keeps a date and an hour. Raises ValueError if not."""
    sample = datetime(2026, 3, 14, 21, tzinfo=UTC)
    with suppress(ValueError, re.error):
        if datetime.strptime(sample.strftime(time_format), time_format).replace(tzinfo=UTC) == sample:
            return time_format
    raise ValueError("must give the date and the time of day, like %d.%m.%Y %H:%M:%S")


class Clock:
    """How one source writes its times."""

    def __init__(self, zone: tzinfo | None, time_format: str | None = None) -> None:
        self._zone = zone
        self._format = time_format

    def read(self, stamp: object, received: float) -> float | None:
        """Return epoch seconds, or None for a local time in an unknown zone. Raises ValueError to reject a time."""
        if self._format:
            moment: datetime | float = datetime.strptime(str(stamp), self._format)  # noqa: DTZ007 - zoned below
        else:
            moment = _from_text(stamp) if type(stamp) is str else _from_number(stamp)
        if not isinstance(moment, datetime):
            seconds = moment
        elif moment.tzinfo is not None:
            seconds = moment.timestamp()
        elif self._zone is not None:
            seconds = _from_local(moment, self._zone, received)
        else:
            return None
        if -TRUSTED_PAST <= seconds - received <= TRUSTED_FUTURE and _EARLIEST <= seconds < _LATEST:
            return seconds
        raise ValueError("the device's clock is wrong")


def _from_text(text: str) -> datetime | float:
    if len(text) > 15 and text[4] == "-":
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    text = text.strip().upper()
    if text.replace(".", "", 1).isdigit():
        return _from_number(float(text))
    if text[:4].isdigit() and len(text) > 12:  # Anything shorter is a date alone.
        return datetime.fromisoformat(_ZONE_WORD.sub("Z", text.replace("/", "-")))
    try:
        return parsedate_to_datetime(text)
    except (OverflowError, IndexError):
        raise ValueError("not a time") from None


def _from_number(stamp: object) -> float:
    if type(stamp) is int or type(stamp) is float:
        for limit, per_second in _EPOCH_UNITS:
            if 0 <= stamp < limit:
                return stamp / per_second
    raise ValueError("not a time")


def _from_local(moment: datetime, zone: tzinfo, received: float) -> float:
    """When the clocks change, a local time has two meanings. Take the later, unless it has not come yet."""

    def seconds(local: datetime) -> float:
        return (local - _EPOCH - (zone.utcoffset(local) or timedelta())).total_seconds()

    first = seconds(moment)
    if abs(received - first) <= TRUSTED_FUTURE:
        return first
    earlier, later = sorted((first, seconds(moment.replace(fold=1))))
    return later if later <= received + TRUSTED_FUTURE else earlier
