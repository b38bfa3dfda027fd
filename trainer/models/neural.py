"""What the neural families share: a linear filter over history, and a network that learns what it leaves over."""

from dataclasses import replace
from typing import Any

import numpy as np

from gateway.core.arrays import Ints, Tensor
from gateway.core.manifest import NonNegative, Positive
from trainer.backend import keras
from trainer.models.descent import Schedule, descend, huber, watched
from trainer.models.family import Family, Lesson, Shape, run
from trainer.models.layers import Fence, contrasts
from trainer.models.ranges import Count, Dropout
from trainer.models.remainder import filter_history

TRAINING_SPACE = {"dropout": (0.05, 0.1, 0.15), "learning_rate": (0.001, 0.003, 0.01), "batch_size": (32, 64, 128)}


class Neural(Family):
    """A subclass lays out `body`, and may change how `teach` trains it."""

    dropout: Dropout = 0.1
    learning_rate: Positive = 0.003
    batch_size: Count = 128
    jitter: NonNegative = 0.2
    """Each input of a training window gets a random gain and offset of this size, as another unit's would have."""
    rounds: Count = 30
    """At most this many rounds of 50 batches."""

    @property
    def schedule(self) -> Schedule:
        """The settings of gradient descent."""
        return Schedule(self.learning_rate, self.batch_size, self.rounds)

    def body(self, patches: Any) -> Any:
        """Apply the network's layers, which end in one column for each of `outputs`."""
        raise NotImplementedError

    def teach(self, body: keras.Model, lesson: Lesson) -> None:
        """Train the network."""
        rng = np.random.default_rng(lesson.seed)

        def draw(rows: Ints) -> tuple[Any, ...]:
            return self.jittered(lesson, rows, rng), lesson.target[rows]

        lesson.curves[self.kind] = descend(body, draw, huber, watched(lesson.times), self.schedule, lesson.seed)

    def jittered(self, lesson: Lesson, rows: Ints, rng: np.random.Generator) -> Tensor:
        """Return these examples' patches, each input with a random gain and offset."""
        size = self.jitter if self.is_wary(lesson) else 0
        gain, offset = rng.normal(0, size, (2, len(rows), 1, lesson.shape[1])).astype(np.float32)
        patches: Tensor = lesson.patches[rows] * (1 + gain) + offset
        return patches

    def build(self, shape: Shape) -> keras.Model:
        """Put the filter and the network side by side."""
        patches, given = keras.Input(shape), keras.Input(shape)
        fenced = Fence(name="fence")(patches)
        learned = keras.Model(given, self.body(given), name="body")(fenced)
        filtered = keras.layers.Dense(1, kernel_initializer="zeros", name="filter")(contrasts(patches))
        both = keras.layers.Concatenate()([filtered, learned])
        size = keras.layers.Dense(len(self.outputs), use_bias=False, trainable=False, name="size")
        return keras.Model(patches, size(both))

    def fit(self, lesson: Lesson) -> keras.Model:
        """Solve for the filter, then train the network on what remains."""
        lesson.rng()
        head, remainder = self.build(lesson.shape), filter_history(lesson, self)
        head.get_layer("filter").set_weights(remainder.filter.as_dense())
        head.get_layer("fence").set_weights(list(remainder.fence))
        self.teach(body := head.get_layer("body"), remainder.lesson)
        mixing = np.eye(len(self.outputs) + 1, len(self.outputs), k=-1)
        mixing[:2, 0] = 1, remainder.size
        if len(self.outputs) > 1:
            sample = remainder.lesson.patches[:: 1 + len(lesson.patches) // 4096]
            mixing[:, 1:] /= np.maximum(np.quantile(run(body, sample)[:, 1:], 0.99, axis=0), 1e-6)
        head.get_layer("size").set_weights([mixing])
        return head

    def adapt(self, head: keras.Model, lesson: Lesson) -> None:
        """Go on training the network, gently."""
        lesson.rng()
        body, size = head.get_layer("body"), head.get_layer("size").get_weights()[0][1, 0]
        patches = lesson.patches.clip(*head.get_layer("fence").get_weights())
        rest = replace(lesson, patches=patches, target=run(body, patches)[:, 0] + lesson.target / size)
        self.replace(learning_rate=self.learning_rate / 3).teach(body, rest)


def output_layer() -> keras.layers.Layer:
    """Return a last layer that starts at zero, so that an untrained network leaves the filter's estimate alone."""
    return keras.layers.Dense(1, kernel_initializer="zeros")
