"""The CO paper's hyperparameter search with k-fold validation, under a time budget."""

import itertools
import time
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np

from trainer.data.splits import Split, k_folds
from trainer.examples import Examples
from trainer.fitting import fit
from trainer.frame import window_steps
from trainer.models.family import Family
from trainer.progress import Progress, unseen
from trainer.report.metrics import rmse

FOLDS = 10
HOPELESS = 0.06
"""A setting is dropped once it trails the best by this share of the RMSE, divided by the root of the folds so far."""


class Tuned(NamedTuple):
    """The best setting, and how it was found."""

    family: Family
    changes: dict[str, object]
    tried: int
    gain: float
    """By what share its RMSE over the folds is below that of the starting point."""


def tune(
    family: Family,
    examples: Examples,
    seconds: float,
    seed: int = 0,
    *,
    fixed: Collection[str] = (),
    folds: int = FOLDS,
    progress: Progress = unseen,
    clock: Callable[[], float] = time.monotonic,
) -> Tuned:
    """Try the family's grid in random order. Only a setting that was scored on every fold can win.

    Folds are blocks of time, since neighbouring windows are nearly alike.
    """
    started, rng = clock(), np.random.default_rng(seed)
    splits = [split for split in k_folds(examples.times, examples.paired, folds) if split.test.any()]
    splits = [splits[number] for number in rng.permutation(len(splits))]
    best, first, errors, tried = dict[str, object](), 0.0, np.empty(0), 0
    for changes in _grid(family, examples, fixed, rng):
        candidate, found = family.replace(**changes), list[float]()
        for split in splits:
            if (spent := clock() - started) >= seconds:
                return Tuned(family.replace(**best), best, tried, _gain(errors, first))
            progress(f"Tuning: setting {tried + 1}", spent / seconds)
            found.append(_log_error(candidate, examples, split, seed))
            if tried and np.mean(found - errors[: len(found)]) > HOPELESS / np.sqrt(len(found)):
                break
        else:
            if not tried or np.mean(found) < errors.mean():
                best, errors = changes, np.array(found)
            first = first if tried else float(errors.mean())
        tried += 1
    return Tuned(family.replace(**best), best, tried, _gain(errors, first))


def _grid(
    family: Family, examples: Examples, fixed: Collection[str], rng: np.random.Generator
) -> Iterator[dict[str, object]]:
    """Yield no change first, then the other points of the grid whose windows the examples can fill."""
    yield {}
    space = {name: values for name, values in family.search_space.items() if name not in fixed}
    points = list(itertools.product(*space.values()))
    for number in rng.permutation(len(points)):
        changes = {name: v for name, v in zip(space, points[number], strict=True) if v != getattr(family, name)}
        if changes and window_steps(family.replace(**changes), examples.step) <= examples.means.shape[1]:
            yield changes


def _log_error(family: Family, examples: Examples, split: Split, seed: int) -> float:
    model, tested = fit(family, examples[split.train], seed, for_later=False), examples[split.test]
    return float(np.log(max(rmse(model.predict(tested.means), tested.reference), 1e-12)))


def _gain(errors: np.ndarray, first: float) -> float:
    return float(1 - np.exp(errors.mean() - first)) if len(errors) else 0.0
