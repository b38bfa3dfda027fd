"""Multiple linear regression on the newest reading: the frame's straight line, with nothing added."""

from typing import Literal

from trainer.backend import keras
from trainer.models.family import Family, Lesson, Shape
from trainer.models.ranges import Lookback


class Linear(Family):
    """The field's usual calibration, fitted with a robust loss."""

    kind: Literal["linear"] = "linear"
    lookback: Lookback = 1

    def build(self, shape: Shape) -> keras.Model:
        """Return a head that adds zero."""
        patches = keras.Input(shape)
        return keras.Model(patches, keras.layers.Dense(1, kernel_initializer="zeros")(patches[:, -1]))

    def fit(self, lesson: Lesson) -> keras.Model:
        """Leave the line as it is."""
        return self.build(lesson.shape)
