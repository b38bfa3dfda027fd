"""Windows with their reference values: what models learn from."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints, Tensor
from gateway.core.rings import Windows
from trainer.data.colocation import Colocation, epoch_seconds
from trainer.windows import slots, walk

MAX_EXAMPLES = 30_000
"""Neighbouring windows are nearly alike, so a larger sample costs time and teaches nothing more."""
MAX_VALUES = 40_000_000
"""Bounds the sample's memory where windows are long or inputs many."""


@dataclass(frozen=True)
class Examples:
    """A sample of a co-location's rows, in time order."""

    source: Colocation
    step: float
    rows: Ints
    means: Tensor
    counts: Floats
    reference: Floats
    """NaN for a row that serves pre-training only."""
    times: Floats
    devices: Ints

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Bools | Ints | slice) -> Self:
        return type(self)(self.source, self.step, *(array[which] for array in self._arrays))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.source, self.step, *map(np.concatenate, zip(self._arrays, other._arrays, strict=True)))

    @property
    def _arrays(self) -> tuple[Any, ...]:
        return self.rows, self.means, self.counts, self.reference, self.times, self.devices

    @property
    def paired(self) -> Bools:
        """Mark the examples that have a reference."""
        return ~np.isnan(self.reference)

    def thinned(self, most: int) -> Self:
        """Keep at most this many examples, evenly spread."""
        return self[np.linspace(0, len(self) - 1, min(most, len(self))).astype(np.int64)]

    def windows(self, steps: int) -> Windows:
        """Return the newest `steps` of each window."""
        return Windows(self.means[:, -steps:], self.counts)

    def degraded(self, count: int, rng: np.random.Generator) -> Self:
        """Draw examples as a device in the field may give them: just started, sending seldom, or lacking covariates."""
        drawn = self[np.sort(rng.integers(len(self), size=count))]
        _, window, width = drawn.means.shape
        age = np.arange(window)[::-1]
        fault = rng.choice(["started", "seldom", "covariates"], (count, 1), p=[0.4, 0.4, 0.2])
        started = (fault == "started") & (age >= window ** rng.random((count, 1)))
        seldom = (fault == "seldom") & (age % rng.integers(2, 16, (count, 1)) > 0)
        lacking = (fault == "covariates") & (rng.random((count, width)) < 0.6) & (np.arange(width) > 0)
        return replace(drawn, means=np.where((started | seldom)[:, :, None] | lacking[:, None], np.nan, drawn.means))


def gather(
    colocation: Colocation, usable: Bools, *, step: float, window: int, seed: int, unpaired: bool = False
) -> Examples:
    """Window a sample of the usable rows that have a reference and, if asked, of those that have none."""
    table, rng = colocation.table, np.random.default_rng(seed)
    limit = min(MAX_EXAMPLES, MAX_VALUES // (window * len(colocation.inputs)))
    usable = usable & table[colocation.inputs[0]].notna().to_numpy()
    paired = table["reference"].notna().to_numpy()
    wanted = np.zeros(len(table), np.bool_)
    for pool in (usable & paired, usable & ~paired & unpaired):
        rows = np.flatnonzero(pool)
        wanted[rng.choice(rows, min(limit, len(rows)), replace=False)] = True
    if (usable & paired).any():  # the training range is the data's, not the sample's
        columns = (table[name].to_numpy()[usable & paired] for name in colocation.inputs)
        ends = [
            find(values) for values in columns if not np.isnan(values).all() for find in (np.nanargmin, np.nanargmax)
        ]
        wanted[np.flatnonzero(usable & paired)[ends]] = True

    found = [windows for _, windows in walk(table, colocation.inputs, wanted, step=step, window=window)]
    means, counts = (np.concatenate(parts) for parts in zip(*found, strict=True))
    chosen = table[wanted]
    reference = chosen["reference"].to_numpy(np.float64)
    return Examples(
        colocation, step, np.flatnonzero(wanted), means, counts, reference, epoch_seconds(chosen), slots(chosen)
    )
