"""Put local times in their zone, through the changes of daylight saving."""

import re
from datetime import UTC, tzinfo

import numpy as np
import pandas as pd

from gateway.core.arrays import Ints
from gateway.core.readings import DAY
from gateway.formats.times import zone_named
from trainer.data.text.times import MICROS, NO_TIME

_STATED = re.compile(r"(?<![a-z])(?:UTC|GMT)(?: ?([+-](?:1[0-4]|0?\d)(?::?[0-5]\d)?))?(?![a-z\d])", re.IGNORECASE)


def stated_zone(text: str) -> str | None:
    """Find `UTC`, or an offset such as `GMT-05:00`, in a header or a title."""
    found = _STATED.search(text)
    return found and f"UTC{found[1] or ''}"


def to_utc(local: Ints, zone_name: str | None, series: Ints) -> Ints:
    """Convert local times that stand in the file's order. One that the zone skips becomes `NO_TIME`.

    The hour that comes twice in autumn is told apart by that order: within each of the `series` that the file
    interleaves, the second pass begins where time stops advancing.
    """
    zone = zone_named(zone_name) if zone_name else UTC
    if (offset := zone.utcoffset(None)) is not None:
        return local - round(offset.total_seconds() * MICROS)
    codes, times = pd.factorize(local)
    one, other = (_localized(times, zone, summer=summer) for summer in (True, False))
    earlier, later = np.minimum(one, other), np.maximum(one, other)
    utc: Ints = earlier[codes]

    twice = np.flatnonzero((earlier != later)[codes])
    own = local[series == series[twice[0]]] if len(twice) else local[:0]
    if np.sign(np.diff(own)).sum() < 0:  # newest first
        twice = twice[::-1]
    keys = [series[twice], (local[twice] + DAY * MICROS // 2) // (DAY * MICROS)]
    steps = pd.Series(local[twice]).groupby(keys).diff()
    turned = (steps < 0).groupby(keys).transform("any")
    second = twice[((steps < 0) | ((steps == 0) & ~turned)).groupby(keys).cummax().to_numpy(np.bool_)]
    utc[second] = later[codes[second]]
    return utc


def _localized(micros: Ints, zone: tzinfo, *, summer: bool) -> Ints:
    times = pd.DatetimeIndex(micros.view("datetime64[us]"))
    placed = times.tz_localize(zone, ambiguous=np.full(len(times), summer), nonexistent="NaT")
    return np.where(placed.isna(), NO_TIME, placed.tz_convert(None).to_numpy("datetime64[us]").view(np.int64))
