"""Fit the 90% interval to errors on later data."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from gateway.core.arrays import Floats
from gateway.core.features import Conditions
from gateway.core.intervals import spread
from gateway.core.manifest import Interval
from trainer.validation import Errors

TAIL = 0.05
LIMITS = {
    "relative": (0.02, 1.0),
    "distance": (1.0, 8.0),
    "sparse": (0.05, 3.0),
    "partial": (0.1, 5.0),
    "missing": (0.1, 10.0),
}
"""Each has a floor, since a co-location holds too little smoke and too few gaps to show that they are harmless."""
LEAST_BASE = 0.3
"""As a share of the mean absolute error, so that the interval does not vanish in clean air."""
LOPSIDED = 0.3
"""How much of the folds' imbalance between the two sides is kept. The rest is their bias, which does not repeat."""


def fit_interval(folds: Sequence[Errors]) -> Interval:
    """Find how the size of an error varies, by maximum likelihood, then how many such sizes cover 90% of errors."""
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

    scaled = (error / spread(shape, value, conditions))[natural]
    low, high = np.quantile(scaled, [TAIL, 1 - TAIL])
    lean = LOPSIDED * float(np.clip((high + low) / max(high - low, 1e-12), -1, 1))
    needed = np.maximum(-scaled / (1 - lean), scaled / (1 + lean))
    reach = float(np.quantile(needed, min((1 - 2 * TAIL) * (1 + 1 / len(needed)), 1)))
    return shape.model_copy(update={"below": reach * (1 - lean), "above": reach * (1 + lean)})
