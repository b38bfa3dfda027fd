"""The options with which every command names its data, and says how to read it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gateway.core.errors import UserError

if TYPE_CHECKING:
    from gateway.core.manifest import Manifest
    from trainer.data.colocation import Colocation
    from trainer.data.config import Sensor


@dataclass(frozen=True)
class DataRequest:
    """The data that a command was given. Nothing is read until it is asked for."""

    name: str | None
    config: Path | None
    flags: dict[str, Any]
    """Keyed as the `training` section is."""

    @cached_property
    def sensor(self) -> Sensor:
        """The sensor's settings. Asking is quick, and finds mistakes in the config."""
        from trainer.data.config import find_sensor

        return find_sensor(self.name, self.config, self.flags)

    def bundle(self, given: Path | None) -> Path:
        """Return the existing bundle that a command works on: the one given, or else the sensor's."""
        if given is None and self.sensor.name is None:
            raise click.UsageError("name the model with --bundle, or a sensor of the config with --sensor")
        return given or self.sensor.bundle

    def load(self, bundle: Manifest | None = None, *, need_reference: bool = True) -> Colocation:
        """Read the data, and print what was read. With a bundle, read that bundle's inputs in its units."""
        sensor = self.sensor
        if not (sensor.training.data or sensor.training.simulate):
            raise UserError(sensor.lack)
        from trainer.data.loading import load

        colocation = load(sensor.training, sensor.name, bundle, need_reference=need_reference)
        click.echo("\n".join(colocation.notes))
        return colocation


def csv_name(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
    """Refuse to write CSV under the name of another format, which no program would then open."""
    if path and path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json", ".tsv", ".gz"):
        raise click.BadParameter(f"the file is CSV, which spreadsheets open too; name it {path.with_suffix('.csv')}")
    return path


def _inputs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, dict[str, str]]:
    from gateway.core.units import known_unit

    inputs = {}
    for name, _, place in (text.partition("=") for text in given):
        column, colon, unit = place.rpartition(":")
        found = {"column": column, "unit": unit} if colon and known_unit(unit) else {"column": place}
        inputs[name] = {key: value for key, value in found.items() if value}
    return inputs


def _filters(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, list[str]]:
    filters: dict[str, list[str]] = {}
    for column, equals, value in (text.partition("=") for text in given):
        if not equals:
            raise click.BadParameter("write it as COLUMN=VALUE")
        filters.setdefault(column, []).append(value)
    return filters


_OPTIONS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "sensor": ("--sensor NAME", "The sensor type, as named in the config.", {}),
    "config": ("--config FILE", "The config file.  [default: ./config.yaml]", {"type": click.Path(path_type=Path)}),
    "data": ("--data FILE", "A CSV, Excel or Parquet file, a folder or a glob. Repeatable.", {"multiple": True}),
    "quantity": ("--quantity NAME", "What is measured, such as pm25 or no2.", {}),
    "unit": ("--unit UNIT", "The unit of the calibrated value.", {}),
    "inputs": (
        "--input NAME[=COLUMN[:UNIT]]",
        "An input, the raw signal first. Repeatable.",
        {"multiple": True, "callback": _inputs},
    ),
    "time": ("--time-column COLUMN", "The time column; twice for a date and a time.", {"multiple": True}),
    "device": ("--device-column COLUMN", "The column that names the unit.", {}),
    "timezone": ("--timezone ZONE", "Of times without an offset.  [default: UTC]", {}),
    "date_order": ("--date-order dmy|mdy|ymd", "For dates such as 01/02/2024.", {}),
    "stamp": ("--stamp start|end", "Which end of its interval a time marks.  [default: start]", {}),
    "decimal": ("--decimal .|,", "The decimal mark, for numbers such as 1,234.", {}),
    "sheet": ("--sheet NAME", "The sheet of a workbook.", {}),
    "missing": ("--missing CODE", "A number or word that means no value. Repeatable.", {"multiple": True}),
    "where": ("--where COLUMN=VALUE", "Keep only such rows. Repeatable.", {"multiple": True, "callback": _filters}),
    "reference_column": ("--reference COLUMN", "The reference's column.", {}),
    "reference_unit": ("--reference-unit UNIT", "The reference's unit in the file.", {}),
    "reference_data": ("--reference-data FILE", "The reference's own file. Repeatable.", {"multiple": True}),
    "reference_timezone": ("--reference-timezone ZONE", "Of that file's times.  [default: as --timezone]", {}),
    "reference_date_order": ("--reference-date-order dmy|mdy|ymd", "Of that file's dates.", {}),
    "reference_where": (
        "--reference-where COLUMN=VALUE",
        "Keep only such rows of that file. Repeatable.",
        {"multiple": True, "callback": _filters},
    ),
    "reference_period": ("--reference-period DURATION", "What each reference value is a mean of, such as 24h.", {}),
    "reference_stamp": ("--reference-stamp start|end", "Which end of its interval a reference time marks.", {}),
    "reference_shift": ("--reference-shift DURATION", "Added to the reference's times, such as -1h.", {}),
    "clock": ("--clock check|accept", "Whether a clock offset between files stops the command.", {}),
}


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the data options, which reach it as one argument, `request: DataRequest`."""

    @wraps(command)
    def with_request(**arguments: Any) -> None:
        given = {key: value for key in _OPTIONS if (value := arguments.pop(key))}
        name, config = given.pop("sensor", None), given.pop("config", None)
        reference = {
            key.removeprefix("reference_"): given.pop(key) for key in list(given) if key.startswith("reference_")
        }
        command(request=DataRequest(name, config, given | {"reference": reference}), **arguments)

    for key, (usage, text, settings) in reversed(_OPTIONS.items()):
        flag, metavar = usage.split()
        click.option(flag, key, metavar=metavar, help=text, **settings)(with_request)
    return with_request
