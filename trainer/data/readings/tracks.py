"""One device's readings in time order, and their cadence."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints, starts
from trainer.data.text.times import MICROS

_USUAL = np.array(
    [*(1, 2, 5, 10, 15, 20, 30), *(60 * n for n in (1, 2, 3, 5, 10, 15, 20, 30)), *(3600 * n for n in (1, 2, 3, 24))]
)
_JITTER = 0.05


@dataclass(frozen=True, eq=False)
class Track:
    """Times in microseconds since the epoch, and each field's values at them. NaN is missing."""

    times: Ints
    values: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: Bools | Ints) -> Self:
        if rows.dtype == np.bool_ and rows.all():
            return self
        return type(self)(self.times[rows], {name: values[rows] for name, values in self.values.items()})

    @classmethod
    def joined(cls, parts: Sequence[Self], fields: Iterable[str]) -> Self:
        """Put parts together in time order. A field that a part lacks is missing there."""

        def column(name: str) -> Floats:
            arrays = [part.values[name] if name in part.values else np.full(len(part), np.nan) for part in parts]
            return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

        track = cls(np.concatenate([part.times for part in parts]), {name: column(name) for name in fields})
        return track[np.argsort(track.times, kind="stable")] if (np.diff(track.times) < 0).any() else track

    def has(self, *fields: str) -> Bools:
        """Mark the rows that have a value for any of the fields."""
        found = np.zeros(len(self), np.bool_)
        for name in fields:
            found |= ~np.isnan(self.values[name])
        return found

    def only(self, field: str) -> Self:
        """Return one field, at the times that have it."""
        return type(self)(self.times, {field: self.values[field]})[self.has(field)]

    def shifted(self, seconds: float) -> Self:
        """Move every time."""
        return type(self)(self.times + round(seconds * MICROS), self.values) if seconds else self

    def gathered(self, field: str, seconds: float) -> Self:
        """Give each row the time of the nearest row that has the field, if that is at most so many seconds away."""
        anchors = self.times[self.has(field)] if seconds else self.times[:0]
        if not len(anchors):
            return self
        nearest = anchors[np.searchsorted(anchors[:-1] + np.diff(anchors) // 2, self.times)]
        return type(self)(np.where(np.abs(nearest - self.times) <= seconds * MICROS, nearest, self.times), self.values)

    def merged(self, apart: str | None = None) -> tuple[Self, int, int]:
        """Make one row of rows that share a time and contradict each other nowhere. Rows with `apart` never merge.

        Also return how many rows were mere repeats, and how many contradict an earlier one and were kept.
        """
        first = starts(self.times)
        if first.all():
            return self, 0, 0
        begins, group = np.flatnonzero(first), np.cumsum(first) - 1
        clash, most, values = np.zeros(len(begins), np.bool_), np.ones(len(begins), np.int64), {}
        stay = clash.copy()
        for name, column in self.values.items():
            values[name] = np.fmax.reduceat(column, begins)
            clash |= values[name] > np.fmin.reduceat(column, begins)
            count = np.add.reduceat(~np.isnan(column), begins, dtype=np.int64)
            most = np.maximum(most, count)
            stay |= (count > 1) & (name == apart)
        stay |= clash
        filled = {name: np.where(stay[group], column, values[name][group]) for name, column in self.values.items()}
        return type(self)(self.times, filled)[first | stay[group]], (most[~stay] - 1).sum(), (most[clash] - 1).sum()


def gaps_of(series: Iterable[Ints]) -> Floats:
    """Return an even sample of the seconds between consecutive different times, from every series."""
    gaps = np.concatenate([np.empty(0, np.int64), *(np.diff(times) for times in series)])
    gaps = gaps[gaps > 0]
    if len(gaps) > 100_000:
        gaps = gaps[np.random.default_rng(0).integers(len(gaps), size=100_000)]
    return gaps.astype(np.float64) / MICROS


def cadence(gaps: Floats) -> float | None:
    """Return the usual gap, free of jitter and of lost readings, or None if there are no gaps."""
    if not len(gaps):
        return None
    low, middle = (_rounded(float(np.quantile(gaps, share, method="lower"))) for share in (0.2, 0.5))
    return low if regularity(gaps, low) >= max(0.3, regularity(gaps, middle)) else middle


def regularity(gaps: Floats, seconds: float) -> float:
    """Return the share of gaps that last about so long."""
    return float(np.mean(np.abs(gaps / seconds - 1) <= _JITTER))


def _rounded(seconds: float) -> float:
    usual = float(_USUAL[np.abs(_USUAL / seconds - 1).argmin()])
    if abs(usual / seconds - 1) <= _JITTER:
        return usual
    return round(seconds) if seconds > 10 else max(float(f"{seconds:.2g}"), 0.001)
