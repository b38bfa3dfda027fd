"""What each input of each device has sent since the last review."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gateway.core.arrays import Ints, Tensor
from gateway.core.readings import Batch
from gateway.core.state import State


class Sent(NamedTuple):
    """(devices, inputs) each. `low` and `high` are NaN where nothing came."""

    counts: NDArray[np.uint32]
    low: Tensor
    high: Tensor


class Inputs:
    """Keeps counts and extremes, which do not depend on the order or the batching of readings."""

    def __init__(self, state: State, names: tuple[str, ...]) -> None:
        self.key = ",".join(names)
        """Part of the name of any state that has a column for each input."""
        self._counts = state.per_device(f"inputs/{self.key}/counts", np.uint32, len(names))
        self._low = state.per_device(f"inputs/{self.key}/low", np.float32, len(names))
        self._high = state.per_device(f"inputs/{self.key}/high", np.float32, len(names))

    def add(self, batch: Batch) -> None:
        """Count readings."""
        rows, columns = np.nonzero(~np.isnan(batch.values))
        cells = batch.slots[rows] * batch.values.shape[1] + columns
        values = batch.values[rows, columns].astype(np.float32)
        counts, low, high = self._counts.reshape(-1), self._low.reshape(-1), self._high.reshape(-1)
        opened = cells[counts[cells] == 0]
        low[opened], high[opened] = np.inf, -np.inf
        np.add.at(counts, cells, np.uint32(1))
        np.minimum.at(low, cells, values)
        np.maximum.at(high, cells, values)

    def take(self, slots: Ints) -> Sent:
        """Return what these devices have sent, and start afresh."""
        counts = self._counts[slots]
        self._counts[slots] = 0
        return Sent(counts, *(np.where(counts > 0, end[slots], np.float32("nan")) for end in (self._low, self._high)))
