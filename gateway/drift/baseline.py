"""Each device's own line against its peers, learned while it is new and then frozen, so that ageing cannot enter."""

import numpy as np

from gateway.core.arrays import Bools, Ints, Tensor, parts
from gateway.core.readings import DAY
from gateway.core.state import State
from gateway.drift.bands import CLEAN, POLLUTED, Bands
from gateway.drift.quantiles import median

LEARNING_DAYS = 45
PART = 256
"""Whatever needs no peers is worked out for this many devices at a time."""
MAX_SCATTER = 0.3
"""A day on which the device did not follow its peers more closely than this teaches nothing."""
_GAINS = (0.1, 10)
_OFFSET_PENALTY = 0.003
"""Where the two bands are at nearly one level, a difference is put down to gain."""


class Baseline:
    """`signal = offset + gain * consensus`, through the medians of one point a day from each band.

    Points are kept in the raw signal's unit, so they outlive any model.
    """

    def __init__(self, state: State, key: str, zero: float) -> None:
        self.days = state.per_device(f"baseline/{key}/days", np.uint8, 2)
        """How many points each band has."""
        self._points = state.per_device(f"baseline/{key}/points", np.float32, 2, 2, LEARNING_DAYS)
        self._line = state.per_device(f"baseline/{key}/line", np.float64, 2)
        self._learned_at = [state.timestamps(f"baseline/{key}/learned_at/{band}") for band in (POLLUTED, CLEAN)]
        self._zero = zero

    def line(self, slots: Ints) -> tuple[Tensor, Tensor]:
        """Return gains and offsets as columns, for signals that are measured from clean air."""
        extra_gain, offset = self._line[slots].T[:, :, None]
        return (1 + extra_gain).astype(np.float32), (offset + extra_gain * self._zero).astype(np.float32)

    def forget(self, slots: Ints) -> None:
        """Start anew."""
        self.days[slots] = self._line[slots] = 0

    def learn(self, now: float, slots: Ints, bands: Bands, trusted: Bools) -> None:
        """Take today's points from `trusted` devices. `bands` compares them after their present line is undone."""
        days, learned_at = self.days[slots], np.stack([times[slots] for times in self._learned_at], axis=1)
        due = trusted[:, None] & (days < LEARNING_DAYS) & (now - learned_at >= DAY) & ~np.isnan(bands.departure)
        due[:, POLLUTED] &= days[:, CLEAN] > 0  # a ratio means nothing until the offset is known
        due &= bands.scatter <= MAX_SCATTER
        if not due.any():
            return
        gain, offset = self.line(slots)
        points = np.stack([bands.level, offset + gain * bands.own], axis=2) + self._zero
        for band, times in enumerate(self._learned_at):
            rows = np.flatnonzero(due[:, band])
            self._points[slots[rows], band, :, days[rows, band]] = points[rows, band]
            self.days[slots[rows], band] += 1
            times[slots[rows]] = now
        learners = slots[due.any(axis=1)]
        for part in parts(len(learners), PART):
            self._fit(learners[part])

    def _fit(self, slots: Ints) -> None:
        days = self.days[slots, :, None, None]
        filled = np.arange(days.max()) < days
        points = np.where(filled, self._points[slots, :, :, : days.max()] - np.float32(self._zero), np.float32("nan"))
        (high, own_high), (low, own_low) = points.transpose(1, 2, 0, 3)
        at_high, at_low = median(high), median(low)
        gain, offset = self.line(slots)
        for _ in range(2):  # each day's point is carried to the median level along the line, which that then improves
            reads_high = offset + at_high * median((own_high - offset) / high)
            reads_low = gain * at_low + median(own_low - gain * low)
            gain, offset = _through(at_high, reads_high, at_low, reads_low)
        self._line[slots] = np.hstack([gain - 1, offset - (gain - 1) * self._zero])


def _through(high: Tensor, own_high: Tensor, low: Tensor, own_low: Tensor) -> tuple[Tensor, Tensor]:
    """Return the gain and offset of the line through two points. Without the high one, the gain is 1."""
    span = high - low
    offset = (own_low * high - own_high * low) * span / (span**2 + _OFFSET_PENALTY * (high**2 + low**2))
    gain = np.nan_to_num((own_high - offset) / high, nan=1).clip(*_GAINS)
    return gain, np.where(np.isnan(high), own_low - low, own_high - gain * high)
