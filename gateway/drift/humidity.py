"""A humidity sensor that stays at the top of its range. Capacitive ones, such as the DHT22, end their life so."""

import numpy as np

from gateway.core.arrays import Bools, Ints, Tensor
from gateway.core.state import State
from gateway.drift.groups import MIN_GROUP, Groups

WET = 98
"""Percent."""
ALONE_HOURS = 48
FOG_HOURS = 7 * 24
"""How long a whole group may be wet before fog no longer explains it."""


class Humidity:
    """Counts the hours since each device last read below `WET`."""

    def __init__(self, state: State) -> None:
        self.hours = state.per_device("humidity/wet_hours", np.uint32)
        self._saturated = state.per_device("humidity/saturated", np.bool_)

    def review(self, slots: Ints, lowest: Tensor, groups: Groups) -> Bools:
        """Mark saturated devices, given each one's lowest humidity in the past hour."""
        wet, dry = lowest >= WET, lowest < WET
        hours = self.hours[slots] = self.hours[slots] * ~dry + wet
        reporting = groups.total(wet | dry)
        fog = (reporting >= MIN_GROUP) & (groups.total(wet) > reporting / 2)
        raised = wet & (hours >= np.where(fog, FOG_HOURS, ALONE_HOURS))
        saturated: Bools = (self._saturated[slots] | raised) & ~dry
        self._saturated[slots] = saturated
        return saturated
