"""The ways in which a new co-location can change a trained model. Each returns a new model."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from gateway.core.arrays import Floats
from trainer.examples import Examples
from trainer.fitting import Fitted, prepare
from trainer.models.family import run
from trainer.models.ridge import Line, ridge

GAINS = (0.1, 10.0)
COVARIATE_PENALTY = 0.05

Update = Callable[[Fitted, Examples, int], Fitted]
"""Takes the old model, the new examples and a seed."""


def shifted(old: Fitted, examples: Examples, _seed: int) -> Fitted:
    """Refit the offset."""
    current, estimate, reference = _seen(old, examples)
    return _corrected(old, 1, ridge(0 * current, reference - estimate, 1))


def rescaled(old: Fitted, examples: Examples, seed: int) -> Fitted:
    """Refit the gain and the offset."""
    return tilted(old, examples, seed, penalty=1e9)


def tilted(old: Fitted, examples: Examples, _seed: int, penalty: float = COVARIATE_PENALTY) -> Fitted:
    """Refit the gain, which stays positive so that smoke still reads high, and add a term for each covariate."""
    current, estimate, reference = _seen(old, examples)
    covariates = current * (np.arange(current.shape[1]) > 0)
    penalties = np.append(1e-6, np.full(current.shape[1], penalty))
    gain = float(
        np.clip(1 + ridge(np.column_stack([estimate, covariates]), reference - estimate, penalties).weights[0], *GAINS)
    )
    return _corrected(old, gain, ridge(covariates, reference - gain * estimate, penalty))


def fine_tuned(old: Fitted, examples: Examples, seed: int) -> Fitted:
    """Refit the gain and the offset, then train the head on what remains."""
    start = rescaled(old, examples, seed).copy()
    lesson = prepare(start.frame, examples, seed)
    error = lesson.target / start.gain - run(start.head, lesson.patches)[:, 0]
    start.family.adapt(start.head, replace(lesson, target=error))
    return replace(start, curves=lesson.curves)


UPDATES: Mapping[str, Update] = {
    "gain and offset": rescaled,
    "offset": shifted,
    "gain, offset and covariates": tilted,
    "gain, offset and trained weights": fine_tuned,
}
"""In order of preference. Ageing changes the gain, so that comes first."""


def _seen(old: Fitted, examples: Examples) -> tuple[Floats, Floats, Floats]:
    """Return the newest step, the old estimate and the reference, all scaled."""
    current, patches = old.frame.see(examples.means)
    return current, old.frame.scaled(old.finish(current, patches)), old.frame.scaled(examples.reference)


def _corrected(old: Fitted, gain: float, extra: Line) -> Fitted:
    line = Line(gain * old.frame.line.weights + extra.weights, gain * old.frame.line.bias + extra.bias)
    return replace(old, frame=replace(old.frame, line=line), gain=gain * old.gain)
