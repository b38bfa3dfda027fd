"""What devices measured: one at a time as decoded, and in columns for calculation."""

from dataclasses import dataclass
from typing import Self

from gateway.core.arrays import Bools, Floats, Ints

HOUR = 3600
DAY = 24 * HOUR
TRUSTED_PAST = 7 * DAY
TRUSTED_FUTURE = 5 * 60
MAX_MAGNITUDE = 1e12
"""No sensor reports more; the bound keeps sums and float32 inputs finite."""


@dataclass(slots=True)
class Reading:
    """One device's fields at one moment."""

    device: str
    time: float | None
    """Seconds since the epoch; None where the device gave no usable time."""
    values: dict[str, float]
    """Finite numbers in standard units. A missing field is absent."""
    flags: int = 0
    """`Quality` bits, as a plain int."""
    zoneless: bool = False
    """It gave a local time, and no zone is set."""


@dataclass(frozen=True, slots=True)
class Batch:
    """Readings of one sensor type in arrival order, a row each. A device may have many rows."""

    slots: Ints
    """Each row's device, as its index into per-device state."""
    times: Floats
    """Seconds since the epoch."""
    values: Floats
    """A column per model input, the raw signal first. NaN is missing."""

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, rows: slice | Bools | Ints) -> Self:
        return type(self)(self.slots[rows], self.times[rows], self.values[rows])
