"""`trainer predict`: calibrate a file."""

from collections.abc import Iterable
from pathlib import Path

import click

from gateway.core.errors import UserError
from trainer.commands.data_options import DataRequest, csv_name, data_options


@click.command()
@click.option(
    "--bundle", metavar="DIR", type=click.Path(path_type=Path), help="The model to apply.  [default: the sensor's]"
)
@click.option(
    "--out",
    required=True,
    metavar="FILE.csv",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=csv_name,
    help="The CSV file to write.",
)
@data_options
def predict(request: DataRequest, bundle: Path | None, out: Path) -> None:
    """Calibrate a file of readings, exactly as the gateway would have."""
    if out.exists() and _is_among(out, request.sensor.training.data):
        raise UserError(f"{out} is among the files being read; give --out another name")

    from gateway.bundle import load_bundle
    from gateway.files import replacing
    from trainer.prediction import write_csv

    calibrator = load_bundle(request.bundle(bundle))
    colocation = request.load(calibrator.manifest, need_reference=False)
    out.parent.mkdir(parents=True, exist_ok=True)
    with replacing(out) as file:
        count = write_csv(file, calibrator, colocation.table)
    click.echo(f"Wrote {count:,} values from {calibrator.manifest.model_id} to {out}")
    if calibrator.manifest.provenance.simulated:
        click.echo("This model was trained on simulated data, so its values say nothing about real air.")


def _is_among(file: Path, places: Iterable[Path]) -> bool:
    """Tell whether a file is one of these files, lies in one of these folders, or matches one of these globs."""
    file = file.resolve()
    patterns = (Path(str(place).replace("{device}", "*")).resolve() for place in places)
    return any(pattern in (file, file.parent) or file.match(str(pattern)) for pattern in patterns)
