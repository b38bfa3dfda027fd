"""The config keys that say where readings come from and how to read them."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator, model_validator

from gateway.core.settings import Listed, Section
from gateway.core.topics import Pattern
from gateway.formats.limits import MAX_FIELD_LENGTH, MAX_PATH_LENGTH, MAX_TOPIC_LENGTH
from gateway.formats.paths import Path
from gateway.formats.presets import FAMILIES
from gateway.formats.times import check_time_format, zone_named


def _printable(name: str) -> str:
    if not name.isprintable():
        raise ValueError("a field's name must not hold control characters")
    return name


PathText = Annotated[str, Field(max_length=MAX_PATH_LENGTH), AfterValidator(lambda text: Path(text).text)]
PatternText = Annotated[str, Field(max_length=MAX_TOPIC_LENGTH), AfterValidator(lambda text: Pattern(text).text)]
FieldName = Annotated[str, Field(min_length=1, max_length=MAX_FIELD_LENGTH), AfterValidator(_printable)]


class FieldSource(Section):
    """Where one field is found. In the config, a path alone stands for `{path: ...}`."""

    path: PathText | None = None
    """Path to the value, or its name in the topic. Default: where the format usually has it."""
    unit: str | None = None
    """The unit that the device sends. Default: the format's usual one."""
    scale: Annotated[float, Field(ge=1e-12, le=1e12)] = 1
    """Multiplies the number first, as for a device that sends tenths."""
    missing: Listed[float] | None = None
    """The numbers that mean no value. They replace the usual codes and bounds."""

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, value: Any) -> Any:
        return {"path": value} if value is None or isinstance(value, str) else value


class Source(Section):
    """A format, and whatever differs from its usual topic, device, time and fields."""

    format: str = Field(default="json", description=f"The device family: {', '.join(FAMILIES)}.")
    topic: Listed[PatternText] = ()
    """A pattern, or a list of them, with `{device}`, `{field}`, `+` and `#`. Default: the format's."""
    device: Listed[PathText] = ()
    """Path to the device's name in the payload. The values at a list of paths are joined by `-`."""
    time: PathText | Literal[False] | None = None
    """Path to the time in the payload, or `false` to use arrival time always."""
    time_format: str | None = None
    """A `strptime` format, for times that are neither ISO 8601 nor counted from 1970."""
    timezone: str | None = None
    """The zone of times that name none, like `Europe/Berlin`. Without it they are not used."""
    fields: dict[FieldName, FieldSource] = Field(default_factory=dict)
    """For each field that is not where the format expects it: a path, or a path and a unit."""

    @field_validator("format")
    @classmethod
    def _known_format(cls, name: str) -> str:
        if name.lower() not in FAMILIES:
            raise ValueError(f"unknown format {name!r}; use one of {', '.join(FAMILIES)}")
        return name.lower()

    @field_validator("time", mode="before")
    @classmethod
    def _path_or_false(cls, time: Any) -> Any:
        if isinstance(time, str):
            return Path(time).text
        if time is not None and time is not False:
            raise ValueError("give the path to the time, or false")
        return time

    @field_validator("time_format")
    @classmethod
    def _usable_time_format(cls, time_format: str | None) -> str | None:
        if time_format is not None:
            check_time_format(time_format)
        return time_format

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name is not None:
            zone_named(name)
        return name
