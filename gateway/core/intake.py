"""The first stage for every entry, with or without a model: its slot, and whether it is late or a duplicate."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints, accumulate, starts
from gateway.core.devices import NO_SLOT, Devices
from gateway.core.duplicates import Duplicates
from gateway.core.entries import Entry, Handling, Results, has
from gateway.core.quality import Quality
from gateway.core.state import State


class Intake:
    """Turns entries into columns, and keeps each device's sense of time."""

    def __init__(self, state: State, devices: Devices) -> None:
        self._state, self._devices = state, devices
        self._duplicates = Duplicates(state)
        self._newest = state.timestamps("intake/newest")
        self._fitted = state.per_device("intake/fitted", np.float64)

    def admit(self, entries: Sequence[Entry]) -> Iterator[Results]:
        """Yield results without values yet, leaving out devices for which there is no room.

        There is one part, unless a sensor was replaced among these entries: its past is forgotten between parts.
        """
        devices = self._devices
        slots = devices.enrol([entry.device for entry in entries], entries[-1].heard)
        if (slots == NO_SLOT).any():
            entries, slots = list(compress(entries, slots != NO_SLOT)), slots[slots != NO_SLOT]
        times = np.array([entry.time for entry in entries])
        while len(slots):
            replaced = devices.replaced[slots]
            renewed = np.flatnonzero((self._fitted[slots] < replaced) & (replaced <= times))
            end = renewed[0] if len(renewed) else len(slots)
            if end:
                yield self._classify(entries[:end], slots[:end], times[:end])
                entries, slots, times = entries[end:], slots[end:], times[end:]
            else:
                self._state.forget(slots[:1])
                self._fitted[slots[0]] = replaced[0]

    def _classify(self, entries: Sequence[Entry], slots: Ints, times: Floats) -> Results:
        flags = np.array([entry.flags for entry in entries], np.int64)
        heard = np.array([entry.heard for entry in entries])
        own, timed = ~has(flags, Handling.REFERENCE), ~has(flags, Handling.ARRIVAL_TIME)
        # A rejected time says nothing of where the device's clock stands, so it must not make its next readings late.
        newest = self._newest_before(slots, np.where(own & ~has(flags, Quality.CLOCK), times, 0))
        suspects = timed & ((times <= newest) | ~own)
        repeated: Bools = self._duplicates.find(entries, suspects)
        flags[repeated] |= Handling.DUPLICATE
        flags[own & timed & (times < newest)] |= Quality.LATE
        flags[times < self._fitted[slots]] |= Handling.SUPERSEDED
        alive = own & (~repeated | (self._devices.last_heard[slots] == 0))
        self._devices.hear(slots[alive], heard[alive])
        return Results(entries, slots, times, heard, flags, *np.full((5, len(slots)), np.nan))

    def _newest_before(self, slots: Ints, times: Floats) -> Floats:
        """Return the time of each device's newest reading as it was when each row arrived."""
        order = np.argsort(slots, kind="stable")
        first = starts(slots[order])
        previous = np.where(first, self._newest[slots[order]], np.roll(times[order], 1))
        newest = np.empty(len(slots))
        newest[order] = accumulate(np.maximum, previous, first)
        np.maximum.at(self._newest, slots, times)
        return newest
