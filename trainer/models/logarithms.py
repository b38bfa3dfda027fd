"""Any learner, taught in logarithms. A particle sensor errs by factors: humid air swells smoke as it does clean air.

The learner sees the logarithm of the signal, and estimates that of the reference. Outside the bulk of the training
signals its estimate stands still, and the frame's straight line moves the value on from there.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from gateway.core.arrays import Floats, Tensor
from trainer.backend import keras
from trainer.models.layers import Fence, Fixed, LogSignal, with_first
from trainer.models.lesson import Head, Lesson, run
from trainer.models.ridge import Line, ridge

ops = keras.ops

FLOOR = 0.8
"""In standard deviations of the reference. Within this much of its lowest value, the logarithm is nearly straight."""
HEADROOM = 2.0
"""How many times the highest reference the learner may estimate, so that odd weather cannot send it to infinity."""
MAX_SMEARED = 3000


def fit(learn: Callable[[Lesson], Head], lesson: Lesson) -> Head:
    """Teach a learner the lesson in logarithms, and return a head that answers on the lesson's own scale."""
    scales, reference = _Scales(LogSignal.around(lesson.patches), lesson.shape[1]), lesson.target + lesson.straight
    zero = float(np.quantile(reference, Fence.TAIL)) - FLOOR
    logarithm, logged = _logarithm(reference - zero), scales.logged(lesson)
    spread, newest = max(float(logarithm.std()), 1e-3), logged.patches[:, -1].astype(np.float64)
    line = ridge(newest, logarithm / spread, 1e-5)
    logged = replace(logged, line=line, target=logarithm / spread - line(newest))
    learner = learn(logged)

    sample = slice(None, None, 1 + len(reference) // MAX_SMEARED)
    misses = spread * (logged.target[sample] - run(learner, logged.patches[sample])[:, 0])
    smearing = np.log(np.mean(np.exp(misses - misses.mean())))  # Duan 1983: without it, a median would be estimated
    scales.exponent.set_weights(Line(spread * np.append(line.weights, 1), spread * line.bias + smearing).as_dense())
    scales.ceiling.assign(logarithm.max() + np.log(HEADROOM))
    scales.straight.set_weights(Line(lesson.line.weights, lesson.line.bias - zero).as_dense())
    return _around(learner, scales)


def build(learner: keras.Model) -> keras.Model:
    """Lay out what `fit` returns, around an untrained learner."""
    return _around(learner, _Scales(LogSignal(), learner.input.shape[2]))


def inside(head: keras.Model, lesson: Lesson) -> tuple[keras.Model, Lesson]:
    """Return a head's learner, and turn a lesson on what the head lacks into one on what the learner lacks."""
    learner, scales = head.get_layer("learner"), head.get_layer("scales")
    logged, spread = scales.logged(lesson), float(scales.exponent.kernel[-1, 0])
    estimate = run(lambda patches: scales.antilogarithm(patches, learner(patches)), logged.patches)[:, 0]
    return learner, replace(logged, target=(_logarithm(estimate + lesson.target) - _logarithm(estimate)) / spread)


class _Scales(Fixed):
    """The way into logarithms, and back."""

    def __init__(self, signal: LogSignal, width: int) -> None:
        super().__init__(name="scales")
        self.signal, self.ceiling = signal, self.constant()
        self.exponent, self.straight = keras.layers.Dense(1), keras.layers.Dense(1)
        self.exponent.build((None, width + 1))
        self.straight.build((None, width))
        self.built = True

    def logged(self, lesson: Lesson) -> Lesson:
        patches, unpaired = (np.asarray(self.signal(part)) for part in (lesson.patches, lesson.unpaired))
        return replace(lesson, patches=patches, unpaired=unpaired)

    def antilogarithm(self, logged: Any, outputs: Any) -> Any:
        exponent = self.exponent(ops.concatenate([logged[:, -1], outputs[:, :1]], axis=1))
        return ops.exp(ops.minimum(exponent, self.ceiling))

    def call(self, patches: Any, logged: Any, outputs: Any) -> Any:
        """Turn the learner's first output into what the frame's line lacks, and pass the others on."""
        followed = with_first(self.signal.clip(patches[:, -1, :1]), patches[:, -1])
        return with_first(self.antilogarithm(logged, outputs) - self.straight(followed), outputs)


def _around(learner: Head, scales: _Scales) -> Head:
    def with_trees(patches: Tensor) -> Any:
        logged = np.asarray(scales.signal(patches))
        return scales(patches, logged, run(learner, logged, np.float32))

    if not isinstance(learner, keras.Model):
        return with_trees
    learner.name = "learner"
    logged = scales.signal(patches := keras.Input(learner.input.shape[1:]))
    head: Head = keras.Model(patches, scales(patches, logged, learner(logged)))
    return head


def _logarithm(above_zero: Floats) -> Floats:
    return np.log(np.maximum(above_zero, FLOOR / 2))
