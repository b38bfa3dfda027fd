"""Try models on data that they have not seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Bools, Floats
from gateway.core.features import Conditions, Features
from trainer.data.colocation import Colocation
from trainer.examples import Examples, gather
from trainer.fitting import Fitted
from trainer.frame import window_steps
from trainer.models.family import Family
from trainer.windows import walk

MAX_TESTED = 6000
DEGRADED_TESTED = 1000


class Errors(NamedTuple):
    """One model's misses on one fold."""

    value: Floats
    error: Floats
    """The reference less the value."""
    conditions: Conditions
    natural: Bools


@dataclass(frozen=True)
class Trial:
    """What models that share a frame made of one fold's test examples."""

    estimates: Floats
    """(examples, models)."""
    line: Floats
    """The estimate of the frame's straight line alone."""
    reference: Floats
    conditions: Conditions
    natural: Bools
    """False for the copies whose history or covariates were removed, to learn what that costs."""

    def blended(self, weights: Floats | Sequence[float]) -> Floats:
        """Return the estimate of a weighted sum of the models' heads."""
        return self.line + (self.estimates - self.line[:, None]) @ np.asarray(weights, np.float64)

    def errors(self, weights: Floats | Sequence[float]) -> Errors:
        """Return the misses of that sum."""
        value = self.blended(weights)
        return Errors(value, self.reference - value, self.conditions, self.natural)


def examine(models: Sequence[Fitted], tested: Examples, seed: int) -> Trial:
    """Apply models that share a frame to a sample of the examples, and to degraded copies of some."""
    frame, tested = models[0].frame, tested.thinned(MAX_TESTED)
    both = tested + tested.degraded(min(len(tested), DEGRADED_TESTED), np.random.default_rng(seed))
    current, patches = frame.see(both.means)
    return Trial(
        estimates=np.column_stack([model.finish(current, patches) for model in models]),
        line=frame.unscaled(frame.line(current)),
        reference=both.reference,
        conditions=Features(frame.windowing).conditions(both.windows(frame.windowing.window)),
        natural=np.arange(len(both)) < len(tested),
    )


def examples_for(
    family: Family, colocation: Colocation, usable: Bools, seed: int, step: float | None = None
) -> Examples:
    """Gather what a family learns from."""
    step = step or colocation.step
    return gather(
        colocation, usable, step=step, window=window_steps(family, step), seed=seed, unpaired=family.pretrains
    )


def apply(model: Fitted, colocation: Colocation, wanted: Bools) -> Floats:
    """Return a value, not floored at zero, for each wanted row; NaN where it has no signal."""
    table, windowing = colocation.table, model.frame.windowing
    values, rows = np.full(len(table), np.nan), wanted & table[windowing.names[0]].notna().to_numpy()
    for found, windows in walk(table, windowing.names, rows, step=windowing.step, window=windowing.window):
        values[found] = model.predict(windows.means)
    return values[wanted]
