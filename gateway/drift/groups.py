"""Sums and medians across the devices of each group."""

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints, Tensor

MIN_GROUP = 3
"""Two devices that disagree cannot say which of them is wrong."""


class Groups:
    """Devices by group. Groups of about one size share a padded table, so that a thousand cost no more than one."""

    def __init__(self, labels: Ints) -> None:
        self.labels = labels
        _, self._group, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self._count = len(sizes)
        order, firsts = np.argsort(self._group, kind="stable"), np.cumsum(sizes) - sizes
        classes = np.ceil(np.log2(sizes))
        self._tables: list[tuple[Ints, Ints]] = []
        for groups in (np.flatnonzero(classes == size_class) for size_class in set(classes.tolist())):
            places = np.arange(sizes[groups].max())
            members = order.take(firsts[groups, None] + places, mode="clip")
            self._tables.append((groups, np.where(places < sizes[groups, None], members, len(labels))))

    def total(self, values: Bools | Floats) -> Floats:
        """Return, for each device, the sum over its group."""
        return np.bincount(self._group, values, self._count).astype(np.float64)[self._group]

    def median(self, values: Tensor, least: Floats) -> Tensor:
        """Return, for each cell of (devices, columns), its group's median. NaN if that has under `least` values."""
        low, high, counts = self._middle(values)
        needed = np.empty(self._count)
        needed[self._group] = least
        low[counts < needed[:, None]] = np.nan
        medians: Tensor = ((low + high) / 2)[self._group]
        return medians

    def beyond_majority(self, values: Tensor, votes: Tensor) -> Tensor:
        """Return how far each value lies to one side of over half of its group's votes. NaN with too few votes."""
        low, high, counts = self._middle(votes)
        low[counts < MIN_GROUP] = np.nan
        beyond: Tensor = np.abs(values - values.clip(low[self._group], high[self._group]))
        return beyond

    def _middle(self, values: Tensor) -> tuple[Tensor, Tensor, Ints]:
        """Return the lower median, the upper median and the count of each group and column."""
        padded = np.vstack([values, np.full((1, values.shape[1]), np.nan, np.float32)])
        low, high = np.empty((2, self._count, values.shape[1]), np.float32)
        counts = np.empty(low.shape, np.int64)
        for groups, members in self._tables:
            (ordered := padded[members]).sort(axis=1)
            counts[groups] = found = np.count_nonzero(~np.isnan(ordered), axis=1)
            rows, columns = np.arange(len(groups))[:, None], np.arange(values.shape[1])
            low[groups], high[groups] = ordered[rows, (found - 1) // 2, columns], ordered[rows, found // 2, columns]
        return low, high, counts
