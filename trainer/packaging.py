"""A trained model -> a bundle's files."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from gateway.bundle import MANIFEST_FILE, MODEL_FILE
from gateway.core.arrays import Tensor
from gateway.core.calibrator import Calibrator
from gateway.core.manifest import Interval, Manifest, Provenance, Vector
from gateway.core.rings import Windows
from gateway.interpreter import LiteModel
from trainer.bundles import WEIGHTS_FILE, digest, pack
from trainer.data.colocation import Colocation
from trainer.fitting import Fitted

VECTORS = 4
SIGNED = ("temperature", "dew_point")
"""The quantities that are not concentrations, and so may be negative."""


@dataclass(frozen=True)
class Package:
    """A bundle in memory."""

    manifest: Manifest
    model: bytes
    weights: bytes

    @cached_property
    def calibrator(self) -> Calibrator:
        """The exported file, run as the gateway runs it."""
        return Calibrator(self.manifest, LiteModel(self.model))

    @property
    def files(self) -> dict[str, bytes]:
        """Each file's content by its name."""
        manifest = self.manifest.to_json()
        return {MANIFEST_FILE: manifest, MODEL_FILE: self.model, WEIGHTS_FILE: self.weights}

    def noting(self, training: Mapping[str, Any] | None = None, **fields: Any) -> Self:
        """Add to the trainer's record, and set other fields of the manifest."""
        changes = {"training": {**self.manifest.training, **(training or {})}, **fields}
        return replace(self, manifest=self.manifest.replace(**changes))


def package(
    fitted: Fitted, model: bytes, sample: Tensor, *, kind: str, quantity: str | None, interval: Interval
) -> Package:
    """Describe a converted model. Its test vectors come from `sample`, and span the signal's range."""
    frame, weights = fitted.frame, pack(fitted.weights())
    manifest = Manifest(
        **frame.windowing.given,
        kind=kind,
        model_sha256=digest(model),
        quantity=quantity,
        target=frame.target,
        outputs=fitted.family.outputs,
        non_negative=quantity not in SIGNED,
        interval=interval,
        provenance=Provenance(),
        training={"family": fitted.family.settings, "weights_sha256": digest(weights)},
    )
    bare = Package(manifest, model, weights)
    by_signal = np.argsort(sample[:, -1, 0])[np.linspace(0, len(sample) - 1, VECTORS).astype(int)]
    means = sample[by_signal, -manifest.window :]
    values = bare.calibrator.estimate(Windows(means, np.ones((VECTORS, len(manifest.inputs))))).value
    short = np.where(np.isnan(means), None, means.astype(str).astype(float))  # type: ignore[call-overload]
    return bare.noting(vectors=[Vector(means=m, value=v) for m, v in zip(short.tolist(), values, strict=True)])


def provenance(colocation: Colocation) -> Provenance:
    """Record which data a model learned from."""
    table = colocation.table
    start, end = (f"{table['time'].iloc[row]:%Y-%m-%dT%H:%M:%SZ}" for row in (0, -1))
    return Provenance(
        simulated=colocation.simulated,
        sources=colocation.sources,
        sha256=digest(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes()),
        devices=tuple(map(str, table["device"].cat.categories)),
        rows=len(table),
        start=start,
        end=end,
    )
