"""A recipe -> the families to train, given how much data there is."""

from collections.abc import Mapping

import numpy as np

from gateway.core.arrays import Bools
from gateway.core.errors import InvalidError, UserError
from trainer.data.colocation import Colocation
from trainer.models.catalog import CANDIDATES, FAMILIES
from trainer.models.family import Family
from trainer.models.sens_bert import PRESETS, SensBert
from trainer.pretraining import Encoder
from trainer.recipe import Recipe

LEAST_STEPS = 24
"""Steps with both a signal and a reference, below which even a straight line cannot be fitted and then tested."""
LEAST_STEPS_FOR_HEAD = 100


def family_of(recipe: Recipe) -> Family:
    """Return the one family that a recipe names, with its settings."""
    family = PRESETS[recipe.preset] if recipe.preset else FAMILIES[recipe.kind]
    known = sorted(family.settings.keys() - {"kind"})
    if unknown := sorted(set(recipe.settings) - set(known)):
        raise UserError(f"--set {unknown[0]}: {recipe.kind} has no such setting; it has {', '.join(known)}")
    window = {"lookback": recipe.window} if recipe.window and family.lookback != 1 else {}
    try:
        return family.replace(**window | dict(recipe.settings))
    except InvalidError as error:
        raise UserError(f"--set {error}") from None


def count_steps(colocation: Colocation, paired: Bools, step: float) -> int:
    """Count the steps that have a signal and a reference, and refuse data from which nothing can be learned."""
    steps, signal = len(np.unique(colocation.seconds[paired] // step)), colocation.inputs[0]
    if steps < (least := max(LEAST_STEPS, 4 * len(colocation.inputs))):
        raise UserError(
            f"only {steps} steps of {step:g} s have both {signal} and a reference, and a calibration needs {least}; "
            "co-locate for longer or, for a Plantower sensor, export a published formula such as --model epa-smoke"
        )
    for name in (signal, "reference"):
        if np.ptp(values := colocation.table[name].to_numpy()[paired]) == 0:
            raise UserError(f"{name} is {values[0]:g} throughout; check that it is the right column, and that it works")
    return steps


def candidates_for(recipe: Recipe, colocation: Colocation, steps: int, notes: list[str]) -> Mapping[str, Family]:
    """Return the families by name: several for `auto`, otherwise one."""
    if steps < LEAST_STEPS_FOR_HEAD and recipe.kind != "linear":
        shortage = f"{steps} steps have a reference, and anything but a straight line needs {LEAST_STEPS_FOR_HEAD}"
        if recipe.kind != "auto":
            raise UserError(f"only {shortage}; use --model linear, or co-locate for longer")
        notes.append(f"Chose linear: only {shortage}.")
        return {"linear": FAMILIES["linear"]}
    if recipe.kind == "auto":
        return {name: family.replace(lookback=recipe.window) for name, family in CANDIDATES.items()}

    family = family_of(recipe)
    if recipe.encoder and isinstance(family, SensBert):
        encoder = Encoder.load(recipe.encoder)
        family, own = encoder.fitting(family, colocation.inputs), encoder.description
        origin = "simulated readings" if own.provenance.simulated else "readings"
        notes.append(f"Fine-tuned from an encoder of {own.provenance.rows:,} {origin} of {', '.join(own.inputs)}.")
        if own.step != (recipe.step or colocation.step):
            notes.append(
                f"The encoder learned steps of {own.step:g} s. It suits this data better with the same --step."
            )
    return {recipe.kind: family}
