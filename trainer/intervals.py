"""Fit the 90% interval to errors on later data."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from gateway.core.arrays import Floats
from gateway.core.features import Conditions
from gateway.core.intervals import spread
from gateway.core.manifest import Interval
from trainer.validation import Errors

COVERAGE = 0.9
LIMITS = {
    "relative": (0.02, 1.0),
    "distance": (0.5, 8.0),
    "novelty": (0.4, 1.0),
    "sparse": (0.05, 3.0),
    "partial": (0.1, 5.0),
    "missing": (0.1, 10.0),
}
"""Each has a floor, since a co-location holds too little smoke and too few gaps to show that they are harmless."""
LEAST_BASE = 0.3
"""As a share of the mean absolute error, so that the interval does not vanish in clean air."""
LEAN = 0.1
"""The upper side is this much longer than their mean, and the lower shorter: episodes surprise more than clean air."""
MARGIN = 1.1
"""Deployments outlast folds. On real data, the worst fold's reach times this held 90% of what came after the folds."""


def fit_interval(folds: Sequence[Errors]) -> Interval:
    """Find how the size of an error varies, by maximum likelihood, then how many such sizes cover every fold."""
    value = np.maximum(np.concatenate([fold.value for fold in folds]), 0)
    error = np.concatenate([fold.error for fold in folds])
    natural = np.concatenate([fold.natural for fold in folds])
    conditions = Conditions._make(map(np.concatenate, zip(*(fold.conditions for fold in folds), strict=True)))
    typical = max(float(np.abs(error[natural]).mean()), 1e-6 * float(np.abs(value).mean()), 1e-12)

    def shaped(parameters: Floats) -> Interval:
        return Interval(base=parameters[0] * typical, **dict(zip(LIMITS, parameters[1:], strict=True)))

    def surprise(parameters: Floats) -> float:
        size = spread(shaped(parameters), value, conditions)
        return float(np.mean(np.log(size / typical) + np.abs(error) / size))

    bounds = [(LEAST_BASE, 3.0), *LIMITS.values()]
    shape = shaped(minimize(surprise, [1, *(low for low, _ in LIMITS.values())], bounds=bounds).x)

    reach = MARGIN * max(_reach(shape, fold) for fold in folds)
    return shape.replace(below=reach * (1 - LEAN), above=reach * (1 + LEAN))


def _reach(shape: Interval, fold: Errors) -> float:
    scaled = (fold.error / spread(shape, np.maximum(fold.value, 0), fold.conditions))[fold.natural]
    return float(np.quantile(np.abs(scaled) / (1 + LEAN * np.sign(scaled)), COVERAGE, method="higher"))
