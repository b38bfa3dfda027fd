"""From a co-location to a bundle: choose on forward folds, score on held-back data, then refit on everything."""

from collections.abc import Sequence

import numpy as np

from gateway.core.readings import DAY
from trainer.baseline import Baseline
from trainer.candidates import candidates_for, count_steps
from trainer.data.colocation import Colocation
from trainer.data.splits import TRAINING_SHARE, Split, forward
from trainer.examples import Examples
from trainer.fitting import Fitted, fit
from trainer.intervals import fit_interval
from trainer.models.blend import Blend
from trainer.models.family import Family
from trainer.models.gbr import Distilled
from trainer.outcome import Outcome
from trainer.packaging import Package, package, provenance
from trainer.progress import Progress, between, unseen
from trainer.quantization import convert_alike, quantize
from trainer.recipe import Recipe
from trainer.report.metrics import scores
from trainer.scoring import hold_up, score
from trainer.screening import paired_rows, screen
from trainer.selection import choose
from trainer.tuning import FOLDS, tune
from trainer.validation import Errors, apply, examine, examples_for

SHORT_DAYS = 3


def train(colocation: Colocation, recipe: Recipe, progress: Progress = unseen) -> Outcome:
    """Train, score and convert a model.

    The last fifth of the data is held back from a twin of the model, and from every choice, and gives the scores.
    """
    seed, step, notes = recipe.seed, recipe.step or colocation.step, list[str]()
    progress("Windowing", 0)
    count_steps(colocation, paired := paired_rows(colocation), step)
    usable = screen(colocation, recipe.outliers, notes)
    paired = usable & paired
    candidates = candidates_for(recipe, colocation, count_steps(colocation, paired, step), notes)
    split = forward(colocation.seconds, paired, TRAINING_SHARE)
    examples = examples_for(Blend.equal(list(candidates.values())), colocation, usable, seed, step)
    earlier, later = examples[split.train[examples.rows]], examples[split.test[examples.rows]]
    if (days := np.ptp(examples.times[examples.paired]) / DAY) < SHORT_DAYS:
        notes.append(f"Warning: {days:.1f} days hold few kinds of weather. Expect larger errors than those below.")

    if recipe.tune_seconds:
        candidates = {recipe.kind: _tuned(candidates[recipe.kind], earlier, recipe, notes, between(progress, 0, 0.1))}
    choice = choose(candidates, earlier, seed, between(progress, 0.1, 0.55))
    notes += choice.reasons
    family = Blend.equal([choice.family] * recipe.repeats) if recipe.repeats > 1 else choice.family
    progress("Training without the held-back data", 0.55)
    twin = fit(family, earlier, seed)
    progress("Training on all the data", 0.7)
    final = fit(family, examples, seed)

    progress("Converting to TFLite", 0.85)
    converted = quantize(final, examples, recipe.quantization)
    notes += converted.notes

    def packed(fitted: Fitted, model: bytes, errors: Sequence[Errors]) -> Package:
        interval = fit_interval(errors)
        return package(fitted, model, examples.means, kind=recipe.kind, quantity=colocation.quantity, interval=interval)

    progress("Scoring the exported file", 0.95)
    tested = packed(twin, convert_alike(twin, earlier, converted.quantization), choice.errors)
    held_back = hold_up(tested.calibrator, colocation, Split(split.train & paired, split.test))
    found = score(held_back)
    if isinstance(choice.family, Distilled):
        taught = apply(fit(choice.family.teacher, earlier, seed), colocation, split.test)
        found["teacher"] = scores(tested.calibrator.finish(taught), held_back["reference"].to_numpy(np.float64))

    record = {
        "seed": seed,
        "outliers": recipe.outliers,
        "candidates": choice.evidence,
        "quantization": converted.quantization,
        "baseline": Baseline.fit(colocation, paired).given,
        "notes": notes,
    }
    done = packed(final, converted.content, [*choice.errors, examine([twin], later, seed).errors([1])])
    done = done.noting(record, scores=found, provenance=provenance(colocation))
    return Outcome(done, colocation, held_back, final.curves, notes)


def _tuned(family: Family, examples: Examples, recipe: Recipe, notes: list[str], progress: Progress) -> Family:
    fixed = {*recipe.settings, *(["lookback"] if recipe.window else [])}
    tuned = tune(family, examples, recipe.tune_seconds, recipe.seed, fixed=fixed, progress=progress)
    changes = " ".join(f"{name}={value}" for name, value in tuned.changes.items())
    if tuned.tried < 2:
        notes.append(f"Tuning had no time to compare settings on {FOLDS} folds; give --tune more seconds.")
    else:
        result = f"{changes} lowered the RMSE by {tuned.gain:.1%}" if changes else "none beat the starting point"
        notes.append(f"Tuning tried {tuned.tried} settings on {FOLDS} folds: {result}.")
    return tuned.family
