"""The interface of a model family.

Every model is a robust straight line through the newest reading, plus a *head* that learns what the line leaves over
from the window's patches. A family supplies only the head. Scaling, gaps and extrapolation are the frame's job.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field

from gateway.core.manifest import MAX_WINDOW
from gateway.core.units import PARTICLES
from trainer.backend import keras
from trainer.models import logarithms
from trainer.models.lesson import Head, Lesson, Shape

HISTORY_SECONDS = 16 * 3600
"""History of a day or more invites a model to learn the daily routine of the co-location's site."""
LOOKBACKS = (8, 16, 32, 64, 128)


class Family(BaseModel):
    """A kind of model. The fields are its hyperparameters."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    search_space: ClassVar[Mapping[str, Sequence[object]]] = {}
    """The values that tuning may try for each field."""

    kind: str
    lookback: int | None = Field(default=None, ge=1, le=MAX_WINDOW)
    """Steps of history, the newest included. None picks by the length of a step."""
    patched: bool = True
    """Average history into patches that double in length with age, instead of keeping each step."""
    linear_path: bool = True
    """Without the line a model cannot follow smoke beyond its training range, so this is off only in comparisons."""
    logarithmic: bool | None = None
    """Learn factors instead of differences. None does so for a particle sensor, unless the straight line is off."""
    drift: float = Field(default=7.0, ge=0)
    """How freely the sensor's level may wander during the co-location. Zero takes it to be steady."""
    trust: float = Field(default=0.7, gt=0, le=1)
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
        return type(self).amend is not Family.amend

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

    def varied(self, **changes: object) -> Self:
        """Return this family with other, validated, hyperparameters."""
        return type(self).model_validate(dict(self) | changes)

    def suited_to(self, quantity: str | None) -> Self:
        """Settle what depends on the pollutant."""
        logarithmic = self.linear_path and quantity in PARTICLES if self.logarithmic is None else self.logarithmic
        return self.varied(logarithmic=logarithmic)

    def fit(self, lesson: Lesson) -> Head:
        """Train a head."""
        return logarithms.fit(self.learn, lesson) if self.logarithmic else self.learn(lesson)

    def adapt(self, head: keras.Model, lesson: Lesson) -> None:
        """Train a head further, in place. Here the lesson's target is what the head's estimate now lacks."""
        self.amend(*logarithms.inside(head, lesson) if self.logarithmic else (head, lesson))

    def build(self, shape: Shape) -> keras.Model:
        """Return an untrained head, into which a bundle's weights can be restored."""
        learner = self.lay_out(shape)
        return logarithms.build(learner) if self.logarithmic else learner

    def learn(self, lesson: Lesson) -> Head:
        """Train the family's own learner. It need not know whether its lesson is in logarithms."""
        raise NotImplementedError

    def amend(self, head: keras.Model, lesson: Lesson) -> None:
        """Train the learner further, in place, on what its estimate lacks."""

    def lay_out(self, shape: Shape) -> keras.Model:
        """Return an untrained learner. All that `learn` finds must be in its weights."""
        raise NotImplementedError
