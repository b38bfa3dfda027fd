"""Errors of estimates against the reference."""

from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Floats


class Regression(NamedTuple):
    """The least-squares line with the reference on x and the estimate on y."""

    slope: float
    intercept: float
    r2: float
    """The squared correlation, which neither bias nor gain lowers."""


def rmse(estimate: Floats, reference: Floats) -> float:
    """Return the root mean square error."""
    return float(np.sqrt(np.mean(np.square(estimate - reference))))


def scores(estimate: Floats, reference: Floats) -> dict[str, float]:
    """Return `r2`, `rmse`, `mae`, `mbe` and `crmse`.

    `r2` is the coefficient of determination, so bias counts against it; it is left out for a constant reference.
    `mbe` is positive where the estimate reads high, and `crmse` is the RMSE once that bias is removed.
    """
    error = estimate - reference
    variance = float(np.var(reference))
    found = {
        "rmse": rmse(estimate, reference),
        "mae": float(np.mean(np.abs(error))),
        "mbe": float(np.mean(error)),
        "crmse": float(np.std(error)),
    }
    return {"r2": 1 - found["rmse"] ** 2 / variance, **found} if np.ptp(reference) > 0 else found


def coverage(lower: Floats, upper: Floats, reference: Floats) -> float:
    """Return the share of reference values that lie inside their intervals."""
    return float(np.mean((lower <= reference) & (reference <= upper)))


def regress(estimate: Floats, reference: Floats) -> Regression:
    """Fit the line. A constant reference defines none, so every figure is then NaN."""
    if np.ptp(reference) == 0:
        return Regression(np.nan, np.nan, np.nan)
    x, y = reference - reference.mean(), estimate - estimate.mean()
    slope = float(x @ y / (x @ x))
    r2 = slope * float(x @ y / (y @ y)) if np.ptp(estimate) > 0 else 0.0
    return Regression(slope, float(estimate.mean() - slope * reference.mean()), r2)
