"""How well published values have matched the reference lately."""

from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Floats
from gateway.drift.pairs import Paired

SCORED_HOURS = 7 * 24
EXPIRY_HOURS = 8 * 24
"""Scores end with the newest pair, as a reference runs late, and lapse when that is older than this."""


class Agreement(NamedTuple):
    """A row for each device, NaN where undefined. As in the US EPA's tests, the reference is on the x axis."""

    hours: Floats
    """How many were compared."""
    bias: Floats
    rmse: Floats
    slope: Floats
    r2: Floats
    coverage: Floats
    """How often the interval held the reference."""
    reference: Floats
    value: Floats
    """`reference` and `value` are the newest pair."""


def agreement(paired: Paired) -> Agreement:
    """Score each device's latest week of pairs."""
    present = ~np.isnan(paired.value)
    ages = np.arange(present.shape[1])[::-1]
    newest_age = np.argmax(present[:, ::-1], axis=1)[:, None]
    scored = present & (ages < newest_age + SCORED_HOURS) & (newest_age < EXPIRY_HOURS)

    def mean(values: Floats) -> Floats:
        means: Floats = np.where(scored, values, 0).sum(axis=1) / scored.sum(axis=1)
        return means

    def newest(values: Floats) -> Floats:
        return np.take_along_axis(np.where(scored, values, np.nan), -1 - newest_age, axis=1)[:, 0]

    x, y = paired.reference, paired.value
    with np.errstate(invalid="ignore", divide="ignore"):
        dx, dy = x - mean(x)[:, None], y - mean(y)[:, None]
        covariance, variance = mean(dx * dy), mean(dx * dx)
        return Agreement(
            hours=np.where(scored, paired.hours, 0).sum(axis=1),
            bias=mean(y - x),
            rmse=np.sqrt(mean((y - x) ** 2)),
            slope=covariance / variance,
            r2=covariance**2 / (variance * mean(dy * dy)),
            coverage=mean(((paired.lower <= x) & (x <= paired.upper)).astype(np.float64)),
            reference=newest(x),
            value=newest(y),
        )
