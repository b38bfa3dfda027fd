"""What the `gateway` and `trainer` command lines share."""

from typing import Any

import click

CONFIG_ERROR = 78
"""EX_CONFIG. The systemd unit does not restart on it."""


class Commands(click.Group):
    """Shows the user's own mistakes as one message, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        """Run the chosen command."""
        from gateway.core.errors import UserError

        try:
            return super().invoke(ctx)
        except UserError as error:
            failure = click.ClickException(str(error))
            failure.exit_code = CONFIG_ERROR
            raise failure from None
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}") from None
