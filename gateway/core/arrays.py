"""Array types, and arithmetic on runs of equal keys."""

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Tensor = NDArray[np.float32]


def parts(count: int, size: int) -> list[slice]:
    """Cut rows into parts of at most `size`, which keeps temporary arrays small."""
    return [slice(first, first + size) for first in range(0, count, size)]


def starts(keys: Ints) -> Bools:
    """Mark the first element of each run of equal keys."""
    first = np.ones(len(keys), np.bool_)
    first[1:] = keys[1:] != keys[:-1]
    return first


def ends(first: Bools) -> Bools:
    """Mark the last element of each run, given the first."""
    last = np.ones(len(first), np.bool_)
    last[:-1] = first[1:]
    return last


def accumulate(operation: np.ufunc, values: Floats, first: Bools) -> Floats:
    """Accumulate along axis 0, starting afresh wherever `first` is set.

    A doubling scan: unlike differences of one long `cumsum`, no run's rounding error reaches another run.
    """
    totals = values.copy()
    index = np.arange(len(first))
    rank = index - np.maximum.accumulate(index * first)
    reach = 1
    while len(rows := np.flatnonzero(rank >= reach)):
        totals[rows] = operation(totals[rows], totals[rows - reach])
        reach *= 2
    return totals
