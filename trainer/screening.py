"""Find faulty rows: a value far beyond its column's bulk that the other instrument does not bear out."""

import numpy as np
import pandas as pd

from gateway.core.arrays import Bools, Floats
from trainer.data.colocation import Colocation

FAR = 15
"""In widths of a column's middle 80%. Fog takes an optical counter up to about half of this."""
WITNESS = 0.1
"""Real smoke moves the sensor and the reference together: each goes at least this share as far as the other."""


def faulty(colocation: Colocation) -> Bools:
    """Mark rows that must not train. Episodes stay, however high, because the reference confirms them."""
    table = colocation.table
    reference = _remoteness(table["reference"])
    sensor = np.zeros(len(table))
    for name in colocation.inputs:
        np.maximum(sensor, _remoteness(table[name]), out=sensor)
    farther = np.maximum(sensor, reference)
    return (farther > FAR) & (np.minimum(sensor, reference) < WITNESS * farther)


def _remoteness(column: pd.Series) -> Floats:
    low, high = column.quantile([0.1, 0.9])
    if not high > low:
        return np.zeros(len(column))
    values = column.to_numpy(np.float64)
    remoteness: Floats = np.fmax(np.fmax(low - values, values - high), 0) / (high - low)
    return remoteness


def inside_fences(colocation: Colocation, train: Bools) -> Bools:
    """Apply the Sens-BERT paper's outlier rule, with quartiles from the training rows.

    It drops every row with a value more than 1.5 interquartile ranges outside the quartiles, pollution episodes
    included, so it serves only to compare with the paper.
    """
    values = colocation.table[[*colocation.inputs, "reference"]]
    low, high = values[train].quantile(0.25), values[train].quantile(0.75)
    reach = 1.5 * (high - low)
    return ~((values < low - reach) | (values > high + reach)).any(axis=1).to_numpy(np.bool_)
