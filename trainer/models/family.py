"""The interface of a model family.

Every model is a robust straight line through the newest reading, plus a *head* that learns what the line leaves over
from the window's patches. A family supplies only the head. Scaling, gaps and extrapolation are the frame's job.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from voluptuous import Range

from gateway.core.arrays import Floats, Ints, Tensor, parts
from gateway.core.manifest import NonNegative
from gateway.core.records import Record
from trainer.backend import keras
from trainer.models.ranges import Lookback

Shape = tuple[int, int]
"""Patches by inputs."""
Head = Callable[[Tensor], Any]
"""(examples, patches, inputs) -> (examples, outputs). It is a Keras model wherever the family can be exported."""

BATCH_PATCHES = 32_768
HISTORY_SECONDS = 16 * 3600
"""History of a day or more invites a model to learn the daily routine of the co-location's site."""
LOOKBACKS = (8, 16, 32, 64, 128)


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
    line: Floats
    """The straight line's scaled estimate."""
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

    def nth(self, number: int) -> Self:
        """Return the same lesson with a seed of its own, for one of several models."""
        return replace(self, seed=(self.seed + 7919 * number) % 2**32)

    def rng(self) -> np.random.Generator:
        """Seed Keras, and return a generator for all else that is random."""
        keras.utils.set_random_seed(self.seed)
        return np.random.default_rng(self.seed)


class Family(Record):
    """A kind of model. The fields are its hyperparameters."""

    refuses_unknown_keys = True

    search_space: ClassVar[Mapping[str, Sequence[object]]] = {}
    """The values that tuning may try for each field."""

    kind: str
    lookback: Lookback = None
    """Steps of history, the newest included. None picks by the length of a step."""
    patched: bool = True
    """Average history into patches that double in length with age, instead of keeping each step."""
    linear_path: bool = True
    """Without the line a model cannot follow smoke beyond its training range, so this is off only in comparisons."""
    drift: NonNegative = 7.0
    """How freely the sensor's level may wander during the co-location. Zero takes it to be steady."""
    trust: Annotated[float, Range(0, 1, min_included=False)] = 0.7
    """The share of a network's or of trees' correction that is applied, since later data bears out only part of it."""

    def is_wary(self, lesson: Lesson) -> bool:
        """Tell whether the head is a correction for later data. In the papers' comparisons it is not held back."""
        return lesson.for_later and self.linear_path

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the head's columns."""
        return ("value",)

    @property
    def adapts(self) -> bool:
        """Whether the head has weights that `adapt` trains."""
        return type(self).adapt is not Family.adapt

    @property
    def pretrains(self) -> bool:
        """Whether rows without a reference are of use."""
        return False

    def spans(self, step: float) -> tuple[int, ...]:
        """Return the length of each patch in steps, oldest first."""
        lookback = self.lookback or max((n for n in LOOKBACKS if n * step <= HISTORY_SECONDS), default=LOOKBACKS[0])
        spans = [1]
        while (covered := sum(spans)) < lookback:
            spans.append(min(covered, lookback - covered) if self.patched else 1)
        return tuple(reversed(spans))

    @property
    def settings(self) -> dict[str, Any]:
        """The kind and the hyperparameters, as a bundle records them. An encoder is among its weights instead."""
        return asdict(self, dict_factory=lambda pairs: {name: value for name, value in pairs if name != "encoder"})

    def fit(self, lesson: Lesson) -> Head:
        """Train a head."""
        raise NotImplementedError

    def adapt(self, head: keras.Model, lesson: Lesson) -> None:
        """Train a head further, in place. Here the lesson's target is what the head's estimate now lacks."""

    def build(self, shape: Shape) -> keras.Model:
        """Lay out an untrained head. All that `fit` learns must be in its weights, so that a bundle can restore it."""
        raise NotImplementedError


def run(head: Head, patches: Tensor, dtype: type[np.floating[Any]] = np.float64) -> NDArray[Any]:
    """Apply a head to any number of examples."""
    size = BATCH_PATCHES // patches.shape[1]
    return np.concatenate([np.asarray(head(patches[part]), dtype) for part in parts(len(patches), size)])
