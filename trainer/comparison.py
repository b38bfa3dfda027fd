"""Score models by input sets by splits, as the papers' tables do."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Bools, Floats
from gateway.core.errors import UserError
from trainer.backend import keras
from trainer.baseline import Baseline
from trainer.candidates import candidates_for, count_steps, family_of
from trainer.data.colocation import Colocation
from trainer.data.splits import Split, forward, shuffled
from trainer.fitting import fit
from trainer.models.blend import Blend
from trainer.packaging import SIGNED
from trainer.progress import Progress, unseen
from trainer.recipe import Recipe
from trainer.report.metrics import scores
from trainer.screening import faulty, inside_fences, paired_rows
from trainer.selection import choose
from trainer.tuning import tune
from trainer.validation import apply, examples_for

REGRESSION = "regression"
"""Ordinary least squares. It is no family, as it lacks the robust loss and the frame that all families have."""
WEATHER = ("temperature", "humidity")


class Division(NamedTuple):
    """A way to split: the share of the paired rows that trains, and whether they are the earliest or random ones."""

    share: float
    shuffle: bool = False

    def __str__(self) -> str:
        return f"{'shuffled' if self.shuffle else 'forward'} {100 * self.share:g}/{100 - 100 * self.share:g}"

    def split(self, colocation: Colocation, outliers: str, seed: int) -> Split:
        """Divide the rows, and drop from both parts those that the training part marks as outliers."""
        paired = paired_rows(colocation)
        train, test = (
            shuffled(paired, self.share, seed) if self.shuffle else forward(colocation.seconds, paired, self.share)
        )
        if outliers != "keep":
            usable = inside_fences(colocation, train) if outliers == "iqr" else ~faulty(colocation, train)
            train, test = train & usable, test & usable
        if not (train.any() and test.any()):
            raise UserError(f"the split {self} leaves no rows on one side; choose a share nearer to half")
        return Split(train, test)


@dataclass(frozen=True)
class Result:
    """One model on one input set and one split."""

    model: str
    inputs: tuple[str, ...]
    division: Division
    seed: int
    trained: int
    tested: int
    """How many rows with a reference each part had."""
    scores: dict[str, float]
    cpu_seconds: float


def scenarios(inputs: Sequence[str]) -> list[tuple[str, ...]]:
    """Return those of the CO paper's input sets that differ: the signal, then with the weather, then with all."""
    signal, *others = inputs
    return list(dict.fromkeys([(signal,), (signal, *(name for name in others if name in WEATHER)), tuple(inputs)]))


def compare(
    colocation: Colocation,
    models: Mapping[str, Recipe],
    input_sets: Sequence[Sequence[str]],
    divisions: Sequence[Division],
    *,
    outliers: str = "faults",
    seeds: Sequence[int] = (0,),
    progress: Progress = unseen,
) -> Iterator[Result]:
    """Yield every combination's result. Within one split and seed, all are tested on the same rows."""
    for name, recipe in models.items():
        _check_settings(name, recipe)
    views = {view.inputs: view for view in (narrowed(colocation, inputs) for inputs in input_sets)}.values()
    paired = paired_rows(colocation)
    count_steps(colocation, paired, colocation.step)
    splits = {(way, seed): way.split(colocation, outliers, seed) for way, seed in product(divisions, seeds)}
    cells = list(product(splits, views, models))
    for number, ((division, seed), view, name) in enumerate(cells):
        progress(f"{number + 1} of {len(cells)}: {division}", number / len(cells))
        split, started = splits[division, seed], time.process_time()
        try:
            found = examined(replace(models[name], seed=seed), view, split, for_later=not division.shuffle)
        except UserError as error:
            raise UserError(f"{name} on the split {division}: {error}") from None
        trained, tested = (int(np.count_nonzero(part & paired)) for part in split)
        yield Result(name, view.inputs, division, seed, trained, tested, found, time.process_time() - started)


def narrowed(colocation: Colocation, inputs: Sequence[str]) -> Colocation:
    """Keep some of the inputs. The signal is always one of them, so that every set has the same rows."""
    if unknown := [name for name in inputs if name not in colocation.inputs]:
        raise UserError(f"--input-set names {unknown[0]!r}, and the data has the inputs {', '.join(colocation.inputs)}")
    return replace(colocation, inputs=tuple(dict.fromkeys([colocation.inputs[0], *inputs])))


def examined(recipe: Recipe, colocation: Colocation, split: Split, *, for_later: bool = True) -> dict[str, float]:
    """Train on one part, and score on the other. `for_later` must be false where the two are shuffled."""
    values = _estimates(recipe, _blinded(colocation, split.train), split, for_later=for_later)
    if colocation.quantity not in SIGNED:
        values = np.maximum(values, 0)
    return scores(values, colocation.table["reference"].to_numpy(np.float64)[split.test])


def _check_settings(name: str, recipe: Recipe) -> None:
    """Refuse a wrong hyperparameter before any time is spent on the other models."""
    try:
        if recipe.settings:
            family_of(recipe)
    except UserError as error:
        raise UserError(str(error).replace("--set", f"--model {name!r}:", 1)) from None


def _blinded(colocation: Colocation, train: Bools) -> Colocation:
    """Remove the reference from every row that does not train, so that no model can see a test target."""
    return replace(colocation, table=colocation.table.assign(reference=colocation.table["reference"].where(train)))


def _estimates(recipe: Recipe, colocation: Colocation, split: Split, *, for_later: bool) -> Floats:
    if recipe.kind == REGRESSION:
        return Baseline.fit(colocation, split.train).apply(colocation.table[split.test])
    keras.backend.clear_session()  # or memory grows with every model
    step, seed = recipe.step or colocation.step, recipe.seed
    candidates = candidates_for(recipe, colocation, count_steps(colocation, paired_rows(colocation), step), [])
    family, *others = candidates.values()
    examples = examples_for(Blend.equal([family, *others]) if others else family, colocation, split.train, seed, step)
    if others:
        family = choose(candidates, examples, seed).family
    elif recipe.tune_seconds and family.search_space:
        family = tune(family, examples, recipe.tune_seconds, seed, fixed=recipe.settings).family
    if recipe.repeats > 1:
        family = Blend.equal([family] * recipe.repeats)
    return apply(fit(family, examples, seed, for_later=for_later), colocation, split.test)
