"""What a head is, and what it learns from."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gateway.core.arrays import Floats, Ints, Tensor
from trainer.backend import keras
from trainer.models.ridge import Line

Shape = tuple[int, int]
"""Patches by inputs."""
Head = Callable[[Tensor], Any]
"""(examples, patches, inputs) -> (examples, outputs). It is a Keras model wherever the family can be exported."""

BATCH_PATCHES = 32_768


class Curve(NamedTuple):
    """The loss after each round of gradient descent."""

    train: list[float]
    validation: list[float]


@dataclass(frozen=True)
class Lesson:
    """What a head learns from. Patches are scaled, have no gaps, and end with the newest step."""

    patches: Tensor
    target: Floats
    """The scaled reference, less the straight line."""
    line: Line
    """The frame's straight line through the newest step."""
    times: Floats
    devices: Ints
    unpaired: Tensor
    """Patches of further windows, which have no reference."""
    seed: int
    for_later: bool = True
    """False where the model will be tested amid its training data, so that the level at its end means nothing."""
    curves: dict[str, Curve] = field(default_factory=dict)
    """Filled in by training, by the name of each phase."""

    @property
    def shape(self) -> Shape:
        """The shape of one example."""
        return self.patches.shape[1], self.patches.shape[2]

    @property
    def straight(self) -> Floats:
        """The straight line's scaled estimate for each example."""
        return self.line(self.patches[:, -1].astype(np.float64))

    def nth(self, number: int) -> Self:
        """Return the same lesson with a seed of its own, for one of several models."""
        return replace(self, seed=(self.seed + 7919 * number) % 2**32)

    def rng(self) -> np.random.Generator:
        """Seed Keras, and return a generator for all else that is random."""
        keras.utils.set_random_seed(self.seed)
        return np.random.default_rng(self.seed)


def run(head: Head, patches: Tensor, dtype: type[np.floating[Any]] = np.float64) -> NDArray[Any]:
    """Apply a head to any number of examples."""
    size = BATCH_PATCHES // patches.shape[1]
    return np.concatenate([np.asarray(head(patches[at : at + size]), dtype) for at in range(0, len(patches), size)])
