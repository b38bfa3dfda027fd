"""Four weeks of co-located devices' hourly values, lined up with a reference that may arrive days later."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gateway.core.arrays import Floats, Ints
from gateway.core.monitoring import References
from gateway.core.readings import HOUR, Batch
from gateway.core.rings import Rings
from gateway.core.state import Scalar, State

KEPT_HOURS = 28 * 24
COMPLETE = 0.75
"""The share of its hours that a device needs in a longer period, as in the US EPA's rule for daily means."""
_SEATS_PER_BLOCK = 32
_QUARTER = HOUR // 4


class Paired(NamedTuple):
    """(devices, hours) means, each in the last hour of its reference period, and NaN elsewhere."""

    reference: Floats
    hours: Floats
    """The length of the period."""
    model: Floats
    """Before any adjustment, and without the readings that nothing should be learned from."""
    value: Floats
    lower: Floats
    upper: Floats
    """`value`, `lower` and `upper` are as published."""


class _Seats(State):
    """State with a row for each co-located device only, kept among its parent's shared arrays."""

    def __init__(self, parent: State, capacity: int) -> None:
        super().__init__(capacity)
        self._parent = parent

    def per_device(self, name: str, dtype: type[Scalar], *shape: int) -> NDArray[Scalar]:
        array = self._per_device[name] = self._parent.shared(name, dtype, self.capacity, *shape)
        return array

    def on_rewind(self, rewinder: Callable[[float], object]) -> None:
        self._parent.on_rewind(rewinder)


class Pairs:
    """Seats come in blocks, so that adding a device to a co-location rarely changes the shape of saved state."""

    def __init__(self, state: State, model: str, devices: int) -> None:
        self._seats = seats = _Seats(state, -(-devices // _SEATS_PER_BLOCK) * _SEATS_PER_BLOCK)
        key = f"pairs/{model}/{seats.capacity}"
        self._seat = state.per_device(f"{key}/seat", np.int64)
        """Counts from 1, since zero is no seat."""
        self._values = Rings(seats, f"{key}/values", step=HOUR, length=KEPT_HOURS + 2, width=4)
        self._references = Rings(seats, f"{key}/references", step=HOUR, length=KEPT_HOURS + 2, width=2)
        self._phase = seats.per_device(f"{key}/phase", np.float64)
        """When the reference's hours begin, in seconds past those of UTC: 1800 in India."""
        self._next_phase = seats.per_device(f"{key}/next_phase", np.float64)

    def seat(self, slots: Ints) -> None:
        """Give a seat to these devices, and to no others."""
        seats = self._seat[slots]
        self._seat[np.flatnonzero(self._seat)] = 0
        vacant = np.ones(self._seats.capacity + 1, np.bool_)
        vacant[0] = vacant[seats] = False
        free = np.flatnonzero(vacant)[: np.count_nonzero(seats == 0)]
        self._seats.forget(free - 1)
        seats[seats == 0] = free
        self._seat[slots] = seats

    def is_seated(self, slots: Ints) -> bool:
        """Tell whether all of these devices have a seat."""
        return bool(self._seat[slots].all())

    def forget(self, slots: Ints) -> None:
        """Drop these devices' pairs."""
        self._seat[slots] = 0

    def add_values(self, values: Batch) -> None:
        """Count readings, with the columns `model`, `value`, `lower` and `upper`."""
        seats = self._seat[values.slots] - 1
        self._values.add(Batch(seats, values.times - self._phase[seats], values.values))

    def add_references(self, references: References) -> None:
        """Count reference values. Those of periods under an hour are averaged by the hour."""
        seats, periods = self._seat[references.slots] - 1, references.periods
        phases = np.where(periods >= HOUR, (references.starts / _QUARTER).round() * _QUARTER % HOUR, 0)
        self._next_phase[seats] = phases
        times = references.starts - phases + periods - np.minimum(periods, HOUR) / 2
        hours = np.maximum((periods / HOUR).round(), 1)
        self._references.add(Batch(seats, times, np.stack([references.values, hours], axis=1)))

    def read(self, slots: Ints, now: float) -> Paired:
        """Return the pairs of the hours up to a review."""
        seats = self._seat[slots] - 1
        self._phase[:] = self._next_phase
        reference, hours = self._references.read(seats, now - HOUR, KEPT_HOURS).astype(np.float64).transpose(2, 0, 1)
        values = self._values.read(seats, now - HOUR, KEPT_HOURS).astype(np.float64)
        rows, lasts = np.nonzero(hours > 1)
        if len(rows):
            values[rows, lasts] = _period_means(values, rows, lasts, hours[rows, lasts].astype(np.int64))
        values[np.isnan(reference)] = np.nan
        return Paired(reference, hours, *values.transpose(2, 0, 1))


def _period_means(values: Floats, rows: Ints, lasts: Ints, lengths: Ints) -> Floats:
    def totals(hourly: Floats) -> Floats:
        running = np.pad(hourly.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
        return running[rows, lasts + 1] - running[rows, np.maximum(lasts + 1 - lengths, 0)]  # type: ignore[no-any-return]

    counts = totals(np.isfinite(values).astype(np.float64))
    return totals(np.nan_to_num(values)) / np.where(counts >= COMPLETE * lengths[:, None], counts, np.nan)
