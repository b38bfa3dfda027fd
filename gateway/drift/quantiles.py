"""Quantiles that skip gaps, many times faster than `np.nanquantile`."""

import numpy as np

from gateway.core.arrays import Ints, Tensor


def quantiles(values: Tensor, *shares: float) -> tuple[Tensor, Ints]:
    """Return (shares, rows) quantiles of each row, NaN for an empty one, and how many numbers each row holds."""
    ordered, counts = np.sort(values, axis=1), np.count_nonzero(~np.isnan(values), axis=1)
    places = np.multiply.outer(shares, np.maximum(counts - 1, 0)).round().astype(np.int64)
    return ordered[np.arange(len(values)), places], counts


def median(values: Tensor) -> Tensor:
    """Return each row's median, as a column."""
    return quantiles(values, 0.5)[0].T
