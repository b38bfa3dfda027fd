"""The `trainer` command. Each subcommand imports TensorFlow and pandas only once its options have been checked."""

from typing import Any

import click

from gateway.commands import Commands
from trainer.commands.compare import compare
from trainer.commands.demo import demo
from trainer.commands.evaluate import evaluate
from trainer.commands.export import export
from trainer.commands.fetch import fetch
from trainer.commands.inspect import inspect
from trainer.commands.predict import predict
from trainer.commands.pretrain import pretrain
from trainer.commands.recalibrate import recalibrate


class _Commands(Commands):
    def invoke(self, ctx: click.Context) -> Any:
        """Run the chosen command, and add the cure to two errors that do not name theirs."""
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            if "extra argument" not in error.message:
                raise
            cure = "Put a pattern or a name with spaces in quotes, as in --data '*.csv', or repeat the option."
            raise click.UsageError(f"{error.message}. {cure}", error.ctx) from None
        except ModuleNotFoundError as error:  # the base install has the command, but not its libraries
            cure = "install Calibrair with its trainer: `pip install '.[trainer]'` in a checkout"
            raise click.ClickException(f"{error.name} is not installed; {cure}") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="calibrair")
def main() -> None:
    """Train calibration models for low-cost air sensors, and export them for the gateway."""


main.add_command(compare)
main.add_command(demo)
main.add_command(evaluate)
main.add_command(export)
main.add_command(fetch)
main.add_command(inspect)
main.add_command(predict)
main.add_command(pretrain)
main.add_command(recalibrate)
