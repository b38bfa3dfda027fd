"""Windows -> calibrated values, with their intervals and flags."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gateway.core.arrays import Floats, Ints, Tensor, parts
from gateway.core.features import Features
from gateway.core.intervals import bounds
from gateway.core.manifest import Manifest
from gateway.core.quality import Quality
from gateway.core.rings import Rings, Windows
from gateway.core.state import State

Model = Callable[[Tensor], Tensor]
"""(windows, 2, steps, inputs) -> (windows, outputs)."""

RANGE_MARGIN = 0.1
"""An input may pass its training range by this share of the range before it is `out_of_range`."""
WINDOWS_AT_ONCE = 64


@dataclass(frozen=True, slots=True)
class Estimates:
    """One row per window."""

    value: Floats
    lower: Floats
    upper: Floats
    flags: Ints
    outputs: Tensor
    """All of the model's columns, as the manifest names them."""

    def __getitem__(self, rows: Ints) -> "Estimates":
        return Estimates(self.value[rows], self.lower[rows], self.upper[rows], self.flags[rows], self.outputs[rows])


class Calibrator:
    """A model together with the manifest that says how to use it."""

    def __init__(self, manifest: Manifest, model: Model) -> None:
        self.manifest = manifest
        self._model = model
        self._features = Features(manifest)
        self._decimals = max(4, 4 - math.floor(math.log10(manifest.target.scale)))

    def rings(self, state: State) -> Rings:
        """Allocate the ring buffers that feed this model."""
        manifest = self.manifest
        name = f"window/{','.join(manifest.names)}"
        return Rings(state, name, step=manifest.step, length=manifest.window, width=len(manifest.inputs))

    def estimate(self, windows: Windows) -> Estimates:
        """Calibrate windows whose newest step holds the signal."""
        target = self.manifest.target
        outputs = np.empty((len(windows.means), len(self.manifest.outputs)), np.float32)
        for part in parts(len(outputs), WINDOWS_AT_ONCE):
            outputs[part] = self._model(self._features.tensor(windows.means[part]))
        value = np.maximum(outputs[:, 0].astype(np.float64) * target.scale + target.centre, self.manifest.floor)
        conditions = self._features.conditions(windows)
        lower, upper = bounds(self.manifest.interval, value, conditions)
        flags = (
            conditions.warming_up * Quality.WARMING_UP.value
            | (conditions.missing > 0) * Quality.MISSING_INPUT.value
            | (conditions.distance > RANGE_MARGIN) * Quality.OUT_OF_RANGE.value
        )
        return Estimates(self.finish(value), self.finish(lower), self.finish(upper), flags, outputs)

    def finish(self, values: Floats) -> Floats:
        """Floor a concentration at zero, and round away the noise of float32."""
        return np.maximum(values, self.manifest.floor).round(self._decimals)
