"""Decide which rows may train. A faulty row has a value far beyond the rest that the other instrument does not see."""

import numpy as np
import pandas as pd

from gateway.core.arrays import Bools, Floats
from trainer.data.colocation import Colocation
from trainer.data.splits import TRAINING_SHARE, forward

FAR = 15
"""In widths of a column's middle 80%. Fog takes an optical counter up to about half of this."""
FAR_IN_DRY_AIR = 4
FOG_HUMIDITY = 75
WITNESS = 0.1
"""Real smoke moves the sensor and the reference together: each goes at least this share as far as the other."""


def paired_rows(colocation: Colocation) -> Bools:
    """Mark the rows that have both the signal and a reference."""
    return colocation.table[[colocation.inputs[0], "reference"]].notna().all(axis=1).to_numpy(np.bool_)


def screen(colocation: Colocation, rule: str, notes: list[str]) -> Bools:
    """Mark the rows that `rule` lets through, and note how many it stopped. Held-back rows set no threshold."""
    paired = paired_rows(colocation)
    if rule == "keep":
        return np.ones(len(paired), np.bool_)
    earlier = forward(colocation.seconds, paired, TRAINING_SHARE).train
    usable = inside_fences(colocation, earlier) if rule == "iqr" else ~faulty(colocation, earlier)
    if count := np.count_nonzero(paired & ~usable):
        why = "outside the quartile fences" if rule == "iqr" else "with an extreme value that only one instrument saw"
        notes.append(f"Left {count:,} rows {why} out of training and scores. `--outliers keep` keeps them.")
    return usable


def faulty(colocation: Colocation, train: Bools | None = None) -> Bools:
    """Mark faulty rows, judged by the bulk of `train`. Episodes stay, however high, as the reference sees them."""
    table = colocation.table
    reference = _remoteness(table["reference"], train)
    sensor = np.zeros(len(table))
    for name in colocation.inputs:
        np.maximum(sensor, _remoteness(table[name], train), out=sensor)
    foggy = table["humidity"].to_numpy() > FOG_HUMIDITY if "humidity" in table else True
    can_tell = table["reference"].notna().to_numpy()
    sensor_alone = (sensor > np.where(foggy | ~can_tell, FAR, FAR_IN_DRY_AIR)) & (reference < WITNESS * sensor)
    found: Bools = sensor_alone | (reference > FAR) & (sensor < WITNESS * reference)
    return found


def _remoteness(column: pd.Series, train: Bools | None) -> Floats:
    low, high = (column if train is None else column[train]).quantile([0.1, 0.9])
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
