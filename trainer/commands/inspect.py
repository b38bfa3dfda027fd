"""`trainer inspect`: show what a file holds, and propose its config."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gateway.core.errors import UserError
from gateway.core.spelling import duration
from trainer.commands.data_options import DataRequest, data_options

if TYPE_CHECKING:
    from trainer.data.inspection.survey import Profile, Survey

MAX_LINES = 60
"""Of each list."""


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1)
@click.option("--out", metavar="FILE.yaml", type=click.Path(path_type=Path), help="Save the proposed config.")
@data_options
def inspect(request: DataRequest, files: tuple[str, ...], out: Path | None) -> None:
    """Show a file's columns, cadence, gaps and suspect values, and propose a config."""
    if files:
        request = replace(request, flags=request.flags | {"data": (*files, *request.flags.get("data", ()))})
    sensor = request.sensor
    if not sensor.training.data:
        raise UserError("name a file to inspect")
    if out and out.exists():
        raise UserError(f"{out} exists; give --out a new name")

    from trainer.data.files.cairsense import sensor_of
    from trainer.data.files.sources import open_sources
    from trainer.data.inspection.proposal import propose
    from trainer.data.inspection.survey import survey

    found = survey(open_sources(sensor.training), sensor.training)
    click.echo("\n".join(_describe(found)))
    if known := sorted({name for sheet in found.sheets if (name := sensor_of(sheet))}):
        click.echo(f"\nThis CAIRSENSE workbook needs no config: give `trainer export` --sensor {' or '.join(known)}.")
        return
    config = propose(found, sensor.training, sensor.name or "sensor", out.parent if out else Path())
    click.echo(f"\nProposed config\n\n{config}", nl=False)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(config, encoding="utf-8")
        click.echo(f"\nWrote {out}. See to the comments at its end, then run `trainer export --config {out}`.")


def _describe(found: Survey) -> Iterator[str]:
    from trainer.data.inspection.survey import coverage

    yield from found.ledger.lines()
    yield from _section("Columns", _aligned([_HEADINGS, *map(_cells, found.columns)]))
    measured = {column.header for column in found.columns}
    others = {header.text: None for sheet in found.sheets for header in sheet.headers if header not in measured}
    yield f"  Other columns: {', '.join(filter(None, others))}"
    yield from _section("Cadence and gaps", [f"{name}: {coverage(times)}" for name, times in found.times.items()])
    suspects = [f"{column.header.text}: {'; '.join(column.suspects)}" for column in found.columns if column.suspects]
    yield from _section("Suspect values", suspects or ["None."])


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    yield f"\n{title}"
    yield from (f"  {line}" for line in lines[:MAX_LINES])
    if len(lines) > MAX_LINES:
        yield f"  and {len(lines) - MAX_LINES:,} more"


_HEADINGS = ("name", "read as", "unit", "values", "every", "lowest", "median", "highest")


def _cells(column: Profile) -> tuple[str, ...]:
    header = column.header
    meaning = f"{'reference' if header.is_reference else ''} {header.field or ''}".strip()
    spread = [f"{value:.5g}" for value in column.spread] or [""] * 3
    every = duration(column.cadence) if column.cadence else ""
    return header.text, meaning, header.unit or "", f"{column.count:,}", every, *spread


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    sides = "<<<>>>>>"
    return [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)).rstrip()
        for row in rows
    ]
