"""The US EPA's NowCast and Air Quality Index for PM2.5, with the breakpoints in force since 6 May 2024."""

import numpy as np

from gateway.core.arrays import Floats, Tensor

NOWCAST_HOURS = 12

_LOW, _HIGH, _INDEX_LOW, _INDEX_HIGH = np.array(
    [
        (0.0, 9.0, 0, 50),
        (9.1, 35.4, 51, 100),
        (35.5, 55.4, 101, 150),
        (55.5, 125.4, 151, 200),
        (125.5, 225.4, 201, 300),
        (225.5, 325.4, 301, 500),
    ]
).T


def nowcast(hourly: Tensor) -> Floats:
    """Weigh (rows, hours) of means, oldest first, NaN where missing. NaN without two of the latest three hours."""
    present = ~np.isnan(hourly)
    hours = np.ascontiguousarray(hourly.T, np.float64)
    with np.errstate(invalid="ignore"):
        steadiness = np.fmax(np.fmin.reduce(hours) / np.fmax.reduce(hours), 0.5)
        weights = steadiness ** np.arange(len(hours))[::-1, None] * present.T
        mean = np.nansum(weights * hours, axis=0) / weights.sum(axis=0)
    return np.where(present[:, -3:].sum(axis=1) >= 2, mean, np.nan)


def aqi(concentration: Floats) -> Floats:
    """Return the index of concentrations in µg/m³. The last row's line continues beyond 500."""
    truncated = np.floor(concentration * 10 + 1e-4) / 10  # the nudge keeps a float32 9.1 from becoming 9.0
    row = np.maximum(np.searchsorted(_LOW, truncated, side="right") - 1, 0)
    slope = (_INDEX_HIGH[row] - _INDEX_LOW[row]) / (_HIGH[row] - _LOW[row])
    index: Floats = np.floor(_INDEX_LOW[row] + slope * (truncated - _LOW[row]) + 0.5)
    return index
