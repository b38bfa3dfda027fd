"""An input that has fallen silent while its device goes on sending others."""

import numpy as np

from gateway.core.arrays import Bools, Ints
from gateway.core.state import State
from gateway.drift.inputs import Sent

MISSING_HOURS = 6


class Missing:
    """Counts the hours in which a device sent something, but not this input."""

    def __init__(self, state: State, key: str, width: int) -> None:
        self.hours = state.per_device(f"missing/{key}/hours", np.uint32, width)

    def review(self, slots: Ints, sent: Sent) -> None:
        """Count the past hour."""
        absent = sent.counts == 0
        self.hours[slots] = (self.hours[slots] + ~absent.all(axis=1, keepdims=True)) * absent

    def inputs(self, slots: Ints) -> Bools:
        """Mark the (devices, inputs) that are missing."""
        return self.hours[slots] >= MISSING_HOURS
