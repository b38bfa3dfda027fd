"""The config keys that say where readings come from and how to read them."""

from dataclasses import field
from typing import Annotated, Literal

from voluptuous import Length, Range

from gateway.core.records import Before
from gateway.core.settings import Listed, Section
from gateway.core.topics import Pattern
from gateway.formats.limits import MAX_FIELD_LENGTH, MAX_PATH_LENGTH, MAX_TOPIC_LENGTH
from gateway.formats.paths import Path
from gateway.formats.presets import FAMILIES
from gateway.formats.times import usable_time_format, zone_named


def _printable(name: str) -> str:
    if not name.isprintable():
        raise ValueError("a field's name must not hold control characters")
    return name


def _known_format(name: str) -> str:
    if name.lower() not in FAMILIES:
        raise ValueError(f"unknown format {name!r}; use one of {', '.join(FAMILIES)}")
    return name.lower()


def _known_zone(name: str) -> str:
    zone_named(name)
    return name


def _path_or_false(time: object) -> object:
    if not (isinstance(time, str | None) or time is False):
        raise ValueError("give the path to the time, or false")
    return time


def _path_alone(given: object) -> object:
    return {"path": given} if isinstance(given, str | None) else given


PathText = Annotated[str, Length(max=MAX_PATH_LENGTH), lambda text: Path(text).text]
PatternText = Annotated[str, Length(max=MAX_TOPIC_LENGTH), lambda text: Pattern(text).text]
FieldName = Annotated[str, Length(1, MAX_FIELD_LENGTH), _printable]


class FieldSource(Section):
    """Where one field is found. In the config, a path alone stands for `{path: ...}`."""

    path: PathText | None = None
    """Path to the value, or its name in the topic. Default: where the format usually has it."""
    unit: str | None = None
    """The unit that the device sends. Default: the format's usual one."""
    scale: Annotated[float, Range(1e-12, 1e12)] = 1
    """Multiplies the number first, as for a device that sends tenths."""
    missing: Listed[float] | None = None
    """The numbers that mean no value. They replace the usual codes and bounds."""


class Source(Section):
    """A format, and whatever differs from its usual topic, device, time and fields."""

    format: Annotated[str, _known_format] = "json"
    """The device family: one of those in [devices.md](devices.md)."""
    topic: Listed[PatternText] = ()
    """A pattern, or a list of them, with `{device}`, `{field}`, `+` and `#`. Default: the format's."""
    device: Listed[PathText] = ()
    """Path to the device's name in the payload. The values at a list of paths are joined by `-`."""
    time: Annotated[PathText | Literal[False] | None, Before(_path_or_false)] = None
    """Path to the time in the payload, or `false` to use arrival time always."""
    time_format: Annotated[str, usable_time_format] | None = None
    """A `strptime` format, for times that are neither ISO 8601 nor counted from 1970."""
    timezone: Annotated[str, _known_zone] | None = None
    """The zone of times that name none, like `Europe/Berlin`. Without it they are not used."""
    fields: dict[FieldName, Annotated[FieldSource, Before(_path_alone)]] = field(default_factory=dict)
    """For each field that is not where the format expects it: a path, or a path and a unit."""
