"""The base of config sections, and the settings of a single device."""

import re
from typing import Annotated, TypeVar

from voluptuous import Range

from gateway.core.records import Before, Record
from gateway.core.spelling import parse_duration, parse_moment


def _listed(given: object) -> object:
    return given if isinstance(given, list | tuple) else () if given is None else (given,)


def _plain(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ValueError("may hold up to 64 letters, digits, `_`, `-` and `.`")
    return name


Item = TypeVar("Item")
Listed = Annotated[tuple[Item, ...], Before(_listed)]
"""A list, for which a single item may stand."""
Name = Annotated[str, _plain]
Port = Annotated[int, Range(1, 65535)]
Moment = Annotated[float, Before(lambda given: parse_moment(str(given)))]
"""Seconds since the epoch."""
Duration = Annotated[float, Before(lambda given: parse_duration(given) if isinstance(given, str) else given)]
"""Seconds."""


class Section(Record):
    """A part of the config file. Its keys' docstrings are the config reference."""

    refuses_unknown_keys = True


class DeviceSettings(Section):
    """What the operator knows about one unit."""

    gain: Annotated[float, Range(0, 1000, min_included=False)] = 1
    """Multiplies the model's value."""
    offset: Annotated[float, Range(-1e9, 1e9)] = 0
    """Added after the gain, in the value's unit."""
    replaced: Moment | None = None
    """When a new sensor was fitted (UTC unless an offset is given). Window, baseline and adjustment start anew."""
    ignore: bool = False
    """Skip this device's messages and forget it: a retired unit, or a neighbour's."""
