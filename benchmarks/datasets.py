"""The public data sets, read through the configs in examples/ from a folder laid out as `trainer fetch` leaves it."""

from pathlib import Path
from typing import Any

import click

from gateway.core.errors import UserError
from trainer.data.colocation import Colocation
from trainer.data.config import find_sensor
from trainer.data.loading import load

EXAMPLES = Path(__file__).parent.parent / "examples"

folder_argument = click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))


def example(folder: Path, name: str, sensor: str, **settings: Any) -> Colocation:
    """Load a sensor of examples/NAME.yaml from FOLDER/NAME/. `settings` replace those of its `training` section."""
    training = find_sensor(sensor, EXAMPLES / f"{name}.yaml", settings).training
    try:
        return load(training.replace(data=tuple(folder / name / path.name for path in training.data)))
    except UserError as error:
        raise click.ClickException(str(error)) from None
