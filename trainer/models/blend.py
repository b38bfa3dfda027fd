"""A weighted sum of heads: what `auto` exports, and the CO paper's average of repeated trainings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Self

from pydantic import SerializeAsAny

from trainer.backend import keras
from trainer.models.family import Family, Head, Lesson, Shape


class Blend(Family):
    """Weights that sum to less than one shrink the estimate towards the straight line."""

    kind: Literal["blend"] = "blend"
    members: tuple[SerializeAsAny[Family], ...]
    weights: tuple[float, ...]

    @classmethod
    def of(cls, members: Sequence[Family], weights: Sequence[float]) -> Self:
        """Blend families that see the same patches."""
        shared = members[0].model_dump(include={"lookback", "patched", "linear_path"})
        return cls(members=tuple(members), weights=tuple(weights), **shared)

    @property
    def pretrains(self) -> bool:
        """Whether rows without a reference are of use."""
        return any(member.pretrains for member in self.members)

    def build(self, shape: Shape) -> keras.Model:
        """Lay out every member."""
        return self.join([member.build(shape) for member in self.members], shape)

    def fit(self, lesson: Lesson) -> Head:
        """Train each member from a seed of its own."""
        heads = [member.fit(replace(lesson, seed=lesson.seed + number)) for number, member in enumerate(self.members)]
        return self.join(heads, lesson.shape)

    def join(self, heads: Sequence[Head], shape: Shape) -> Head:
        """Sum the members' heads."""

        def total(patches: keras.KerasTensor) -> keras.KerasTensor:
            return sum(head(patches)[:, :1] * weight for head, weight in zip(heads, self.weights, strict=True))

        if not all(isinstance(head, keras.Model) for head in heads):
            return total
        patches = keras.Input(shape)
        joined: Head = keras.Model(patches, total(patches))
        return joined
