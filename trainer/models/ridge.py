"""Robust ridge regression in closed form."""

from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Floats

HUBER = 1.6
"""Residuals beyond this many times their RMS weigh less, in proportion."""
REWEIGHTINGS = 3


class Line(NamedTuple):
    """`features @ weights + bias`."""

    weights: Floats
    bias: float

    def __call__(self, features: Floats) -> Floats:
        """Evaluate the line."""
        return features @ self.weights + self.bias

    def as_dense(self) -> list[Floats]:
        """Return the weights of a Keras `Dense(1)` layer that does the same."""
        return [self.weights[:, None], np.array([self.bias])]


def ridge(features: Floats, target: Floats, penalty: float | Floats, importance: Floats | None = None) -> Line:
    """Minimise the mean Huber loss plus `penalty` times each squared weight. `importance` weighs the examples."""
    design = np.column_stack([features, np.ones(len(target))])
    if importance is not None:
        root = np.sqrt(importance / importance.mean())
        design *= root[:, None]
        target = target * root
    normal = design.T @ design + len(target) * np.diag(np.append(np.broadcast_to(penalty, features.shape[1]), 0))
    moments = design.T @ target
    solution = np.linalg.solve(normal, moments)
    for _ in range(REWEIGHTINGS):
        error = np.abs(target - design @ solution)
        limit = HUBER * np.sqrt(np.mean(error**2))
        far = error > limit
        relief = design[far].T * (1 - limit / error[far])  # only these rows' terms change
        solution = np.linalg.solve(normal - relief @ design[far], moments - relief @ target[far])
    return Line(solution[:-1], float(solution[-1]))
