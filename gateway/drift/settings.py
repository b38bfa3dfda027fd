"""The config keys of monitoring."""

from typing import Annotated, Literal

from pydantic import Field

from gateway.core.readings import MAX_MAGNITUDE
from gateway.core.settings import Duration, Listed, Name, Section

DeviceNames = Annotated[Listed[str], Field(min_length=1)]


class Watch(Section):
    """How the devices of one sensor type are watched."""

    drift: bool = True
    """Compare each device with its peers. Turn it off where no two devices share their air, as in separate rooms."""
    groups: dict[Name, DeviceNames] = Field(default={})
    """Devices that share their air, as `north: [roof-1, school-*]`. The first match counts; the rest form one group."""
    ceiling: Annotated[float, Field(ge=-MAX_MAGNITUDE, le=MAX_MAGNITUDE)] | None = None
    """The highest signal that the sensor can report. Without it, the ceilings of common sensors are recognized."""


class Colocated(Section):
    """Where a reference instrument stands, and what is learned from it."""

    beside: DeviceNames
    """The devices that stand beside the instrument. Take a unit off this list before it moves."""
    adjust: Literal["device", "group", "none"] = "device"
    """Whose gain and offset follow the reference: those devices' or their whole group's. `none` undoes it."""
    period: Annotated[Duration, Field(ge=1, le=86400)] = 3600
    """The time over which each reference value is a mean, such as `1h`."""
    stamp: Literal["start", "end"] = "start"
    """Which end of its period a value's time names."""
