"""Gradient-boosted regression trees, and the small network that imitates them, since trees have no TFLite form."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from gateway.core.arrays import Floats, Tensor
from trainer.backend import keras
from trainer.models.descent import descend, huber, watched
from trainer.models.family import Family, Head, Lesson, run
from trainer.models.layers import contrasts
from trainer.models.mlp import Mlp
from trainer.models.ranges import Count, Counts, Dropout
from trainer.models.remainder import filter_history

MAX_TREES = 150
MIN_SYNTHETIC = 20_000
JITTER = 0.1
"""In standard deviations of each input."""


class Boosting(Family):
    """The teacher. It picks its depth and its number of trees on blocks of time that it holds back."""

    search_space: ClassVar[Mapping[str, Sequence[object]]] = {
        "lookback": (1, 3, 5, 16, None),
        "depths": ((2,), (3,), (5,), (7,)),
        "min_samples_leaf": (5, 15, 40, 100),
    }

    kind: Literal["boosting"] = "boosting"
    depths: Counts = (3, 5)
    min_samples_leaf: Count = 40

    def grow(self, lesson: Lesson) -> Head:
        """Tune the trees, and grow them on every example."""
        features, held = run(contrasts, lesson.patches), watched(lesson.times)
        trials = []
        for depth in self.depths:
            trees = self._trees(depth, MAX_TREES, lesson.seed).fit(features[~held], lesson.target[~held])
            for count, estimate in enumerate(trees.staged_predict(features[held]), 1):
                trials.append((np.mean((estimate - lesson.target[held]) ** 2), depth, count))
        _, depth, count = min(trials)
        trees = self._trees(depth, count, lesson.seed).fit(features, lesson.target)
        return lambda patches: trees.predict(run(contrasts, patches))

    def fit(self, lesson: Lesson) -> Head:
        """Grow the trees on what a linear filter leaves over, just as the student's teacher is."""
        rest = filter_history(lesson, self)
        trees = self.grow(rest.lesson)

        def head(patches: Tensor) -> Any:
            filtered = rest.filter(run(contrasts, patches))
            return (filtered + rest.size * trees(patches.clip(*rest.fence)))[:, None]

        return head

    def _trees(self, depth: int, count: int, seed: int) -> HistGradientBoostingRegressor:
        return HistGradientBoostingRegressor(
            max_depth=depth,
            max_iter=count,
            min_samples_leaf=self.min_samples_leaf,
            max_features=0.3,
            max_bins=63,
            early_stopping=False,
            random_state=seed,
        )


class Distilled(Mlp):
    """The student: a perceptron trained on the teacher's answers, for real inputs and for made-up ones near them."""

    search_space: ClassVar[Mapping[str, Sequence[object]]] = Boosting.search_space

    kind: Literal["gbr"] = "gbr"  # type: ignore[assignment]
    dropout: Dropout = 0
    depths: Counts = Boosting().depths
    min_samples_leaf: Count = Boosting().min_samples_leaf

    @property
    def teacher(self) -> Boosting:
        """The trees that this network imitates."""
        return Boosting(**{name: self.settings[name] for name in Boosting().settings.keys() - {"kind"}})

    def teach(self, body: keras.Model, lesson: Lesson) -> None:
        """Grow the teacher, and imitate it."""
        patches = np.concatenate([lesson.patches, _synthetic(lesson.patches, lesson.rng())])
        answers: Floats = self.teacher.grow(lesson)(patches)
        held = np.arange(len(patches)) % 10 == 0
        lesson.curves["distillation"] = descend(
            body, lambda rows: (patches[rows], answers[rows]), huber, held, self.schedule, lesson.seed
        )


def _synthetic(patches: Tensor, rng: np.random.Generator) -> Tensor:
    """Move real windows a little, and swap in other windows' inputs, to reach weather that the co-location lacked."""
    count, width = max(len(patches), MIN_SYNTHETIC), patches.shape[2]
    first, second = patches[rng.integers(len(patches), size=(2, count))]
    mixed = first + (second - first) * rng.random((count, 1, width)) * (rng.random((count, 1, width)) < 0.3)
    moved: Tensor = (mixed + rng.normal(0, JITTER, (count, 1, width))).astype(np.float32)
    return moved
