"""The devices of one sensor type: their slots, their latest values, and whether they are alive."""

from collections.abc import Mapping, Sequence

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints
from gateway.core.entries import Results
from gateway.core.readings import DAY, HOUR
from gateway.core.rhythm import Rhythm
from gateway.core.settings import DeviceSettings
from gateway.core.state import Snapshot, State

NO_SLOT = -1
LATEST = ("time", "raw", "value", "lower", "upper", "nowcast")

OLDEST_CURRENT = 3 * HOUR
"""Allows for a device that uploads in batches, or whose zone is set an hour or two wrong."""
LONGEST_TENURE = 30 * DAY
"""When the table is full, a device keeps its slot through a silence as long as its life so far, up to this."""

_NAMES, _LATEST = "names", "devices/latest_"
_DEFAULTS = DeviceSettings()


class Devices:
    """Gives each device a slot, which is its row in every per-device array."""

    def __init__(self, state: State, settings: Mapping[str, DeviceSettings], silent_after: float | None = None) -> None:
        self.names: list[str] = []
        """By slot; empty where the slot is free."""
        self.slots: dict[str, int] = {}
        self.departures = 0
        self.gain, self.offset, self.replaced = np.zeros((3, state.capacity))
        self.first_heard = state.timestamps("devices/first_heard")
        self._messages = Rhythm(state, "devices/messages", silent_after)
        self._values = Rhythm(state, "devices/values", silent_after)
        self.last_heard = self._messages.last
        self.latest = {name: state.per_device(f"{_LATEST}{name}", np.float64) for name in LATEST}
        """Each device's newest calibrated reading. `time` is zero until it has one."""
        self.flags = state.per_device(f"{_LATEST}flags", np.int64)
        self._state, self._settings = state, settings
        self._free: list[int] = []

    @property
    def changes(self) -> int:
        """How many devices have come or gone, for those who derive something from `names`."""
        return len(self.slots) + 2 * self.departures

    def enrol(self, names: Sequence[str], now: float) -> Ints:
        """Return each name's slot, or `NO_SLOT` for a new device that finds the table full of established ones."""
        if new := [name for name in dict.fromkeys(names) if name not in self.slots]:
            shortage = len(new) + len(self.slots) - self._state.capacity
            if shortage > 0:
                self._evict(shortage, now, spared=[self.slots[name] for name in names if name in self.slots])
            for name in new[: self._state.capacity - len(self.slots)]:
                self._seat(name, self._free.pop() if self._free else len(self.names))
        return np.array([self.slots.get(name, NO_SLOT) for name in names], np.int64)

    def snapshot(self) -> Snapshot:
        """Say who has which slot."""
        return {_NAMES: np.array(self.names, np.str_)}

    def restore(self, snapshot: Snapshot) -> None:
        """Seat devices where a snapshot had them."""
        for slot, name in enumerate(snapshot[_NAMES][: self._state.capacity].tolist()):
            self._seat(name, slot)
        self._release([slot for slot, name in enumerate(self.names) if not name or self.ignores(name)])

    def ignores(self, name: str) -> bool:
        """Tell whether the config rules this device out."""
        return self._settings.get(name, _DEFAULTS).ignore

    def hear(self, slots: Ints, heard: Floats) -> None:
        """Note signs of life."""
        new = self.last_heard[slots] == 0
        self.first_heard[slots[new][::-1]] = heard[new][::-1]
        self._messages.note(slots, heard)

    def show(self, results: Results, step: float) -> None:
        """Take over each device's latest value. An old one, as from a hub's cache, makes no device live."""
        rows = np.flatnonzero(results.newest)
        fresh = rows[results.heard[rows] - results.times[rows] <= OLDEST_CURRENT + step]
        self._values.note(results.slots[fresh], results.heard[fresh])
        rows = rows[::-1][np.unique(results.slots[rows[::-1]], return_index=True)[1]]
        slots = results.slots[rows]
        for name, column in self.latest.items():
            column[slots] = getattr(results, "times" if name == "time" else name)[rows]
        self.flags[slots] = results.flags[rows]

    def known(self) -> Ints:
        """Return the slots of all devices that have been heard."""
        return np.flatnonzero(self.last_heard[: len(self.names)])

    def valued(self, slots: Ints) -> Bools:
        """Mark devices that have a latest value, however old."""
        return self.latest["time"][slots] > 0

    def silent(self, slots: Ints, now: float) -> Bools:
        """Mark devices that have stopped sending."""
        return self._messages.overdue(slots, now)

    def live(self, slots: Ints, now: float) -> Bools:
        """Mark devices whose latest value is current. One that sends only its humidity is neither silent nor live."""
        return ~self._values.overdue(slots, now) & self.valued(slots)

    def drop_strays(self, now: float) -> None:
        """Forget devices that were heard for less than an hour, over a week ago: a typo, a test, a passer-by."""
        slots = self.known()
        last = self.last_heard[slots]
        self._release(slots[(last - self.first_heard[slots] < HOUR) & (now - last > 7 * DAY)].tolist())

    def _seat(self, name: str, slot: int) -> None:
        self.names[slot : slot + 1] = [name]
        self.slots[name] = slot
        settings = self._settings.get(name, _DEFAULTS)
        self.gain[slot], self.offset[slot] = settings.gain, settings.offset
        self.replaced[slot] = settings.replaced or 0

    def _evict(self, count: int, now: float, spared: list[int]) -> None:
        slots = np.setdiff1d(self.known(), spared)
        life = self.last_heard[slots] - self.first_heard[slots]
        weak = now - self.last_heard[slots] >= np.minimum(life, LONGEST_TENURE)
        weakest_first = np.lexsort((self.last_heard[slots][weak], life[weak]))
        self._release(slots[weak][weakest_first[:count]].tolist())

    def _release(self, slots: list[int]) -> None:
        for slot in slots:
            self.slots.pop(self.names[slot], None)
            self.names[slot] = ""
        self._free += slots
        self._state.forget(np.array(slots, np.int64))
        self.departures += len(slots)


def valued_in(snapshot: Snapshot) -> list[str]:
    """Name the devices that had a value when a snapshot was taken."""
    names: list[str] = snapshot[_NAMES][snapshot[f"{_LATEST}time"] > 0].tolist()
    return names
