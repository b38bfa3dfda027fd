"""Sens-BERT encoders that were trained without a reference, and the folders that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from gateway.bundle import read_versioned
from gateway.core.errors import UserError
from gateway.core.manifest import Provenance
from gateway.core.records import Record
from trainer.backend import keras
from trainer.bundles import ENCODER_FILE, ENCODER_VERSION, WEIGHTS_FILE, digest, pack, read_weights, write_bundle
from trainer.data.colocation import Colocation
from trainer.examples import gather
from trainer.frame import measure_frame, window_steps
from trainer.models.encoder import Sizes, autoencoder, fill_in_spans
from trainer.models.layers import Fence
from trainer.models.sens_bert import SensBert
from trainer.packaging import provenance
from trainer.screening import faulty

LEAST_READINGS = 200


class Description(Record):
    """`encoder.json`."""

    format_version: int = ENCODER_VERSION
    inputs: tuple[str, ...]
    step: float
    lookback: int
    patched: bool
    sizes: Sizes
    weights_sha256: str
    provenance: Provenance
    losses: tuple[float, ...]
    """On held-back spans, after each round of training."""


@dataclass(frozen=True)
class Encoder:
    """An encoder with its decoder. It sees standardised inputs, and so carries over to another sensor make."""

    description: Description
    weights: Sequence[Any]

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read what `save` wrote."""
        path = folder / ENCODER_FILE
        if not path.is_file():
            raise UserError(f"{folder} holds no {ENCODER_FILE}; name a folder that `trainer pretrain` wrote")
        description = read_versioned(path, Description, ENCODER_VERSION, cure="run `trainer pretrain` again")
        return cls(description, read_weights(folder, description.weights_sha256))

    def save(self, folder: Path) -> None:
        """Write the description and the weights."""
        write_bundle(folder, {ENCODER_FILE: self.description.to_json(), WEIGHTS_FILE: pack(self.weights)})

    def fitting(self, family: SensBert, inputs: Sequence[str] | None = None) -> SensBert:
        """Return the family that fine-tunes from this encoder. Covariates are matched by name, and then by order."""
        own = self.description
        inputs = inputs or own.inputs
        if len(inputs) != len(own.inputs):
            raise UserError(
                f"the encoder has the inputs {', '.join(own.inputs)}, and this data has {', '.join(inputs)}; "
                f"choose {len(own.inputs)} with --input, or pretrain on these"
            )
        spare = (name for name in own.inputs[1:] if name not in inputs[1:])
        order = [0, *(own.inputs.index(name if name in own.inputs[1:] else next(spare)) for name in inputs[1:])]
        projection, *inner, prediction, bias = self.weights
        weights = (projection[order], *inner, prediction[:, order], bias[order])
        return family.replace(encoder=weights, lookback=own.lookback, patched=own.patched, sizes=own.sizes)


def pretrain(colocation: Colocation, family: SensBert, seed: int = 0, step: float | None = None) -> Encoder:
    """Train an encoder on the sensor's readings. A reference among them is not used."""
    step = step or colocation.step
    blind = colocation.table.assign(reference=np.nan)
    colocation = replace(colocation, table=blind)
    usable = ~faulty(colocation) & blind[colocation.inputs[0]].notna().to_numpy()
    if (count := int(usable.sum())) < LEAST_READINGS:
        raise UserError(f"only {count} readings have {colocation.inputs[0]}; an encoder needs {LEAST_READINGS} or more")

    examples = gather(colocation, usable, step=step, window=window_steps(family, step), seed=seed, unpaired=True)
    _, patches = measure_frame(family, examples).see(examples.means)
    keras.utils.set_random_seed(seed)
    model = autoencoder((patches.shape[1], patches.shape[2]), family.sizes)
    schedule = family.schedule._replace(rounds=family.pretraining_rounds)
    curve = fill_in_spans(model, patches.clip(*Fence.around(patches)), examples.times, schedule, seed)
    description = Description(
        inputs=colocation.inputs,
        step=step,
        lookback=sum(family.spans(step)),
        patched=family.patched,
        sizes=family.sizes,
        weights_sha256=digest(pack(model.get_weights())),
        provenance=provenance(colocation),
        losses=tuple(curve.validation),
    )
    return Encoder(description, model.get_weights())
