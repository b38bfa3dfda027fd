"""Kernel ridge regression through random Fourier features (Rahimi and Recht, 2007)."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from trainer.backend import keras
from trainer.models.family import Family, Lesson, Shape, run
from trainer.models.layers import Fence, contrast_penalty, contrasts
from trainer.models.ridge import ridge_for_later

HISTORY_REACH = 0.7
"""How sharply the kernel sees all of history together, against the newest step."""


class Kernel(Family):
    """A linear filter over history plus a smooth surface, which fades away from the data. Solved in closed form."""

    search_space: ClassVar[Mapping[str, Sequence[object]]] = {
        "sharpness": (0.3, 0.5, 0.8),
        "penalty": (0.001, 0.005, 0.02),
        "history_penalty": (0.005, 0.015, 0.1),
    }

    kind: Literal["kernel"] = "kernel"
    num_features: int = Field(default=192, ge=1, le=4096)
    sharpness: float = Field(default=0.5, gt=0)
    """The inverse of the kernel's length scale, in standard deviations."""
    penalty: float = Field(default=0.005, gt=0)
    history_penalty: float = Field(default=0.015, gt=0)

    def build(self, shape: Shape) -> keras.Model:
        """Lay out the features and their weighted sum."""
        patches = keras.Input(shape)
        phases = keras.layers.Dense(self.num_features, name="phases", trainable=False)
        waves = keras.ops.sin(phases(contrasts(Fence(name="fence")(patches))))
        features = keras.layers.Concatenate(name="features")([contrasts(patches), waves])
        return keras.Model(patches, keras.layers.Dense(1, name="sum")(features))

    def fit(self, lesson: Lesson) -> keras.Model:
        """Draw the features, and solve for their weights."""
        rng, (count, width) = lesson.rng(), lesson.shape
        head = self.build(lesson.shape)
        head.get_layer("fence").set_weights(list(Fence.around(lesson.patches)))
        reach = np.repeat([HISTORY_REACH / np.sqrt(max(count - 1, 1)), 1], [(count - 1) * width, width])
        frequencies = rng.normal(size=(count * width, self.num_features)) * self.sharpness * np.sqrt(3 / width)
        head.get_layer("phases").set_weights(
            [frequencies * reach[:, None], rng.uniform(0, 2 * np.pi, self.num_features)]
        )

        features = run(keras.Model(head.input, head.get_layer("features").output), lesson.patches)
        wave_penalty = np.full(self.num_features, self.penalty * self.num_features / 2)
        penalty = np.concatenate([contrast_penalty(count, width, self.history_penalty), wave_penalty])
        line, _ = ridge_for_later(lesson, features, penalty, self.drift)
        head.get_layer("sum").set_weights(line.as_dense())
        return head
