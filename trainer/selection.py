"""Try families on forward folds and, where there are several as in `auto`, blend them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean

import numpy as np
from scipy.optimize import minimize

from gateway.core.arrays import Floats
from trainer.data.splits import forward_folds
from trainer.examples import Examples
from trainer.fitting import fit_each
from trainer.models.blend import Blend
from trainer.models.catalog import FAMILIES
from trainer.models.family import Family
from trainer.progress import Progress, unseen
from trainer.report.metrics import rmse
from trainer.validation import Errors, Trial, examine

SHARES = (0.5, 0.75)
"""Where the folds are cut when they serve only to size the interval."""
SHARES_TO_CHOOSE = (0.4, 0.55, 0.7, 0.85)
CAUTION = 16.0
"""The cost of leaving equal weights, by the squared distance."""
STEEPNESS = 8
"""The cost of the folds' RMSE is this power of it, so that a few percent count for little, and a clear loss decides."""
LEAST_WEIGHT = 0.05


@dataclass(frozen=True)
class Choice:
    """A family, its errors on the folds, and why it was chosen."""

    family: Family
    errors: Sequence[Errors]
    evidence: dict[str, dict[str, float]] = field(default_factory=dict)
    """Each candidate's `weight`, and its `error` on the folds as a share of the straight line's."""
    reasons: Sequence[str] = ()


def choose(candidates: Mapping[str, Family], examples: Examples, seed: int, progress: Progress = unseen) -> Choice:
    """Cross-validate families that see the same patches, and blend them."""
    families, trials, unseen_devices = list(candidates.values()), [], False
    shares = SHARES_TO_CHOOSE if len(families) > 1 else SHARES
    for number, fold in enumerate(forward_folds(examples.times, examples.devices, examples.paired, shares)):
        progress(f"Validating on later data, fold {number + 1} of {len(shares)}", number / len(shares))
        trials.append(examine(fit_each(families, examples[fold.train], seed), examples[fold.test], seed))
        unseen_devices |= not np.isin(examples.devices[fold.test], examples.devices[fold.train]).any()
    if len(families) == 1:
        return Choice(families[0], [trial.errors([1]) for trial in trials])

    weights = weigh(trials)
    line = _error(trials, 0 * weights)
    *alone, together = (_error(trials, w) / line for w in (*np.eye(len(weights)), weights))
    evidence = {
        name: {"weight": float(weight), "error": round(error, 3)}
        for name, weight, error in zip(candidates, weights, alone, strict=True)
    }
    kept = np.flatnonzero(weights)
    family = Blend.of([families[at] for at in kept], weights[kept].tolist()) if len(kept) else FAMILIES["linear"]
    folds = f"{len(trials)} folds of later data{' from unseen devices' if unseen_devices else ''}"
    reasons = [
        f"Chose {'a blend' if len(kept) else 'linear'}, with {together:.2f} times a straight line's error on {folds}:",
        *(f"  {row['weight']:4.0%} {name} ({row['error']:.2f} alone)" for name, row in evidence.items()),
        *([f"  {rest:4.0%} straight line"] if (rest := 1 - weights.sum()) > 0.025 else []),
    ]
    return Choice(family, [trial.errors(weights) for trial in trials], evidence, reasons)


def weigh(trials: Sequence[Trial]) -> Floats:
    """Stack the candidates, leaving the straight line whatever their weights lack of one.

    A few folds are weak evidence, so the weights are drawn towards equal ones. Folds also train on less data than the
    final model, which favours the straight line, so its weight is drawn towards zero.
    """
    count = trials[0].estimates.shape[1]
    equal = np.full(count, 1 / count)
    simplest = min([equal, 0 * equal, *np.eye(count)], key=lambda weights: _error(trials, weights))
    to_beat = _error(trials, simplest)

    def cost(weights: Floats) -> float:
        strayed = np.sum((weights - equal) ** 2) + (1 - weights.sum()) ** 2
        return float((_error(trials, weights) / to_beat) ** STEEPNESS + CAUTION * strayed)

    at_most_one = {"type": "ineq", "fun": lambda weights: 1 - weights.sum()}
    weights = minimize(cost, simplest, bounds=[(0, 1)] * count, constraints=at_most_one).x
    kept = np.where(weights < LEAST_WEIGHT, 0, weights)
    shared: Floats = kept * weights.sum() / max(kept.sum(), LEAST_WEIGHT)
    return shared.round(3)


def _error(trials: Sequence[Trial], weights: Floats) -> float:
    errors = (rmse(trial.blended(weights)[trial.natural], trial.reference[trial.natural]) for trial in trials)
    return geometric_mean(max(error, 1e-12) for error in errors)
