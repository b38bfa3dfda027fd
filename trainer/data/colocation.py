"""The one tidy table that every kind of file becomes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gateway.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Colocation:
    """Sensor readings beside a reference."""

    table: pd.DataFrame
    """Sorted by time: `time` (UTC), `device` (categorical), the inputs, `reference`. NaN is missing.

    Rows are the sensor's own. Where the reference is coarser, each row carries the mean of its interval.
    """
    inputs: tuple[str, ...]
    """The raw signal comes first."""
    units: dict[str, str | None]
    """Of each input."""
    quantity: str | None
    unit: str | None
    """Of the reference."""
    sensor_cadence: float
    """Seconds."""
    reference_cadence: float | None
    """Seconds; None without a reference."""
    sources: tuple[str, ...] = ()
    """File names without their folders."""
    simulated: bool = False
    notes: tuple[str, ...] = ()
    """Plain lines for the user: what was read, what was left out and why, and how the clocks compare."""
    clock: str | None = None
    """The one of the notes that says how the clocks compare."""
    clock_offset: float | None = None
    """Seconds by which the reference's times seem later. Zero if the clocks agree, None if the data does not show."""

    @property
    def step(self) -> float:
        """The default step in seconds: the coarser of the two cadences."""
        return max(self.sensor_cadence, self.reference_cadence or 0)

    @property
    def seconds(self) -> Floats:
        """Each row's time in seconds since the epoch."""
        return epoch_seconds(self.table)


def epoch_seconds(table: pd.DataFrame) -> Floats:
    """Return a table's `time` column in seconds since the epoch."""
    return table["time"].to_numpy("datetime64[us]").view(np.int64) / 1e6
