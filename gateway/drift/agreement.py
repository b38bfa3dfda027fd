"""How well published values have matched the reference lately."""

import numpy as np

from gateway.core.arrays import Floats
from gateway.drift.pairs import Paired

SCORED_HOURS = 7 * 24
EXPIRY_HOURS = 8 * 24
"""Scores end with the newest pair, as a reference runs late, and lapse when that is older than this."""
SCORES = ("hours", "bias", "rmse", "slope", "r2", "coverage", "reference", "value")
"""The hours compared, five measures, and the newest pair."""


def agreement(paired: Paired) -> Floats:
    """Return (devices, `SCORES`), NaN where undefined. As in the US EPA's tests, the reference is on the x axis."""
    present = ~np.isnan(paired.value)
    ages = np.arange(present.shape[1])[::-1]
    newest_age = np.argmax(present[:, ::-1], axis=1)[:, None]
    scored = present & (ages < newest_age + SCORED_HOURS) & (newest_age < EXPIRY_HOURS)

    def mean(values: Floats) -> Floats:
        means: Floats = np.where(scored, values, 0).sum(axis=1) / scored.sum(axis=1)
        return means

    x, y = paired.reference, paired.value
    with np.errstate(invalid="ignore", divide="ignore"):
        dx, dy = x - mean(x)[:, None], y - mean(y)[:, None]
        covariance, variance = mean(dx * dy), mean(dx * dx)
        covered = ((paired.lower <= x) & (x <= paired.upper)).astype(np.float64)
        measures = [
            np.where(scored, paired.hours, 0).sum(axis=1),
            mean(y - x),
            np.sqrt(mean((y - x) ** 2)),
            covariance / variance,
            covariance**2 / (variance * mean(dy * dy)),
            mean(covered),
        ]
    newest = [np.take_along_axis(np.where(scored, side, np.nan), -1 - newest_age, axis=1)[:, 0] for side in (x, y)]
    return np.stack([*measures, *newest], axis=1)
