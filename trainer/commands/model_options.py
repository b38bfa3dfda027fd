"""The options that shape a model. Each reaches its command under the name of a `Recipe` field."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click

from gateway.core.errors import UserError
from trainer.commands.data_options import DataRequest
from trainer.recipe import PRESET_NAMES, QUANTIZATIONS, Recipe

Command = Callable[..., None]

_CONFIGURABLE = {"step", "window", "seed"}


def parse_settings(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, object]:
    """Read `NAME=VALUE` words."""
    import yaml

    settings = {}
    for name, equals, value in (text.partition("=") for text in given):
        if not equals:
            raise click.BadParameter("write it as NAME=VALUE")
        try:
            settings[name.strip()] = yaml.safe_load(value)
        except yaml.YAMLError:
            raise click.BadParameter(f"write the value of {name} as a number, a word or a list like [32,16]") from None
    return settings


seed_option = click.option("--seed", metavar="N", help="The same seed and data give the same model.  [default: 0]")
quantization_option = click.option(
    "--quantization",
    type=click.Choice(["auto", *QUANTIZATIONS]),
    default="auto",
    help="By default, the smallest file within 1% of float32's error.",
)
_OPTIONS = (
    click.option("--step", metavar="DURATION", help="Such as 10min.  [default: the data's coarser cadence]"),
    click.option("--window", metavar="STEPS", help="How much history the model sees."),
    click.option("--preset", type=click.Choice(PRESET_NAMES), help="Sens-BERT's size.  [default: fast]"),
    click.option(
        "--set",
        "settings",
        metavar="NAME=VALUE",
        multiple=True,
        callback=parse_settings,
        help="A hyperparameter. Repeatable.",
    ),
    seed_option,
)


def model_options(command: Command) -> Command:
    """Add the options that `export` and `pretrain` share."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def with_recipe(request: DataRequest, kind: str | None = None, **options: Any) -> tuple[DataRequest, Recipe]:
    """Lay a command's options over the sensor's `training` section, which also tells the loader about the step."""
    flags = {key: value for key in _CONFIGURABLE if (value := options.pop(key, None)) is not None}
    request = replace(request, flags=request.flags | flags)
    training = request.sensor.training
    implied = "sens-bert" if options.get("encoder") or options.get("preset") else None
    configured = {key: value for key, value in training.given.items() if key in _CONFIGURABLE and value is not None}
    recipe = Recipe(kind=(kind or implied or training.model or "auto").lower(), **configured, **options)
    if mistake := recipe.mistake():
        raise UserError(mistake)
    return request, recipe
