"""Update a trained model from a short new co-location, changing no more of it than that data supports."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from gateway.core.calibrator import Calibrator
from gateway.core.features import Features
from gateway.core.manifest import Manifest, Provenance
from trainer.baseline import Baseline
from trainer.bundles import read_weights
from trainer.candidates import LEAST_STEPS_FOR_HEAD, count_steps
from trainer.data.colocation import Colocation
from trainer.data.splits import TRAINING_SHARE, Split, forward, forward_folds
from trainer.examples import Examples, gather
from trainer.fitting import Fitted
from trainer.intervals import fit_interval
from trainer.models.published import Published
from trainer.outcome import Outcome
from trainer.packaging import package, provenance
from trainer.prediction import predictions
from trainer.progress import Progress, unseen
from trainer.quantization import convert_alike, quantize
from trainer.recipe import Recipe
from trainer.report.metrics import rmse, scores
from trainer.scoring import hold_up, score
from trainer.screening import paired_rows, screen
from trainer.selection import SHARES
from trainer.updates import UPDATES, Update, fine_tuned
from trainer.validation import Trial, examine

MARGIN = 0.02
"""An update must lower the old bundle's RMSE by this share to replace it."""
CLEAR_GAIN = 0.05
"""An update must lower a preferred one's RMSE by this share. On short folds, a smaller gain is mostly chance."""


def recalibrate(
    previous: Calibrator, folder: Path, colocation: Colocation, recipe: Recipe, progress: Progress = unseen
) -> Outcome:
    """Choose an update on forward folds, score it beside the old bundle on held-back data, then refit on all data."""
    manifest, seed, notes = previous.manifest, recipe.seed, list[str]()
    old = Fitted.restore(manifest, read_weights(folder, manifest.training.get("weights_sha256")))
    count_steps(colocation, paired := paired_rows(colocation), manifest.step)
    paired = paired & screen(colocation, "faults", notes)
    steps, split = count_steps(colocation, paired, manifest.step), forward(colocation.seconds, paired, TRAINING_SHARE)
    examples = gather(colocation, paired, step=manifest.step, window=manifest.window, seed=seed)
    earlier, later = examples[split.train[examples.rows]], examples[split.test[examples.rows]]

    trainable = old.family.adapts and steps >= LEAST_STEPS_FOR_HEAD
    updates = {name: update for name, update in UPDATES.items() if trainable or update is not fine_tuned}
    name, trials = _choose(old, updates, earlier, seed, progress)
    notes.append(f"Of {len(updates)} updates, refitting the {name} did best on later data.")
    progress("Converting to TFLite", 0.8)
    twin, final = (_widened(updates[name](old, part, seed), part) for part in (earlier, examples))
    converted = quantize(final, examples, "float32" if isinstance(old.family, Published) else recipe.quantization)

    errors = [trial.errors([1]) for trial in (*trials, examine([twin], later, seed))]
    tested, done = (
        package(fitted, model, examples.means, kind=manifest.kind, quantity=manifest.quantity, interval=interval)
        for fitted, model, interval in [
            (twin, convert_alike(twin, earlier, converted.quantization), fit_interval(errors[:-1])),
            (final, converted.content, fit_interval(errors)),
        ]
    )
    held_back = hold_up(tested.calibrator, colocation, Split(split.train & paired, split.test))
    before = predictions(previous, colocation.table, split.test)["value"].to_numpy(np.float64)
    found = score(held_back) | {"previous": scores(before, held_back["reference"].to_numpy(np.float64))}
    record = {
        "recalibrated": {"from": manifest.model_id, "update": name},
        "seed": seed,
        "quantization": converted.quantization,
        "baseline": Baseline.fit(colocation, paired).given,
        "notes": [*notes, *converted.notes],
    }
    done = done.noting(record, scores=found, provenance=_provenance(manifest, colocation))
    return Outcome(done, colocation, held_back, final.curves, [*notes, *converted.notes])


def is_better(outcome: Outcome) -> bool:
    """Tell whether a recalibration beat the old bundle on the held-back data."""
    found = outcome.package.manifest.scores
    return found["model"]["rmse"] < (1 - MARGIN) * found["previous"]["rmse"]


def _choose(
    old: Fitted, updates: Mapping[str, Update], examples: Examples, seed: int, progress: Progress
) -> tuple[str, list[Trial]]:
    """Try the updates in order of preference, and move on only for a clear gain."""
    folds = list(forward_folds(examples.times, examples.devices, examples.paired, SHARES))
    best, least = ("", list[Trial]()), np.inf
    for number, (name, update) in enumerate(updates.items()):
        progress(f"Trying a new {name}", 0.8 * number / len(updates))
        trials = [examine([update(old, examples[fold.train], seed)], examples[fold.test], seed) for fold in folds]
        error = float(np.mean([rmse(t.estimates[t.natural, 0], t.reference[t.natural]) for t in trials]))
        if error < (1 - CLEAR_GAIN) * least:
            best, least = (name, trials), error
    return best


def _widened(fitted: Fitted, examples: Examples) -> Fitted:
    """Count the new co-location's conditions as known, so that they are no longer `out_of_range`."""
    windowing = fitted.frame.windowing
    current = Features(windowing).current(examples.means)
    inputs = tuple(
        v.replace(low=float(np.nanmin([v.low, *column])), high=float(np.nanmax([v.high, *column])))
        for v, column in zip(windowing.inputs, current.T, strict=True)
    )
    return replace(fitted, frame=replace(fitted.frame, windowing=windowing.replace(inputs=inputs)))


def _provenance(manifest: Manifest, colocation: Colocation) -> Provenance:
    old, new = manifest.provenance, provenance(colocation)
    return new.replace(
        simulated=old.simulated or new.simulated,
        sources=tuple(dict.fromkeys((*old.sources, *new.sources))),
        devices=tuple(dict.fromkeys((*old.devices, *new.devices))),
        rows=old.rows + new.rows,
        start=min(filter(None, (old.start, new.start))),
        end=max(filter(None, (old.end, new.end))),
    )
