"""`auto`: blend several families, with weights from forward folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from gateway.core.arrays import Floats
from trainer.report.metrics import rmse
from trainer.validation import Trial

CAUTION = 0.5
"""The cost of leaving equal weights, against the folds' squared error as a share of that of equal weights."""
LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Weighing:
    """How much each candidate counts, and the evidence."""

    weights: Floats
    """What they lack of one goes to the straight line."""
    errors: Floats
    """Each candidate's RMSE as a share of the line's, in the mean over folds."""
    blended_error: float


def weigh(trials: Sequence[Trial]) -> Weighing:
    """Stack the candidates. A few folds are weak evidence, so the weights are drawn towards equal ones."""
    count = trials[0].estimates.shape[1]
    equal = np.full(count, 1 / count)

    def log_error(weights: Floats) -> float:
        errors = [rmse(trial.blended(weights)[trial.natural], trial.reference[trial.natural]) for trial in trials]
        return float(np.mean(np.log(np.maximum(errors, 1e-12))))

    def cost(weights: Floats) -> float:
        return 2 * log_error(weights) + CAUTION * float(np.sum((weights - equal) ** 2))

    at_most_one = {"type": "ineq", "fun": lambda weights: 1 - weights.sum()}
    weights = minimize(cost, equal, bounds=[(0, 1)] * count, constraints=at_most_one).x
    kept = np.where(weights < LEAST_WEIGHT, 0, weights)
    weights = (kept * weights.sum() / max(kept.sum(), LEAST_WEIGHT)).round(2)
    line = log_error(np.zeros(count))
    errors = np.exp([log_error(alone) - line for alone in np.eye(count)])
    return Weighing(weights, errors, float(np.exp(log_error(weights) - line)))
