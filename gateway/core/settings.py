"""The base of config sections, and the settings of a single device."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Moment = Annotated[datetime, AfterValidator(lambda moment: moment.replace(tzinfo=moment.tzinfo or UTC))]


class Section(BaseModel):
    """A part of the config file. Its keys' docstrings are the config reference."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )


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
