"""Find an offset between a sensor's clock and the reference's, from when their values rise and fall.

Hourly changes are compared, less their usual daily cycle: levels, and the cycle, would match at many offsets.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gateway.core.arrays import Floats, Ints
from gateway.core.readings import DAY, HOUR
from trainer.data.reference.alignment import Series
from trainer.data.text.times import MICROS

REACH = 15 * HOUR
"""The widest time zone, and an hour for a stamp at the other end of its interval."""
SPELL = 14 * DAY
"""Each spell of this length is also judged alone, to find daylight saving."""

_LEAST_PAIRS = 24
_LEAST_CORRELATION = 0.4
_LEAST_GAIN = 0.1
_LEAST_SIGMAS = 4


class Finding(NamedTuple):
    """How two clocks compare."""

    offset: float
    """Seconds by which the reference's times are later than the sensor's. Zero unless that is clear."""
    best: float
    as_given: float
    """The correlations of the changes, at the offset and at none."""
    spell: tuple[float, float] | None = None
    """Where the offset holds for a part of the record only: its start and end, in seconds since the epoch."""


def compare_clocks(sensor: Series, reference: Series) -> Finding | None:
    """Return what the data shows, or None if the two are too short or too unlike to show anything."""
    step = max(sensor.period, reference.period, HOUR)
    if min(len(sensor.times), len(reference.times)) <= _LEAST_PAIRS:
        return None
    reach = max(1, int(REACH // step))
    start = max(sensor.times[0], reference.times[0]) / MICROS - reach * step
    start -= (start - reference.times[0] / MICROS) % step
    count = int((min(sensor.times[-1], reference.times[-1]) / MICROS - start) / step) + reach + 1
    if count <= _LEAST_PAIRS:
        return None

    target = np.pad(_changes(reference, start, step, count), reach, constant_values=np.nan)
    spell_of = (np.arange(count) * step // SPELL).astype(np.int64)
    offsets, sums = [], []
    for phase in (0, step / 2) if step == HOUR and sensor.period <= step / 2 else (0,):
        signal = _changes(sensor, start - phase, step, count)
        for lag in range(-reach, reach + 1):
            offsets.append(lag * step + phase)
            sums.append(_sums(signal, target[reach + lag : reach + lag + count], spell_of))
    return _judge(np.array(offsets), np.array(sums), start)


def _changes(series: Series, start: float, step: float, count: int) -> Floats:
    """Return each step's change as a centred rank, so that no spike outweighs the rest."""
    slots = np.floor((series.times / MICROS - start) / step).astype(np.int64)
    inside = (slots >= 0) & (slots < count)
    readings = np.bincount(slots[inside], minlength=count)
    means = np.bincount(slots[inside], series.values[inside], count) / np.where(readings, readings, np.nan)
    changes = pd.Series(means).diff().rank(pct=True) - 0.5
    if step < DAY and changes.count() * step >= 5 * DAY:
        changes -= changes.groupby(np.arange(count) * step % DAY // HOUR).transform("mean")
    return np.asarray(changes, np.float64)


def _sums(one: Floats, other: Floats, spell_of: Ints) -> Floats:
    """Return, for each spell, the number of pairs and the three sums of a correlation."""
    both = ~np.isnan(one + other)
    one, other = np.where(both, one, 0), np.where(both, other, 0)
    return np.array([np.bincount(spell_of, terms) for terms in (both * 1.0, one * other, one**2, other**2)], np.float64)


def _correlation(sums: Floats) -> Floats:
    """Turn sums by offset into the strength of the correlation at each. A signal may fall as the pollutant rises."""
    pairs, products, ones, others = sums.T
    enough = pairs >= max(_LEAST_PAIRS, pairs.max() / 2)
    return np.where(enough, np.minimum(np.abs(products) / np.sqrt(ones * others + 1e-12), 0.999), 0)


def _clearly_best(sums: Floats, rival: int) -> int:
    """Return the offset that fits best if it clearly beats the rival, and else the rival."""
    strength = _correlation(sums)
    best = int(strength.argmax())
    sigmas = (np.arctanh(strength[best]) - np.arctanh(strength[rival])) * np.sqrt(sums[best, 0] / 2)
    clear = strength[best] >= max(_LEAST_CORRELATION, strength[rival] + _LEAST_GAIN) and sigmas >= _LEAST_SIGMAS
    return best if clear else rival


def _judge(offsets: Floats, sums: Floats, start: float) -> Finding | None:
    """Take an offset that the whole record or a spell shows. It is steady unless a spell clearly shows another."""
    none, whole, spells = int(np.flatnonzero(offsets == 0)[0]), sums.sum(axis=2), np.moveaxis(sums, 2, 0)
    by_spell = np.array([_clearly_best(spell, none) for spell in spells])
    found = _clearly_best(whole, none)
    if found == none and (by_spell != none).any():
        found = int(np.bincount(by_spell[by_spell != none]).argmax())
    if found == none:
        strength = _correlation(whole)[none]
        return Finding(0, strength, strength) if strength >= _LEAST_CORRELATION else None

    showing = np.flatnonzero(by_spell == found)
    strengths = _correlation(spells[showing].sum(axis=0) if len(showing) else whole)
    finding = Finding(offsets[found], strengths[found], strengths[none])
    if len(showing) and any(_clearly_best(spell, found) != found for spell in spells):
        return finding._replace(spell=(start + showing[0] * SPELL, start + (showing[-1] + 1) * SPELL))
    return finding
