"""`trainer recalibrate`: update a bundle from a short new co-location."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from gateway.core.errors import UserError
from trainer.commands.data_options import DataRequest, data_options
from trainer.commands.model_options import quantization_option, seed_option, with_recipe
from trainer.progress import progress_bar

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.option("--bundle", metavar="DIR", type=_FOLDER, help="The model to update.  [default: the sensor's `bundle`]")
@click.option("--out", metavar="DIR", type=_FOLDER, help="Where the update goes.  [default: over the old bundle]")
@seed_option
@quantization_option
@data_options
def recalibrate(request: DataRequest, bundle: Path | None, out: Path | None, **options: Any) -> None:
    """Update a bundle from a short new co-location, unless the old one does as well on held-back data."""
    from trainer.bundles import check_destination

    request, recipe = with_recipe(request, "auto", **options)
    bundle = request.bundle(bundle)
    check_destination(out or bundle)

    from gateway.bundle import load_bundle

    previous = load_bundle(bundle)
    colocation = replace(request, flags=request.flags | {"step": previous.manifest.step}).load(previous.manifest)
    if colocation.simulated and not previous.manifest.provenance.simulated:
        raise UserError(f"simulated data cannot update {bundle}; name the new co-location with --data")
    with progress_bar() as progress:
        from trainer import recalibration
        from trainer.delivery import deliver
        from trainer.terminal import say, summarise

        outcome = recalibration.recalibrate(previous, bundle, colocation, recipe, progress)
    if recalibration.is_better(outcome):
        deliver(outcome, out or bundle)
    else:
        summarise(outcome)
        say(f"The update is no better than {previous.manifest.model_id}. Kept {bundle}, and wrote nothing.")
