"""Where the errors lie: by device, by concentration and by humidity."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gateway.core.arrays import Floats
from gateway.core.quality import words
from trainer.report.evidence import column
from trainer.report.metrics import coverage, regress, scores

Scores = dict[str, dict[str, float]]
"""By estimate, then by metric."""

PERCENTILES = (5, 25, 50, 75, 95)
LEAST_READINGS = 5
"""A band with fewer has no percentiles worth showing."""


@dataclass(frozen=True)
class Device:
    """One unit's scores."""

    name: str
    in_training: bool
    readings: int
    scores: Scores


@dataclass(frozen=True)
class Band:
    """The readings for which some variable lies between `low` and `high`."""

    low: float
    high: float
    readings: int
    coverage: float
    width: float
    """The interval's mean."""
    residuals: dict[str, list[float]]
    """By estimate, the `PERCENTILES` of estimate minus reference."""


def score(rows: pd.DataFrame, estimates: Sequence[str]) -> Scores:
    """Return each estimate's errors and squared correlation and, if the rows have one, the interval's coverage."""
    reference, found = column(rows, "reference"), {}
    for name in estimates:
        values = column(rows, name)
        found[name] = scores(values, reference) | {"correlation_r2": regress(values, reference).r2}
    if "lower" in rows:
        found["model"]["coverage"] = _coverage(rows)
    return found


def by_device(rows: pd.DataFrame, estimates: Sequence[str], trained: Collection[str]) -> list[Device]:
    """Score each unit, the worst first."""
    groups = rows.groupby("device", observed=True).indices
    devices = [
        Device(str(name), name in trained, len(own), score(rows.iloc[own], estimates)) for name, own in groups.items()
    ]
    return sorted(devices, key=lambda device: -device.scores["model"]["rmse"])


def by_decile(rows: pd.DataFrame, name: str, estimates: Sequence[str]) -> list[Band]:
    """Divide the readings into tenths by one column; into fewer parts where its values repeat."""
    values = column(rows, name)
    edges = np.unique(np.quantile(values, np.linspace(0, 1, 11)))
    return _bands(rows, values, np.resize(edges, max(len(edges), 2)), estimates)


def by_humidity(rows: pd.DataFrame, estimates: Sequence[str]) -> list[Band]:
    """Divide the readings into bands of ten percent relative humidity."""
    return _bands(rows, column(rows, "humidity"), np.linspace(0, 100, 11), estimates) if "humidity" in rows else []


def flag_shares(rows: pd.DataFrame) -> dict[str, float]:
    """Return the share of readings that carry each quality word."""
    shares: dict[str, float] = {}
    for flags, share in rows["flags"].value_counts(normalize=True).items():
        for word in words(flags):
            shares[word] = shares.get(word, 0) + share
    return shares


def _bands(rows: pd.DataFrame, values: Floats, edges: Floats, estimates: Sequence[str]) -> list[Band]:
    numbers = np.where(np.isnan(values), -1, np.searchsorted(edges[1:-1], values, side="right"))
    bands = []
    for number in range(len(edges) - 1):
        if len(own := rows[numbers == number]) >= LEAST_READINGS:
            residuals = {name: np.percentile(own[name] - own["reference"], PERCENTILES).tolist() for name in estimates}
            width = float((own["upper"] - own["lower"]).mean())
            bands.append(
                Band(float(edges[number]), float(edges[number + 1]), len(own), _coverage(own), width, residuals)
            )
    return bands


def _coverage(rows: pd.DataFrame) -> float:
    return coverage(column(rows, "lower"), column(rows, "upper"), column(rows, "reference"))
