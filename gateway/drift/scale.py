"""What the training data says about the raw signal, so that one set of rules fits particles, gases and currents."""

import math
from typing import NamedTuple

from gateway.core.manifest import Manifest
from gateway.core.units import PARTICLES, quantity_of

CLEAN_PARTICLES = 5.0
"""µg/m³. Below this, optical counters report steps and zeros, and sound units differ by any factor."""


def is_particles(field: str) -> bool:
    """Tell whether a field is a particle mass, in µg/m³."""
    return quantity_of(field) in PARTICLES


class Scale(NamedTuple):
    """Both numbers are in the raw signal's unit."""

    zero: float
    """The signal in clean air. A gain is a ratio of distances from here."""
    noise: float
    """The calibration's usual error. A smaller response than this says nothing about a gain."""

    @classmethod
    def of(cls, manifest: Manifest) -> "Scale":
        """Read the scale from a model's training statistics."""
        signal, target, interval = manifest.inputs[0], manifest.target, manifest.interval
        error = math.hypot(interval.base, interval.relative * target.centre) / target.scale
        noise = max(error, 0.1) * signal.scale
        if is_particles(signal.name):
            return cls(0, max(noise, CLEAN_PARTICLES))
        if signal.low <= 0 <= signal.high:
            return cls(0, noise)
        # Pollution comes in peaks, so the clean end of the range is the one nearer to the usual value.
        return cls(min(signal.low, signal.high, key=lambda end: abs(end - signal.centre)), noise)
