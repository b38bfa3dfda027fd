"""Recognize a reading that is delivered a second time."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
import orjson

from gateway.core.arrays import Bools, Ints
from gateway.core.entries import Entry
from gateway.core.state import State

REMEMBERED = 1 << 15
"""A broker repeats what was unacknowledged or unsaved: the latest readings of the whole network."""


class Duplicates:
    """Keeps a fingerprint of device, time and values for the latest readings."""

    def __init__(self, state: State) -> None:
        self._prints = state.shared("duplicates/prints", np.int64, REMEMBERED)
        self._next = state.shared("duplicates/next", np.int64, 1)

    def find(self, entries: Sequence[Entry], suspects: Bools) -> Bools:
        """Remember the entries, and mark those suspects that were seen before."""
        prints = np.array([_fingerprint(entry) for entry in entries], np.int64)
        repeated = self._seen(prints, suspects) if suspects.any() else suspects
        fresh = prints[~repeated][-REMEMBERED:]
        self._prints[(self._next + np.arange(len(fresh))) % REMEMBERED] = fresh
        self._next += len(fresh)
        return repeated

    def _seen(self, prints: Ints, suspects: Bools) -> Bools:
        seen = suspects.copy()
        firsts = np.unique(prints, return_index=True)[1]
        firsts = firsts[suspects[firsts]]
        asked = prints[firsts]
        if len(asked):  # a fingerprint starts with its time, so a range leaves few to search
            seen[firsts] = np.isin(asked, self._prints[(asked.min() <= self._prints) & (self._prints <= asked.max())])
        return seen


def _fingerprint(entry: Entry) -> int:
    milliseconds = int(entry.time * 1000) & 0x7FFF_FFFF
    return milliseconds << 32 | crc32(orjson.dumps((entry.device, entry.values)))
