"""An input that repeats one value for longer than real air allows."""

import numpy as np

from gateway.core.arrays import Bools, Ints
from gateway.core.manifest import Variable
from gateway.core.state import State
from gateway.drift.humidity import WET
from gateway.drift.inputs import Sent
from gateway.drift.scale import CLEAN_PARTICLES, is_particles

SIGNAL_HOURS = 3
COVARIATE_HOURS = 24
MIN_REPEATS = 24


class Stuck:
    """Counts hours that hold readings, so that an outage between two equal values is no evidence."""

    def __init__(self, state: State, key: str, inputs: tuple[Variable, ...]) -> None:
        self.values = state.per_device(f"stuck/{key}/values", np.float32, len(inputs))
        self.hours = state.per_device(f"stuck/{key}/hours", np.uint32, len(inputs))
        self.inputs = state.per_device(f"stuck/{key}/inputs", np.bool_, len(inputs))
        """Which inputs are stuck, at `values`, since `hours`."""
        self._repeats = state.per_device(f"stuck/{key}/repeats", np.uint32, len(inputs))
        self._patience = np.array([SIGNAL_HOURS] + [COVARIATE_HOURS] * (len(inputs) - 1))
        self._rests_from, self._rests_to, self._floor = np.array([_resting(v) for v in inputs], np.float32).T

    def review(self, slots: Ints, sent: Sent, pinned: Bools) -> Bools:
        """Mark devices with a stuck input. One that is `pinned` at its ceiling has that fault instead."""
        level, values = sent.low == sent.high, self.values[slots]
        continued = (sent.counts == 0) | (level & (sent.low == values))
        hours = self.hours[slots] = self.hours[slots] * continued + level
        repeats = self._repeats[slots] = self._repeats[slots] * continued + sent.counts * level
        values = self.values[slots] = np.where(level, sent.low, values)
        resting = ((self._rests_from <= values) & (values <= self._rests_to)) | (values == self._floor) | pinned
        stuck = (hours >= self._patience) & (repeats >= MIN_REPEATS) & ~resting
        stuck = self.inputs[slots] = np.where(sent.counts > 0, stuck, self.inputs[slots])
        return np.asarray(stuck.any(axis=1))


def _resting(variable: Variable) -> tuple[float, float, float]:
    """Return a range and a floor at which a sound sensor may stay: clean air, or CO₂ at its firmware's 400 ppm."""
    if variable.name == "humidity":
        return WET, np.inf, np.nan  # which has its own detector
    if variable.name in ("temperature", "pressure"):
        return np.nan, np.nan, np.nan
    return 0, CLEAN_PARTICLES if is_particles(variable.name) else 0, variable.low
