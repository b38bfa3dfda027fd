"""Kernel ridge regression through random Fourier features (Rahimi and Recht, 2007)."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from gateway.core.arrays import Floats
from gateway.core.manifest import NonNegative, Positive
from trainer.backend import keras
from trainer.models.family import Family, Lesson, Shape, run
from trainer.models.layers import Fence, Fixed, contrast_penalty, contrasts
from trainer.models.ranges import Width
from trainer.models.remainder import HISTORY_PENALTY
from trainer.models.ridge import ridge, ridge_for_later

ops = keras.ops

HISTORY_REACH = 1.0
"""How sharply the kernel sees all of history together, against the newest step."""
LOG_FLOOR = 0.2
"""In standard deviations of the signal. Within this much of its lowest value, the logarithm is nearly straight."""
KNOTS = (0.3, 0.6, 0.85, 0.96, 0.998)
"""The quantiles of the linear estimate at which the curve bends. Beyond the last it adds a constant."""
ADAPTATION_PENALTY = 10
"""Multiplies the penalties when a short co-location amends the weights."""


class Kernel(Family):
    """A linear filter over history plus a smooth surface, which fades away from the data. Solved in closed form."""

    search_space: ClassVar[Mapping[str, Sequence[object]]] = {
        "sharpness": (0.3, 0.5, 0.8),
        "penalty": (0.001, 0.005, 0.02),
        "history_penalty": (0.001, 0.003, 0.02),
        "log_signal": (False, True),
        "curve": (0, 50, 300),
        "interactions": (0, 3, 20),
    }

    kind: Literal["kernel"] = "kernel"
    num_features: Width = 192
    sharpness: Positive = 0.5
    """The inverse of the kernel's length scale, in standard deviations."""
    penalty: Positive = 0.005
    history_penalty: Positive = HISTORY_PENALTY
    log_signal: bool = True
    """Let the surface see the signal's logarithm, which resolves clean air as finely as episodes."""
    curve: NonNegative = 50.0
    """How freely the linear estimate may be bent, as by a sensor that saturates or answers to a logarithm."""
    interactions: NonNegative = 0.0
    """How freely each input, such as humidity, may change the gain of the linear estimate."""

    def build(self, shape: Shape) -> keras.Model:
        """Lay out the features and their weighted sum."""
        patches = keras.Input(shape)
        fenced = Fence(name="fence")(patches)
        linear = contrasts(patches)
        seen = _LogSignal(name="log")(fenced) if self.log_signal else fenced
        parts = [linear, ops.sin(keras.layers.Dense(self.num_features, name="phases")(contrasts(seen)))]
        if self.curve:
            hinges = keras.layers.Dense(len(KNOTS), "relu", name="hinges")(linear)
            parts.append(hinges[:, :-1] - hinges[:, -1:])
        if self.interactions:
            parts.append(fenced[:, -1] * keras.layers.Dense(1, name="estimate")(linear))
        features = keras.layers.Concatenate(name="features")(parts)
        return keras.Model(patches, keras.layers.Dense(1, name="sum")(features))

    def fit(self, lesson: Lesson) -> keras.Model:
        """Draw the features, and solve for their weights."""
        rng, patches = lesson.rng(), lesson.patches
        (_, count, width), fence = patches.shape, Fence.around(patches)
        linear = run(contrasts, patches)
        estimate = ridge(linear, lesson.target + lesson.line, contrast_penalty(count, width, self.history_penalty))
        knots = np.quantile(estimate(linear), KNOTS)

        reach = np.repeat([HISTORY_REACH / np.sqrt(max(count - 1, 1)), 1], [(count - 1) * width, width])
        frequencies = rng.normal(size=(count * width, self.num_features)) * self.sharpness * np.sqrt(3 / width)
        weights = {
            "fence": list(fence),
            "log": _LogSignal.around(patches[:, -1, 0].clip(*fence[:, 0])),
            "phases": [frequencies * reach[:, None], rng.uniform(0, 2 * np.pi, self.num_features)],
            "hinges": [np.tile(estimate.weights[:, None], len(KNOTS)), estimate.bias - knots],
            "estimate": estimate.as_dense(),
        }
        head = self.build(lesson.shape)
        for layer in head.layers:
            if layer.name in weights:
                layer.set_weights(weights[layer.name])
        line, _ = ridge_for_later(lesson, _features(head, lesson), self._penalties(lesson.shape), self.drift)
        head.get_layer("sum").set_weights(line.as_dense())
        return head

    def adapt(self, head: keras.Model, lesson: Lesson) -> None:
        """Solve for a change to the weights."""
        penalties = np.maximum(ADAPTATION_PENALTY * self._penalties(lesson.shape), 0.01)
        change = ridge(_features(head, lesson), lesson.target, penalties)
        total = head.get_layer("sum")
        total.set_weights([old + new for old, new in zip(total.get_weights(), change.as_dense(), strict=True)])

    def _penalties(self, shape: Shape) -> Floats:
        count, width = shape
        parts = [
            contrast_penalty(count, width, self.history_penalty),
            np.full(self.num_features, self.penalty * self.num_features / 2),
        ]
        for freedom, size in ((self.curve, len(KNOTS) - 1), (self.interactions, width)):
            parts += [np.full(size, 1 / freedom)] if freedom else []
        return np.concatenate(parts)


class _LogSignal(Fixed):
    """Replaces the first input, which a fence keeps from falling below its lowest value, by its scaled logarithm."""

    def build(self, _shape: Sequence[int]) -> None:
        self.zero, self.centre, self.scale = self.constant(), self.constant(), self.constant(fill=1)

    @staticmethod
    def around(signal: Any) -> list[Any]:
        zero = signal.min() - LOG_FLOOR
        logarithm = np.log(signal - zero)
        return [zero, logarithm.mean(), np.maximum(logarithm.std(), 1e-3)]

    def call(self, patches: Any) -> Any:
        signal = (ops.log(patches[:, :, :1] - self.zero) - self.centre) / self.scale
        return ops.concatenate([signal, patches[:, :, 1:]], axis=2) if patches.shape[2] > 1 else signal


def _features(head: keras.Model, lesson: Lesson) -> Floats:
    return run(keras.Model(head.input, head.get_layer("features").output), lesson.patches)
