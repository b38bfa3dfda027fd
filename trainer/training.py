"""From a co-location to a bundle: choose on forward folds, score on held-back data, then refit on everything."""

from trainer.conversion import convert
from trainer.data.colocation import Colocation
from trainer.data.splits import Split, forward, forward_folds
from trainer.fitting import fit
from trainer.intervals import fit_interval
from trainer.models.catalog import FAMILIES
from trainer.outcome import Outcome
from trainer.packaging import package, provenance
from trainer.progress import Progress, unseen
from trainer.recipe import Recipe
from trainer.scoring import hold_up, score
from trainer.screening import faulty
from trainer.validation import cross_validate, examine, examples_for

TRAINING_SHARE = 0.8


def train(colocation: Colocation, recipe: Recipe, progress: Progress = unseen) -> Outcome:
    """Train, score and convert a model."""
    family, seed = FAMILIES["kernel" if recipe.kind == "auto" else recipe.kind].varied(**recipe.settings), recipe.seed
    usable = ~faulty(colocation)
    paired = usable & colocation.table[[colocation.inputs[0], "reference"]].notna().all(axis=1).to_numpy()
    split = forward(colocation.seconds, paired, TRAINING_SHARE)
    examples = examples_for(family, colocation, usable, seed)
    earlier, later = examples[split.train[examples.rows]], examples[split.test[examples.rows]]
    trials = cross_validate(
        [family], earlier, forward_folds(earlier.times, earlier.devices, earlier.paired, [0.6]), seed
    )
    twin, final = fit(family, earlier, seed), fit(family, examples, seed)
    packages = []
    for fitted in twin, final:
        interval = fit_interval(trials, [trial.estimates[:, 0] for trial in trials])
        model = convert(fitted.network())
        packages.append(
            package(fitted, model, examples.means, kind=recipe.kind, quantity=colocation.quantity, interval=interval)
        )
        trials.append(examine([twin], later, seed))
    held_back = hold_up(packages[0].calibrator, colocation, Split(split.train & paired, split.test))
    done = packages[1].noting(scores=score(held_back), provenance=provenance(colocation))
    return Outcome(done, colocation, held_back, final.curves)
