"""A weighted sum of heads: what `auto` exports, and the CO paper's average of repeated trainings."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from trainer.backend import keras
from trainer.models.family import Family, Head, Lesson, Shape


class Blend(Family):
    """Weights that sum to less than one shrink the estimate towards the straight line."""

    kind: Literal["blend"] = "blend"
    members: tuple[Family, ...]
    weights: tuple[float, ...]

    @classmethod
    def of(cls, members: Sequence[Family], weights: Sequence[float]) -> Self:
        """Blend families that see the same patches."""
        shared = {name: getattr(members[0], name) for name in ("lookback", "patched", "linear_path")}
        return cls(members=tuple(members), weights=tuple(weights), **shared)

    @classmethod
    def equal(cls, members: Sequence[Family]) -> Self:
        """Average them."""
        return cls.of(members, [1 / len(members)] * len(members))

    @property
    def outputs(self) -> tuple[str, ...]:
        """The columns that every member has."""
        return min((member.outputs for member in self.members), key=len)

    @property
    def pretrains(self) -> bool:
        """Whether rows without a reference are of use."""
        return any(member.pretrains for member in self.members)

    def build(self, shape: Shape) -> keras.Model:
        """Lay out every member."""
        return self._join([member.build(shape) for member in self.members], shape)

    def fit(self, lesson: Lesson) -> Head:
        """Train each member from a seed of its own."""
        return self._join([member.fit(lesson.nth(n)) for n, member in enumerate(self.members)], lesson.shape)

    def adapt(self, head: keras.Model, lesson: Lesson) -> None:
        """Let each member make up for its share of the error."""
        for number, member in enumerate(self.members):
            member.adapt(head.get_layer(f"member{number}"), lesson.nth(number))

    def _join(self, heads: Sequence[Head], shape: Shape) -> Head:
        def total(patches: Any) -> Any:
            parts = [head(patches)[:, : len(self.outputs)] * w for head, w in zip(heads, self.weights, strict=True)]
            return sum(parts[1:], parts[0])

        for number, head in enumerate(heads):
            if not isinstance(head, keras.Model):
                return total
            head.name = f"member{number}"
        patches = keras.Input(shape)
        joined: Head = keras.Model(patches, total(patches))
        return joined
