"""Each device's hourly and daily means. As the US EPA asks, a mean needs 75% of its data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gateway.core.readings import DAY, HOUR
from trainer.data.readings.tracks import cadence, gaps_of
from trainer.data.reference.alignment import COMPLETENESS

JITTER = 1.05
"""Hourly readings may come this much more than an hour apart, and still count as hourly."""


def averages(rows: pd.DataFrame, columns: Sequence[str], step: float) -> dict[str, pd.DataFrame]:
    """Return the means, under `1h` and `24h`, as far as data with this step has them. Days run from midnight UTC."""
    if step > DAY * JITTER:
        return {}
    cadences = _cadences(rows).fillna(step)
    if step > HOUR * JITTER:
        return {"24h": _means(rows, columns, DAY, cadences)}
    hourly = _means(rows, columns, HOUR, cadences)
    return {"1h": hourly, "24h": _means(hourly, columns, DAY, pd.Series(HOUR, cadences.index))}


def _cadences(rows: pd.DataFrame) -> pd.Series:
    """Return the usual seconds between each device's readings, since the units of a fleet may differ."""
    times = rows["time"].to_numpy("datetime64[us]").view(np.int64)
    devices = rows.groupby("device", observed=True).indices
    return pd.Series({device: cadence(gaps_of([times[own]])) for device, own in devices.items()}, dtype=float)


def _means(rows: pd.DataFrame, columns: Sequence[str], seconds: int, cadences: pd.Series) -> pd.DataFrame:
    groups = rows.groupby([rows["time"].dt.floor(f"{seconds}s"), "device"], observed=True)
    means = groups[list(columns)].mean().reset_index()
    covered = groups.size().to_numpy() * cadences.reindex(means["device"]).to_numpy()
    return means[covered >= COMPLETENESS * seconds]
