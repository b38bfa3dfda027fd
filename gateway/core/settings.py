"""The base of config sections, and the settings of a single device."""

import re
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from gateway.core.spelling import parse_duration, parse_moment


def _listed(given: object) -> object:
    return given if isinstance(given, list | tuple) else () if given is None else (given,)


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    if "\0" in str(path):
        raise ValueError("is not a path")
    return Path(info.context["folder"], path) if info.context else path


def _plain(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise ValueError("may hold up to 64 letters, digits, `_`, `-` and `.`")
    return name


Item = TypeVar("Item")
Listed = Annotated[tuple[Item, ...], BeforeValidator(_listed)]
"""A list, for which a single item may stand."""
ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
Name = Annotated[str, AfterValidator(_plain)]
Port = Annotated[int, Field(ge=1, le=65535)]
Moment = Annotated[float, BeforeValidator(lambda given: parse_moment(str(given)))]
"""Seconds since the epoch."""
Duration = Annotated[float, BeforeValidator(lambda given: parse_duration(given) if isinstance(given, str) else given)]
"""Seconds."""


class Section(BaseModel):
    """A part of the config file. Its keys' docstrings are the config reference."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class DeviceSettings(Section):
    """What the operator knows about one unit."""

    gain: Annotated[float, Field(gt=0, le=1000)] = 1
    """Multiplies the model's value."""
    offset: Annotated[float, Field(ge=-1e9, le=1e9)] = 0
    """Added after the gain, in the value's unit."""
    replaced: Moment | None = None
    """When a new sensor was fitted (UTC unless an offset is given). Window, baseline and adjustment start anew."""
    ignore: bool = False
    """Skip this device's messages and forget it: a retired unit, or a neighbour's."""
