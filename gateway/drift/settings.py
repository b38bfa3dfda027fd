"""The config keys of monitoring."""

from dataclasses import field
from typing import Annotated, Literal

from voluptuous import Length, Range

from gateway.core.readings import MAX_MAGNITUDE
from gateway.core.settings import Duration, Listed, Name, Section

DeviceNames = Annotated[Listed[str], Length(1)]


class Watch(Section):
    """How the devices of one sensor type are watched."""

    drift: bool = True
    """Compare each device with its peers. Turn it off where no two devices share their air, as in separate rooms."""
    groups: dict[Name, DeviceNames] = field(default_factory=dict)
    """Devices that share their air, as `north: [roof-1, school-*]`. The first match counts; the rest form one group."""
    ceiling: Annotated[float, Range(-MAX_MAGNITUDE, MAX_MAGNITUDE)] | None = None
    """The highest signal that the sensor can report. Without it, the ceilings of common sensors are recognized."""


class Colocated(Section):
    """Where a reference instrument stands, and what is learned from it."""

    beside: DeviceNames
    """The devices that stand beside the instrument. Take a unit off this list before it moves."""
    adjust: Literal["device", "group", "none"] = "device"
    """Whose gain and offset follow the reference: those devices' or their whole group's. `none` undoes it."""
    period: Annotated[Duration, Range(1, 86400)] = 3600
    """The time over which each reference value is a mean, such as `1h`."""
    stamp: Literal["start", "end"] = "start"
    """Which end of its period a value's time names."""
