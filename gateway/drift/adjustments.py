"""The gain and offset that each device has learned from a reference. They stay when the reference goes."""

from enum import IntEnum

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints
from gateway.core.devices import Devices
from gateway.core.state import State


class Origin(IntEnum):
    """Whose pairs an adjustment came from."""

    NONE = 0
    DEVICE = 1
    GROUP = 2


class Adjustments:
    """An adjustment corrects one model under one gain and offset of the operator's, and lapses with either."""

    def __init__(self, state: State, devices: Devices, model: str) -> None:
        self.origin = state.per_device(f"adjustments/{model}/origin", np.uint8)
        self._extra_gain, self._offset, self._given_extra_gain, self._given_offset = (
            state.per_device(f"adjustments/{model}/{name}", np.float64)
            for name in ("extra_gain", "offset", "given_extra_gain", "given_offset")
        )
        self._devices = devices

    def of(self, slots: Ints) -> tuple[Floats, Floats]:
        """Return each device's gain and offset."""
        current = self._is_current(slots)
        return 1 + self._extra_gain[slots] * current, self._offset[slots] * current

    def set(self, slots: Ints, origin: Origin, gain: float = 1, offset: float = 0) -> None:
        """Give these devices one adjustment."""
        self.origin[slots], self._extra_gain[slots], self._offset[slots] = origin, gain - 1, offset

    def drop_outdated(self, slots: Ints) -> Ints:
        """Clear and return the devices whose gain or offset the operator has changed."""
        changed = slots[~self._is_current(slots)]
        self.set(changed, Origin.NONE)
        self._given_extra_gain[changed] = self._devices.gain[changed] - 1
        self._given_offset[changed] = self._devices.offset[changed]
        return changed

    def _is_current(self, slots: Ints) -> Bools:
        same_gain: Bools = self._given_extra_gain[slots] == self._devices.gain[slots] - 1
        return same_gain & (self._given_offset[slots] == self._devices.offset[slots])  # type: ignore[no-any-return]
