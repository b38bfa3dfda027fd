"""Ordinary linear regression on the newest reading: the field's usual calibration, and every model's yardstick."""

from typing import Self

import numpy as np
import pandas as pd

from gateway.core.arrays import Bools, Floats
from gateway.core.records import Record
from trainer.data.colocation import Colocation

MAX_REGRESSED = 500_000


class Baseline(Record):
    """`level + sum(weight * (input - centre))`. A bundle records it, so that new data is scored against it too."""

    level: float
    centres: dict[str, float]
    weights: tuple[float, ...]

    def check(self) -> None:
        """Refuse a record that has lost some of its numbers."""
        if len(self.weights) != len(self.centres):
            raise ValueError("weights must have one number for each of centres")

    @classmethod
    def fit(cls, colocation: Colocation, train: Bools) -> Self:
        """Regress the reference on the inputs, over the training rows that have both signal and reference."""
        table, inputs = colocation.table, list(colocation.inputs)
        rows = np.flatnonzero(train & table[[inputs[0], "reference"]].notna().all(axis=1).to_numpy())
        known = table.iloc[rows[:: 1 + len(rows) // MAX_REGRESSED]][[*inputs, "reference"]].astype(np.float64)
        centres, level = known[inputs].mean().fillna(0), known["reference"].mean()
        weights = np.linalg.lstsq((known[inputs] - centres).fillna(0), known["reference"] - level, rcond=None)[0]
        return cls(level=level, centres=dict(zip(inputs, centres, strict=True)), weights=tuple(weights))

    def apply(self, table: pd.DataFrame) -> Floats:
        """Return a value, not floored at zero, for each row. A missing covariate counts as its mean."""
        values = np.full(len(table), self.level)
        for (name, centre), weight in zip(self.centres.items(), self.weights, strict=True):
            values += weight * np.nan_to_num(table[name].to_numpy(np.float64) - centre)
        return values
