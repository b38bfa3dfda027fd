"""`trainer export`: train a model and write its bundle."""

from pathlib import Path

import click

from trainer.commands.data_options import DataRequest, data_options
from trainer.models import LEARNED, PUBLISHED
from trainer.progress import progress_bar
from trainer.recipe import Recipe


@click.command()
@click.option("--model", type=click.Choice([*LEARNED, *PUBLISHED]))
@click.option("--out", metavar="DIR", type=click.Path(path_type=Path))
@data_options
def export(request: DataRequest, model: str | None, out: Path | None) -> None:
    """Train a model on co-location data, and write a bundle for the gateway."""
    sensor = request.sensor
    colocation = request.load()
    from trainer.delivery import deliver
    from trainer.training import train

    with progress_bar() as progress:
        outcome = train(colocation, Recipe(kind=model or sensor.training.model or "auto"), progress)
    deliver(outcome, out or sensor.bundle)
