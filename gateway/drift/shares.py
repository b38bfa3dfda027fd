"""How much of each device's recent readings carried a flag. A single reading's flag is gone before any scrape."""

import numpy as np

from gateway.core.arrays import Floats, Ints
from gateway.core.quality import Quality
from gateway.core.state import State

_MEMORY_HOURS = {Quality.SATURATED: 1, Quality.CHANNELS_DISAGREE: 3, Quality.OUT_OF_RANGE: 24}
_BITS = np.array([flag.value for flag in _MEMORY_HOURS])
_KEPT = np.exp(-1 / np.array([*_MEMORY_HOURS.values()]))


class Shares:
    """Counts that fade with each hour in which the device sends."""

    def __init__(self, state: State) -> None:
        self._flagged = state.per_device("shares/flagged", np.float64, len(_BITS))
        self._all = state.per_device("shares/all", np.float64, len(_BITS))

    def add(self, slots: Ints, flags: Ints, signal: Floats) -> None:
        """Count readings. A message that holds only covariates counts only if it is at fault."""
        flagged = (flags[:, None] & _BITS) != 0
        counted = flagged | ~np.isnan(signal)[:, None]
        cells = (slots * len(_BITS))[:, None] + np.arange(len(_BITS))
        np.add.at(self._flagged.reshape(-1), cells[flagged], 1.0)
        np.add.at(self._all.reshape(-1), cells[counted], 1.0)

    def fade(self, slots: Ints) -> None:
        """Let an hour pass."""
        self._flagged[slots] *= _KEPT
        self._all[slots] *= _KEPT

    def of(self, flag: Quality, slots: Ints) -> Floats:
        """Return the share of each device's recent readings that had this flag."""
        column = [*_MEMORY_HOURS].index(flag)
        shares: Floats = self._flagged[slots, column] / np.maximum(self._all[slots, column], 1e-9)
        return shares
