"""Pair a sensor's rows with a reference of another cadence, by interval means."""

from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints, starts
from trainer.data.text.times import MICROS

COMPLETENESS = 0.75
"""The share of an interval that the finer instrument must cover, as the US EPA's testing protocols ask."""

_EARLY = 0.05
"""At equal cadences, a time this share of a step before an interval still belongs to it."""


class Series(NamedTuple):
    """Values in time order, none missing. Each is a mean of the `period` seconds that begin at its time."""

    times: Ints
    values: Floats
    period: float


def coarsened(series: Series, period: float) -> tuple[Series, int]:
    """Average over whole periods of the clock. Also count the periods that are dropped as incomplete."""
    size = round(period * MICROS)
    slots = series.times // size
    begins = np.flatnonzero(starts(slots))
    if not len(begins):
        return series._replace(period=period), 0
    means = np.add.reduceat(series.values, begins) / np.diff(begins, append=len(slots))
    counts = np.add.reduceat(starts(series.times), begins, dtype=np.int64)
    complete = _complete(counts, series.period, period)
    return Series(slots[begins][complete] * size, means[complete], period), int(np.count_nonzero(~complete))


def paired(times: Ints, sensor: Series, reference: Series) -> tuple[Floats, int]:
    """Give each of a sensor's `times` its reference, and count the intervals that are too incomplete to have one."""
    if not len(reference.times):
        return np.full(len(times), np.nan), 0
    if reference.period < sensor.period:
        return _mean_of_reference(times, sensor.period, reference)

    first = starts(reference.times)
    begins = reference.times[first]
    means = np.bincount(np.cumsum(first) - 1, reference.values) / np.bincount(np.cumsum(first) - 1)
    size = round(reference.period * MICROS)
    if reference.period == sensor.period:
        begins = begins - round(_EARLY * size)
    readings = sensor.times[starts(sensor.times)]
    counts = np.searchsorted(readings, begins + size) - np.searchsorted(readings, begins)
    complete = _complete(counts, sensor.period, reference.period)
    interval = np.searchsorted(begins, times, side="right") - 1
    inside = (interval >= 0) & (times < begins[interval] + size) & complete[interval]
    return np.where(inside, means[interval], np.nan), int(np.count_nonzero(~complete & (counts > 0)))


def _mean_of_reference(times: Ints, period: float, reference: Series) -> tuple[Floats, int]:
    low, high = (np.searchsorted(reference.times, edge) for edge in (times, times + round(period * MICROS)))
    sums, different = (np.append(0, np.cumsum(column)) for column in (reference.values, starts(reference.times)))
    complete = _complete(different[high] - different[low], reference.period, period)
    means = np.where(complete, (sums[high] - sums[low]) / np.maximum(high - low, 1), np.nan)
    return means, int(np.count_nonzero(~complete & (high > low)))


def _complete(counts: Ints, cadence: float, period: float) -> Bools:
    """Compare with the number of readings that every interval has room for, which matters where it is not whole."""
    return counts >= COMPLETENESS * max(1, period // cadence)
