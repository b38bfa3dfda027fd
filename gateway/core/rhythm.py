"""How often each device usually does something, and so when it is overdue."""

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints, ends, starts
from gateway.core.readings import HOUR
from gateway.core.state import State

MIN_PATIENCE = 15 * 60
PATIENCE_IN_PAUSES = 3
PAUSE_MEMORY = 6 * HOUR


class Rhythm:
    """Learns each device's longest usual pause. A fixed `patience`, in seconds, overrides what is learned."""

    def __init__(self, state: State, name: str, patience: float | None) -> None:
        self.last = state.timestamps(f"{name}/last")
        self._pause = state.per_device(f"{name}/pause", np.float64)
        self._fixed = patience

    def note(self, slots: Ints, times: Floats) -> None:
        """Take in events, in any order."""
        order = np.lexsort((times, slots))
        slots, times = slots[order], times[order]
        first = starts(slots)
        devices = slots[first]
        last, usual = self.last[devices], self._pause[devices]
        pauses = np.diff(times, prepend=0)
        pauses[first] = np.where(last > 0, times[first] - last, 0)
        newest = self.last[devices] = np.maximum(last, times[ends(first)])

        longest = np.maximum.reduceat(pauses, np.flatnonzero(first))
        believable = np.where(usual > 0, np.maximum(2 * usual, MIN_PATIENCE), PAUSE_MEMORY)  # an outage is no habit
        faded = usual * np.exp((last - newest) / PAUSE_MEMORY)
        self._pause[devices] = np.maximum(np.minimum(longest, believable), faded)

    def overdue(self, slots: Ints, now: float) -> Bools:
        """Mark the devices that have paused for too long."""
        patience = self._fixed or np.maximum(PATIENCE_IN_PAUSES * self._pause[slots], MIN_PATIENCE)
        return now - self.last[slots] > patience
