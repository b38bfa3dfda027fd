"""How particles swell in humid air, which sets a particle sensor's slope above its training range."""

from typing import Any, NamedTuple, Self

import numpy as np

from gateway.core.arrays import Floats
from gateway.core.manifest import Windowing
from trainer.backend import keras
from trainer.models.ridge import ridge

ops = keras.ops

DENSITY = 1.65
"""Of dry particles, relative to water."""
HIGHEST_HUMIDITY = 95.0
"""In percent. The growth factor diverges at saturation."""
KAPPAS = (0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6)


def growth_factor(kappa: float, humidity: Any) -> Any:
    """Return wet mass over dry mass by the kappa-Köhler law, for a humidity in percent."""
    capped = ops.clip(humidity, 0.0, HIGHEST_HUMIDITY)
    return 1 + kappa / DENSITY * capped / (100 - capped)


class Growth(NamedTuple):
    """Above its training range, the signal counts `gain / growth_factor` times what the straight line would say."""

    kappa: float = 0
    gain: float = 1
    start: float = 0
    """The highest scaled signal in training."""

    @classmethod
    def fit(cls, windowing: Windowing, current: Floats, reference: Floats, slope: float) -> Self:
        """Find the kappa whose dry signal gives the best straight line. All but the kappa are scaled."""
        if "humidity" not in windowing.names[1:]:
            return cls()
        signal, humidity = windowing.inputs[0], _humidity(windowing, current)
        trials = []
        for kappa in KAPPAS:
            dry = (current[:, :1] + signal.centre / signal.scale) / np.asarray(growth_factor(kappa, humidity))
            line = ridge(features := np.hstack([dry, current[:, 1:]]), reference, 1e-5)
            trials.append((np.mean((line(features) - reference) ** 2), kappa, float(line.weights[0])))
        _, kappa, dry_slope = min(trials)
        return cls(kappa, float(dry_slope / slope), float(current[:, 0].max())) if kappa and dry_slope > 0 else cls()

    def apply(self, windowing: Windowing, current: Any) -> Any:
        """Return the scaled newest step as the straight line should see it."""
        if not self.kappa:
            return current
        excess = ops.relu(current[:, :1] - self.start)
        change = excess * (self.gain / growth_factor(self.kappa, _humidity(windowing, current)) - 1)
        return ops.concatenate([current[:, :1] + change, current[:, 1:]], axis=1)


def _humidity(windowing: Windowing, current: Any) -> Any:
    column = windowing.names.index("humidity")
    return current[:, column : column + 1] * windowing.inputs[column].scale + windowing.inputs[column].centre
