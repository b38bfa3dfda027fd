"""`trainer export`: train a model and write its bundle."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from trainer.commands.data_options import DataRequest, data_options
from trainer.commands.model_options import model_options, quantization_option, with_recipe
from trainer.models import LEARNED, PUBLISHED
from trainer.progress import progress_bar
from trainer.recipe import OUTLIER_RULES, Recipe

if TYPE_CHECKING:
    from trainer.outcome import Outcome

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.option("--model", "kind", metavar="KIND", help=f"{', '.join(LEARNED)}; or a formula: {', '.join(PUBLISHED)}.")
@click.option("--out", metavar="DIR", type=_FOLDER, help="[default: the sensor's `bundle`, or models/SENSOR]")
@model_options
@click.option("--encoder", metavar="DIR", type=_FOLDER, help="Fine-tune Sens-BERT from `trainer pretrain`'s encoder.")
@click.option(
    "--tune",
    "tune_seconds",
    metavar="[SECONDS]",
    type=click.FloatRange(0, 86_400),
    default=0,
    is_flag=False,
    flag_value=120,
    help="Search for hyperparameters with 10-fold validation, for 120 seconds unless given.",
)
@click.option("--repeats", metavar="N", type=click.IntRange(1, 20), default=1, help="Average this many trainings.")
@click.option("--outliers", type=click.Choice(OUTLIER_RULES), default="faults", help="Which rows to leave out.")
@quantization_option
@data_options
def export(request: DataRequest, out: Path | None, **options: Any) -> None:
    """Train a model on co-location data, and write a bundle for the gateway."""
    request, recipe = with_recipe(request, **options)

    from trainer.bundles import check_destination

    check_destination(folder := out or request.sensor.bundle)
    outcome = _published(request, recipe) if recipe.kind in PUBLISHED else _learned(request, recipe)

    from trainer.delivery import deliver

    deliver(outcome, folder)


def _learned(request: DataRequest, recipe: Recipe) -> Outcome:
    colocation = request.load()
    with progress_bar() as progress:
        from trainer.training import train

        return train(colocation, recipe, progress)


def _published(request: DataRequest, recipe: Recipe) -> Outcome:
    from trainer.candidates import family_of
    from trainer.formulas import publish, put_to_test
    from trainer.models.published import Published

    family = family_of(recipe)
    assert isinstance(family, Published)
    outcome = publish(family, recipe.step)
    if not request.sensor.training.data:
        return outcome
    return put_to_test(outcome, request.load(outcome.package.manifest))
