"""A table's rows, windowed by the gateway's own ring buffers."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from gateway.core.arrays import Bools, Ints, parts
from gateway.core.readings import Batch
from gateway.core.rings import Rings, Windows
from gateway.core.state import State
from trainer.data.colocation import epoch_seconds

CHUNK_VALUES = 2_000_000
"""Bounds the windows that are in memory at once."""


def slots(table: pd.DataFrame) -> Ints:
    """Return each row's device as a number."""
    return np.asarray(table["device"].cat.codes, np.int64)


def walk(
    table: pd.DataFrame, inputs: Sequence[str], wanted: Bools, *, step: float, window: int
) -> Iterator[tuple[Ints, Windows]]:
    """Feed the rows to the rings in order, and yield the numbers and windows of the wanted ones, a chunk at a time."""
    rings = Rings(State(len(table["device"].cat.categories)), "table", step=step, length=window, width=len(inputs))
    size = max(CHUNK_VALUES // (max(window, 16) * len(inputs)), 1)
    columns = [table[name].to_numpy() for name in inputs]
    devices, times = slots(table), epoch_seconds(table)
    for rows in parts(len(table), size):
        values = np.stack([column[rows] for column in columns], axis=1, dtype=np.float64)
        windows = rings.push(Batch(devices[rows], times[rows], values), wanted[rows])
        if len(windows.means):
            yield rows.start + np.flatnonzero(wanted[rows]), windows
