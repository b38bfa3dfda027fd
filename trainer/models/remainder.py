"""A linear filter over history, and the lesson that remains for a network or for trees."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Tensor
from trainer.models.family import Family, Lesson, run
from trainer.models.layers import Fence, contrast_penalty, contrasts
from trainer.models.ridge import Line, ridge_for_later

HISTORY_PENALTY = 0.003


class Remainder(NamedTuple):
    """The head's estimate is `filter(contrasts(patches)) + size * learner(patches.clip(*fence))`."""

    filter: Line
    fence: Tensor
    size: float
    lesson: Lesson


def filter_history(lesson: Lesson, family: Family) -> Remainder:
    """Fit the filter, and scale its residuals to unit size."""
    penalty, fence = contrast_penalty(*lesson.shape, HISTORY_PENALTY), Fence.around(lesson.patches)
    line, residual = Line(np.zeros(len(penalty)), 0), lesson.target
    if family.linear_path:
        line, residual = ridge_for_later(lesson, run(contrasts, lesson.patches), penalty, family.drift)
    size = max(float(residual.std()), 1e-6)
    rest = replace(
        lesson, patches=lesson.patches.clip(*fence), unpaired=lesson.unpaired.clip(*fence), target=residual / size
    )
    return Remainder(line, fence, size * (family.trust if family.is_wary(lesson) else 1), rest)
