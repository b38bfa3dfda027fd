"""Keras layers that several families share. All of them convert to TFLite's built-in operators."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gateway.core.arrays import Floats, Tensor
from gateway.core.features import SCALED_LIMIT
from trainer.backend import keras

ops = keras.ops

BORROWED = 1e-3
"""The weight of newer patches in an older one. It counts only where that patch is empty."""
USUAL = 3.0
"""In standard deviations. Beyond this an input says nothing more about a missing one: smoke does not mean fog."""
SIGNAL_PENALTY, COVARIATE_PENALTY = 1e-4, 5e-4
AGE_PENALTY = 16.0


class Fixed(keras.layers.Layer):  # type: ignore[misc]
    """A layer whose weights are set from data, not by gradient descent."""

    def constant(self, *shape: int, fill: float = 0) -> Any:
        """Add such a weight."""
        return self.add_weight(shape=shape, initializer=keras.initializers.Constant(fill), trainable=False)


class Patches(Fixed):
    """The gateway's tensor -> the newest step, and the window as patches; both without gaps.

    A patch is the mean of the steps that it holds, so a device that sends seldom looks like one that sends often. A
    missing covariate is estimated from the other inputs. Patches are kept between `low` and `high`; the newest step
    is not, since it feeds the straight line.
    """

    def __init__(self, spans: Sequence[int], window: int, width: int) -> None:
        super().__init__()
        self.shape = len(spans), width
        self.low, self.high = self.constant(width, fill=-SCALED_LIMIT), self.constant(width, fill=SCALED_LIMIT)
        self.from_signal, self.from_others = self.constant(width, width), self.constant(width, width)
        self._count = len(spans)
        patch_of_step = np.repeat(np.arange(-1, len(spans)), [window - sum(spans), *spans])
        self._members = (patch_of_step[:-1, None] == np.arange(len(spans) - 1)).astype(np.float32)
        self._borrowing = (np.eye(len(spans)) + BORROWED * np.tri(len(spans), k=-1)).astype(np.float32)

    def call(self, tensor: Any) -> tuple[Any, Any]:
        """Return (batch, inputs) and (batch, patches, inputs)."""
        given, missing = tensor[:, 0, -1], 1 - tensor[:, 1, -1]
        usual = given - ops.relu(given - USUAL) + ops.relu(-USUAL - given)  # a clip here would be made int8
        guess = usual + missing * ops.matmul(usual, self.from_signal)
        current = given + missing * ops.matmul(guess, self.from_others)
        newest = ops.minimum(ops.maximum(current, self.low), self.high)
        if self._count == 1:
            return current, ops.expand_dims(newest, 1)

        width, steps = tensor.shape[3], tensor.shape[2] - 1
        series = ops.reshape(ops.transpose(tensor[:, :, :-1], (0, 1, 3, 2)), (-1, 2 * width, steps))
        low = ops.concatenate([self.low, ops.zeros(width)])[:, None]
        high = ops.concatenate([self.high, ops.ones(width)])[:, None]
        older = ops.matmul(ops.reshape(ops.minimum(ops.maximum(series, low), high), (-1, steps)), self._members)
        ones = ops.maximum(missing, 1.0)  # the converter folds `missing * 0 + 1` into a constant of batch size zero
        newest = ops.reshape(ops.concatenate([newest, ones], axis=1), (-1, 1))
        totals = ops.matmul(ops.concatenate([older, newest], axis=1), self._borrowing)
        totals = ops.reshape(totals, (-1, 2 * width, self._count))
        return current, ops.transpose(totals[:, :width] / totals[:, width:], (0, 2, 1))


class Fence(Fixed):
    """Keeps each input within the bulk of the training data, outside of which a curve's shape is guesswork."""

    TAIL = 0.002

    def build(self, shape: Sequence[int]) -> None:
        """Allocate the bounds."""
        self.low, self.high = self.constant(shape[-1]), self.constant(shape[-1])

    @classmethod
    def around(cls, patches: Tensor) -> Tensor:
        """Return the low and the high bounds for these training examples."""
        return np.quantile(patches[:, -1], [cls.TAIL, 1 - cls.TAIL], axis=0).astype(np.float32)

    def call(self, patches: Any) -> Any:
        """Clip."""
        return ops.minimum(ops.maximum(patches, self.low), self.high)


def contrasts(patches: Any) -> Any:
    """Flatten patches into how each older one differs from the newest step, followed by that step."""
    _, count, width = patches.shape
    newest = patches[:, -1]
    if count == 1:
        return newest
    older = ops.reshape(patches[:, :-1] - patches[:, -1:], (-1, (count - 1) * width))
    return ops.concatenate([older, newest], axis=1)


def contrast_penalty(count: int, width: int, history: float) -> Floats:
    """Return ridge penalties for `contrasts`, which shrink towards the frame's line.

    Older patches change slowly, so the data holds fewer independent cases of them, and they are shrunk more.
    """
    by_age = history * AGE_PENALTY ** np.linspace(0.5, -0.5, count - 1)
    return np.repeat([*by_age, SIGNAL_PENALTY, COVARIATE_PENALTY], [*[width] * (count - 1), 1, width - 1])
