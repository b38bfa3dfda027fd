"""How far each input's recent distribution lies from the training data. Weather moves it, so it raises no flag."""

import numpy as np

from gateway.core.arrays import Floats, Ints
from gateway.core.manifest import Variable
from gateway.core.readings import Batch
from gateway.core.state import State

MEMORY_HOURS = 72
_DECILES = 9


class Distance:
    """The Kolmogorov-Smirnov distance at the training deciles: 0 for the same distribution, 0.9 for a disjoint one."""

    def __init__(self, state: State, model: str, inputs: tuple[Variable, ...]) -> None:
        edges = np.array([v.deciles if len(v.deciles) == _DECILES else [np.nan] * _DECILES for v in inputs])
        self._edges = edges.T[:, None, :]
        # Of deciles that tie, as at zero in clean air, only the last says how much of the data lies at or below it.
        distinct = np.diff(edges, append=np.inf) > 0
        self._expected = np.where(distinct, np.arange(1, _DECILES + 1) / (_DECILES + 1), np.nan)
        self._counts = state.per_device(f"distance/{model}/counts", np.float32, len(inputs), _DECILES + 1)

    def add(self, batch: Batch) -> None:
        """Count readings."""
        width = batch.values.shape[1]
        bins = (batch.values > self._edges).sum(axis=0, dtype=np.uint8)
        cells = (batch.slots[:, None] * width + np.arange(width)) * (_DECILES + 1) + bins
        np.add.at(self._counts.reshape(-1), cells[~np.isnan(batch.values)], np.float32(1))

    def fade(self, slots: Ints) -> None:
        """Let an hour pass."""
        self._counts[slots] *= np.float32(np.exp(-1 / MEMORY_HOURS))

    def of(self, slots: Ints) -> Floats:
        """Return (devices, inputs) distances: NaN without readings, or where the bundle has no deciles."""
        below = self._counts[slots].cumsum(axis=2)
        with np.errstate(invalid="ignore"):
            gaps = np.abs(below[:, :, :-1] / below[:, :, -1:] - self._expected)
        distances: Floats = np.fmax.reduce(gaps, axis=2)
        return distances
