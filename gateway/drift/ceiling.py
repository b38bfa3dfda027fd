"""A value at the top of its sensor's range: the truth is that much or more, or the optics are dirty."""

import numpy as np

from gateway.core.arrays import Bools, Floats, Tensor
from gateway.core.manifest import Variable
from gateway.core.units import quantity_of
from gateway.drift.scale import is_particles

_PARTICLES = (999, 999.9, 1000, 1999.9, 6553.5, 65535)
_CO2 = (5000, 10000, 40000, 65535)
_CONVERTERS = (1023, 4095, 32767, 65535)
"""The last code of a 10, 12, 15 and 16-bit converter."""


class Ceiling:
    """Recognizes the usual ceilings exactly, unless the sensor passed them in training."""

    def __init__(self, inputs: tuple[Variable, ...], signal_ceiling: float | None) -> None:
        self._signal_ceiling = signal_ceiling
        self._usual = np.full((len(_PARTICLES), 1, len(inputs)), np.nan, np.float32)
        for column, variable in enumerate(inputs):
            if column or signal_ceiling is None:
                tops = [top for top in _usual(variable.name) if top >= round(variable.high, 1)]
                self._usual[: len(tops), 0, column] = tops

    def reached(self, values: Floats | Tensor) -> Bools:
        """Mark the cells of (readings, inputs) that are at a ceiling."""
        values = values.astype(np.float32)
        reached: Bools = np.logical_or.reduce(values == self._usual)
        if self._signal_ceiling is not None:
            reached[:, 0] = values[:, 0] >= np.float32(self._signal_ceiling)
        return reached


def _usual(field: str) -> tuple[float, ...]:
    if is_particles(field):
        return _PARTICLES
    return {None: _CONVERTERS, "co2": _CO2}.get(quantity_of(field), ())
