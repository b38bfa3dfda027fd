"""The 90% interval around a calibrated value."""

import numpy as np

from gateway.core.arrays import Floats
from gateway.core.features import Conditions
from gateway.core.manifest import Interval


def spread(interval: Interval, value: Floats, conditions: Conditions) -> Floats:
    """Return the expected size of each error. It grows with concentration and with every adverse condition."""
    widening = (
        1
        + interval.distance * conditions.distance
        + interval.novelty * conditions.novelty
        + interval.sparse * conditions.sparse
        + interval.partial * conditions.partial
        + interval.missing * conditions.missing
    )
    return np.hypot(interval.base, interval.relative * value) * widening


def bounds(interval: Interval, value: Floats, conditions: Conditions) -> tuple[Floats, Floats]:
    """Return the lower and upper ends."""
    size = spread(interval, value, conditions)
    return value - interval.below * size, value + interval.above * size
