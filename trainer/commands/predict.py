"""`trainer predict`: calibrate a file."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from trainer.commands.data_options import DataRequest, data_options

if TYPE_CHECKING:
    import pandas as pd

    from gateway.core.arrays import Ints
    from gateway.core.calibrator import Estimates

HEADER = "time,device,value,lower,upper,quality\n"


@click.command()
@click.option("--bundle", required=True, metavar="DIR", type=click.Path(path_type=Path), help="The model to apply.")
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The CSV file to write.")
@data_options
def predict(request: DataRequest, bundle: Path, out: Path) -> None:
    """Calibrate a file of readings, exactly as the gateway would have."""
    from gateway.core.errors import UserError

    if out.exists() and _is_among(out, request.sensor.training.data):
        raise UserError(f"{out} is among the files being read; give --out another name")

    from gateway.bundle import load_bundle
    from gateway.files import replacing
    from trainer.prediction import estimates

    calibrator = load_bundle(bundle)
    colocation = request.load(calibrator.manifest, need_reference=False)
    for note in colocation.notes:
        click.echo(note)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as file:
        count = _write(file, colocation.table, estimates(calibrator, colocation.table))
    click.echo(f"Wrote {count:,} values from {calibrator.manifest.model_id} to {out}")
    if calibrator.manifest.provenance.simulated:
        click.echo("This model was trained on simulated data, so its values say nothing about real air.")


def _is_among(file: Path, places: Iterable[Path]) -> bool:
    """Tell whether a file is one of these files, lies in one of these folders, or matches one of these globs."""
    file = file.resolve()
    patterns = (Path(str(place).replace("{device}", "*")).resolve() for place in places)
    return any(pattern in (file, file.parent) or file.match(str(pattern)) for pattern in patterns)


def _write(file: BinaryIO, table: pd.DataFrame, chunks: Iterable[tuple[Ints, Estimates]]) -> int:
    import numpy as np

    from gateway.core.quality import words
    from gateway.csvtext import inert

    names = np.array([_quoted(inert(str(name))) for name in table["device"].cat.categories], object)
    devices, times = table["device"].cat.codes.to_numpy(), table["time"].to_numpy("datetime64[us]")
    whole_seconds = not (times.view(np.int64) % 1_000_000).any()
    file.write(HEADER.encode())
    count = 0
    for rows, found in chunks:
        stamps = np.datetime_as_string(times[rows], "s" if whole_seconds else "us", "UTC")
        columns = stamps, names[devices[rows]], found.value, found.lower, found.upper, found.flags
        lines = [
            f"{time},{device},{value},{lower},{upper},{' '.join(words(flags))}\n"
            for time, device, value, lower, upper, flags in zip(*(column.tolist() for column in columns), strict=True)
        ]
        file.write("".join(lines).encode())
        count += len(lines)
    return count


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if set(cell) & set(',;"\r\n') else cell
