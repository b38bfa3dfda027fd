"""Readings once the gateway has given each a time: what the pipeline takes and history keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag
from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints
from gateway.core.quality import Quality


class Handling(IntFlag):
    """How an entry is treated. These bits share an int with `Quality`, are stored too, and are never published."""

    SUPERSEDED = 1 << 26
    """It comes late from a sensor that has been replaced since, and must not mix with the new one's readings."""
    ARRIVAL_TIME = 1 << 27
    """The time is the gateway's, not the device's."""
    UNPLACED = 1 << 28
    """The time is unknown, so the entry stays out of windows, drift and training exports."""
    DUPLICATE = 1 << 29
    REFERENCE = 1 << 30
    """A reference instrument's mean at this device: `values` holds `reference` and `period`, `time` its start."""


ALONE = Handling.UNPLACED | Handling.SUPERSEDED
"""These entries get a value from a window that holds nothing else."""
NOT_COUNTED = ALONE | Handling.DUPLICATE | Handling.REFERENCE


def has(flags: Ints, bits: IntFlag) -> Bools:
    """Mark the rows that have any of these bits."""
    return (flags & bits.value).astype(np.bool_)


class Entry(NamedTuple):
    """One device's fields at one moment. Times are seconds since the epoch."""

    device: str
    time: float
    heard: float
    """When the device was known to be alive."""
    flags: int
    values: dict[str, float]


@dataclass(frozen=True, slots=True)
class Results:
    """What became of each entry. Numbers are NaN where it had no signal, or its sensor type no model."""

    entries: Sequence[Entry]
    slots: Ints
    times: Floats
    heard: Floats
    flags: Ints
    raw: Floats
    value: Floats
    lower: Floats
    upper: Floats
    nowcast: Floats

    @property
    def newest(self) -> Bools:
        """Mark the rows whose value was its device's latest when it arrived."""
        return ~(np.isnan(self.value) | has(self.flags, NOT_COUNTED) | has(self.flags, Quality.LATE))
