"""`trainer compare`: score models by input sets by splits."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from gateway.core.errors import UserError
from trainer.commands.data_options import DataRequest, csv_name, data_options
from trainer.commands.model_options import parse_settings, seed_option, with_recipe
from trainer.models import LEARNED
from trainer.progress import progress_bar
from trainer.recipe import OUTLIER_RULES, PRESET_NAMES, Recipe

KINDS = ("regression", "forest", "boosting", *LEARNED)
CO_PAPER = ("regression", "forest", "boosting", "mlp", "lstm", "cnn")


def _models(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, Recipe]:
    recipes = {}
    for text in given or CO_PAPER:
        kind, *words = re.split(r"\s+(?=[\w.]+=)", text.strip())
        kind, settings = kind.lower(), parse_settings(context, option, tuple(words))
        if kind not in KINDS:
            raise click.BadParameter(f"there is no model {kind!r}; use one of {', '.join(KINDS)}")
        if settings and kind in ("regression", "auto"):
            raise click.BadParameter(f"{kind} has no settings")
        own: dict[str, Any] = {}
        if kind == "sens-bert" and "preset" in settings:
            own["preset"] = click.Choice(PRESET_NAMES).convert(settings.pop("preset"), option, context)
        if kind == "sens-bert" and "encoder" in settings:
            own["encoder"] = Path(str(settings.pop("encoder")))
        recipes[" ".join([kind, *words])] = Recipe(kind=kind, settings=settings, **own)
    return recipes


def _splits(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[tuple[float, bool]]:
    splits = []
    for text in given:
        found = re.fullmatch(r"(forward|shuffled):([1-9]\d?)%?", text.strip().lower())
        if not found:
            raise click.BadParameter("write the order and the percent that trains, as in forward:80 or shuffled:90")
        splits.append((int(found[2]) / 100, found[1] == "shuffled"))
    return list(dict.fromkeys(splits))


@click.command()
@click.option(
    "--model",
    "models",
    metavar="'KIND [NAME=VALUE]...'",
    multiple=True,
    callback=_models,
    help=f"{', '.join(KINDS)}; with any hyperparameters. Repeatable.  [default: {', '.join(CO_PAPER)}]",
)
@click.option(
    "--input-set",
    "input_sets",
    metavar="NAME,...",
    multiple=True,
    help="Inputs to use with the signal. Repeatable.  [default: none; temperature and humidity; all]",
)
@click.option(
    "--split",
    "splits",
    metavar="forward|shuffled:PERCENT",
    multiple=True,
    default=["forward:80"],
    show_default=True,
    callback=_splits,
    help="The share that trains. Shuffling flatters, and serves to compare with papers. Repeatable.",
)
@click.option("--outliers", type=click.Choice(OUTLIER_RULES), default="faults", help="Which rows to leave out.")
@click.option("--runs", metavar="N", type=click.IntRange(1, 100), default=1, help="Average the scores of N seeds.")
@click.option("--repeats", metavar="N", type=click.IntRange(1, 20), default=1, help="Average N trainings in each run.")
@click.option("--tune", metavar="SECONDS", type=click.FloatRange(0, 86_400), default=0, help="Tune each model first.")
@seed_option
@click.option(
    "--out",
    metavar="FILE.csv",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=csv_name,
    help="Save every score.",
)
@data_options
def compare(
    request: DataRequest,
    models: dict[str, Recipe],
    input_sets: tuple[str, ...],
    splits: list[tuple[float, bool]],
    outliers: str,
    runs: int,
    repeats: int,
    tune: float,
    seed: str | None,
    out: Path | None,
) -> None:
    """Compare models, sets of inputs and splits on co-location data."""
    request, shared = with_recipe(request, "auto", seed=seed)
    common: dict[str, Any] = {"step": shared.step, "window": shared.window, "tune_seconds": tune, "repeats": repeats}
    models = {name: replace(recipe, **common) for name, recipe in models.items()}
    colocation = request.load()
    if out and out.exists() and out.name in colocation.sources:
        raise UserError(f"{out} has the name of a file being read; give --out another name")

    from trainer import comparison, comparison_table

    chosen = [[name.strip() for name in text.split(",") if name.strip()] for text in input_sets]
    inputs, divisions = chosen or comparison.scenarios(colocation.inputs), [comparison.Division(*s) for s in splits]
    seeds, results = range(shared.seed, shared.seed + runs), list[comparison.Result]()
    try:
        with progress_bar() as progress:
            results.extend(
                comparison.compare(
                    colocation, models, inputs, divisions, outliers=outliers, seeds=seeds, progress=progress
                )
            )
    finally:  # an interrupted comparison keeps what it has found
        if results:
            comparison_table.show(results, colocation)
            if out:
                comparison_table.save(results, out)
                click.echo(f"Wrote {len(results):,} results to {out}")
