"""A sensor's `training` section: where its co-location data is, and how to read it."""

import re
from dataclasses import field, fields
from pathlib import Path
from typing import Annotated, Literal

from voluptuous import Length, Range

from gateway.core.manifest import MAX_INPUTS, MAX_WINDOW
from gateway.core.records import Before
from gateway.core.settings import Duration, Listed, Section
from gateway.formats.times import zone_named

RESERVED = ("time", "device", "reference")
DEVICE = "{device}"
SITE = "{site}"

ONE_DEVICE = "none"

FLAGS = {
    "inputs": "--input",
    "time": "--time-column",
    "device": "--device-column",
    "reference.column": "--reference",
    **{
        key: "--" + re.sub("[._]", "-", key)
        for common in ("data", "timezone", "date_order", "stamp", "where")
        for key in (common, f"reference.{common}")
    },
    **{key: f"--{key}" for key in ("quantity", "unit", "decimal", "sheet", "missing", "clock")},
    **{f"reference.{key}": f"--reference-{key}" for key in ("unit", "shift", "period")},
}
"""The flag of each setting that has one."""

DateOrder = Literal["dmy", "mdy", "ymd"]


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise ValueError("must be the name of a text encoding, such as cp1251 or shift_jis") from None
    return name


def _zone(name: object) -> object:
    if not isinstance(name, str | None):
        raise ValueError("must be a name like Europe/Berlin or an offset like UTC-5")
    if name is not None:
        zone_named(name)
    return name


def _word(value: object) -> object:
    """YAML reads `yes`, `no` and `true` as booleans; in a file they are words."""
    return str(value).lower() if isinstance(value, bool) else value


def _column(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("YAML reads this word as true or false; put it in quotes")
    return {"column": value} if isinstance(value, str | int | None) else value


def _by_name(value: object) -> object:
    names = [value] if isinstance(value, str) else value
    if not isinstance(names, list | tuple):
        return names
    if not all(isinstance(name, str) for name in names):
        raise ValueError("must be a list of names (put `no` in quotes), or lines of `name: column`")
    return dict.fromkeys(names)


def _switch(value: object) -> object:
    return {True: {}, False: None}[value] if isinstance(value, bool) else value


def _input_name(name: str) -> str:
    if name in RESERVED or not name.strip():
        raise ValueError("cannot be the name of an input")
    return name


Words = Listed[Annotated[str, Before(_word)]]


class Column(Section):
    """Where one input is. A column's name alone will do."""

    column: str | None = None
    """The header, in any letter case. `*` matches any text, and `{device}` the name of each unit in a wide file."""
    unit: str | None = None
    """The unit in the file, where the header does not say."""
    above: float | None = None
    """Values up to this one are faults. In the file's unit."""
    below: float | None = None
    """Values from this one up are faults. In the file's unit."""


class Long(Section):
    """The columns of a file that has one row per time and parameter. Each parameter then counts as a column."""

    name: str
    """The column that names each row's parameter."""
    value: str
    """The column that holds its value."""
    unit: str | None = None
    """The column that gives its unit."""


class Files(Section):
    """How to read one set of files."""

    data: Listed[Path] = ()
    """Files, folders or globs. `{device}` in a path matches each unit's name."""
    sheet: str | None = None
    """The sheet of a workbook. By default, every sheet that has the columns."""
    encoding: Annotated[str, _encoding] | None = None
    """Of text files that are not UTF-8, UTF-16 or Windows-1252."""
    time: Words = ()
    """The time column, or a date and a time column."""
    date_order: DateOrder | None = None
    """Needed where the dates allow more than one order."""
    time_format: str | None = None
    """A `strptime` format, for spellings that are not recognised."""
    timezone: Annotated[str | None, Before(_zone)] = None
    """Of times that carry no offset. UTC by default."""
    stamp: Literal["start", "end"] = "start"
    """Which end of its averaging interval a time marks."""
    shift: Annotated[Duration, Range(-1e9, 1e9)] = 0
    """Added to every time, to correct a clock."""
    decimal: Literal[".", ","] | None = None
    """Needed where `1,234` could be either."""
    missing: Words = ()
    """Numbers and words that stand for no value."""
    where: dict[str, Words] = field(default_factory=dict)
    """Keep only rows in which each of these columns holds one of the given values."""
    long: Long | None = None
    """Needed where a long file's headers are not the usual ones, such as `Parameter`, `Value` and `Unit`."""

    def cure(self, key: str) -> str:
        """Name a setting of these files for a message, with its flag if it has one."""
        prefix = "reference." if isinstance(self, Reference) else ""
        flag = FLAGS.get(prefix + key)
        return f"`{prefix}{key}` ({flag})" if flag else f"`{prefix}{key}`"


class Reference(Files, Column):
    """The reference instrument: a column of the sensor's files or, with `data`, of its own."""

    period: Annotated[Duration, Range(1, 31 * 86_400)] | None = None
    """How long each value was averaged over. By default, the time between values."""
    site: str | None = None
    """The column that names the site, where the reference's own files hold several."""
    beside: dict[str, str] = field(default_factory=dict)
    """Each device's site, which stands for `{site}` in `column` or `data`, or is found in the `site` column."""

    def check(self) -> None:
        """Refuse settings for files that the reference does not have."""
        of_files = {"site", *(each.name for each in fields(Files))}
        misplaced = self.given.keys() & of_files - {"data", "stamp", "shift", "missing"}
        if misplaced and not self.data:
            raise ValueError(f"{min(misplaced)} describes the reference's own files; add `data`, or move it up a level")


class Simulation(Section):
    """A simulated co-location of PM2.5 sensors, for demos and tests. Its inputs are pm25, temperature and humidity."""

    devices: Annotated[int, Range(1, 100)] = 3
    """How many units stand beside the reference."""
    days: Annotated[float, Range(1, 366)] = 30
    """How long they stand there."""
    step: Annotated[Duration, Range(60, 86_400)] = 600
    """The time between readings."""
    seed: Annotated[int, Range(0)] = 0
    """Picks the weather, the pollution and the noise."""


class Training(Files):
    """What `trainer export` learns from. A tidy file needs only `data`."""

    simulate: Annotated[Simulation | None, Before(_switch)] = None
    """Use the simulator where there is no `data`."""
    device: str | None = None
    """The column that names the unit, or `none` if all rows are one unit's."""
    devices: Words = ()
    """Keep only these units."""
    inputs: Annotated[
        dict[Annotated[str, _input_name], Annotated[Column, Before(_column)]],
        Before(_by_name),
        Length(max=MAX_INPUTS),
    ] = field(default_factory=dict)
    """Each input's field name and column, the raw signal first. By default, every column of numbers."""
    reference: Annotated[Reference, Before(_column)] = Reference()
    """The reference's column, or a section that says where it is. By default it is found by its name."""
    clock: Literal["check", "accept"] = "check"
    """`accept` trains on separate files although their clocks seem to differ."""
    quantity: str | None = None
    """What is measured, such as `pm25` or `no2`."""
    unit: str | None = None
    """Of the calibrated value. The reference is converted to it."""
    model: str | None = None
    """The kind of model, as `--model` takes it. `auto` by default."""
    step: Annotated[Duration, Range(0.001, 7 * 86_400)] | None = None
    """By default, the coarser of the sensor's and the reference's cadence."""
    window: Annotated[int, Range(1, MAX_WINDOW)] | None = None
    """Steps of history that the model sees."""
    seed: Annotated[int, Range(0, 2**32 - 1)] | None = None
    """Makes training repeatable."""
