"""`trainer pretrain`: train a Sens-BERT encoder on readings that have no reference."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from trainer.commands.data_options import DataRequest, data_options
from trainer.commands.model_options import model_options, with_recipe
from trainer.progress import progress_bar

ROUNDS = 60
"""More than within an export, since an encoder is trained once and used often."""


@click.command()
@click.option(
    "--out",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The encoder's folder.",
)
@model_options
@data_options
def pretrain(request: DataRequest, out: Path, **options: Any) -> None:
    """Train a Sens-BERT encoder on readings alone, for `trainer export --encoder`."""
    from trainer.bundles import check_destination

    request, recipe = with_recipe(request, "sens-bert", **options)
    check_destination(out, for_encoder=True)
    colocation = request.load(need_reference=False)
    with progress_bar() as progress:
        progress("Pre-training", 0)
        from trainer import pretraining
        from trainer.candidates import family_of
        from trainer.models.sens_bert import SensBert

        family = family_of(replace(recipe, settings={"pretraining_rounds": ROUNDS, **recipe.settings}))
        assert isinstance(family, SensBert)
        encoder = pretraining.pretrain(colocation, family, recipe.seed, recipe.step)
    encoder.save(out)
    losses = encoder.description.losses
    click.echo(f"The error on masked spans fell from {losses[0]:.3f} to {min(losses):.3f} of an input's variance.")
    click.echo(f"Wrote the encoder to {out}. Fine-tune it with `trainer export --encoder {out}`.")
