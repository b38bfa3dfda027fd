"""The options that shape a model. Each reaches its command under the name of a `Recipe` field."""

from collections.abc import Callable

import click

from trainer.recipe import PRESET_NAMES, QUANTIZATIONS

Command = Callable[..., None]


def _settings(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, object]:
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
        callback=_settings,
        help="A hyperparameter. Repeatable.",
    ),
    seed_option,
)


def model_options(command: Command) -> Command:
    """Add the options that `export` and `pretrain` share."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
