"""Robust ridge regression in closed form."""

from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Floats
from trainer.models.family import Lesson

HUBER = 1.6
"""Residuals beyond this many times their RMS weigh less, in proportion."""
REWEIGHTINGS = 3
DEVICE_PENALTY = 0.1
"""Lower, the fit would trust a signal whose offset differs from unit to unit, which a new unit does not bear out."""
MAX_DEVICES = 64
"""Beyond this many, devices share their offsets and gains."""
DRIFT_KNOTS = 3
RECENCY = 3.0
"""How many times more the last example counts than the first."""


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


def ridge_for_later(lesson: Lesson, features: Floats, penalty: Floats, drift: float) -> tuple[Line, Floats]:
    """Fit a line for the average device at the co-location's end, and return it with its residuals.

    Each device's gain and offset, and a level that wanders slowly with time, are fitted alongside and then set aside.
    Left in the data, they would be explained by the weather that came with them. `drift` is how freely the level moves.
    """
    present, device = np.unique(lesson.devices, return_inverse=True)
    offsets = np.eye(min(len(present), MAX_DEVICES))[device % MAX_DEVICES]
    offsets -= offsets.mean(axis=0)
    units = np.hstack([offsets, offsets * lesson.line[:, None]])
    elapsed = (lesson.times - lesson.times.min()) / max(np.ptp(lesson.times), 1)
    level = (
        drift
        * lesson.for_later
        * np.maximum(1 - np.abs(elapsed[:, None] * (DRIFT_KNOTS - 1) - np.arange(DRIFT_KNOTS)), 0)
    )

    design = np.hstack([features, units, level])
    penalties = np.concatenate([penalty, np.full(units.shape[1], DEVICE_PENALTY), np.ones(DRIFT_KNOTS)])
    line = ridge(design, lesson.target, penalties, RECENCY ** (elapsed * lesson.for_later))
    last_level = float(level[elapsed.argmax()] @ line.weights[-DRIFT_KNOTS:])
    return Line(line.weights[: features.shape[1]], line.bias + last_level), lesson.target - line(design)
