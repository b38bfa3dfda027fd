"""What the `gateway` and `trainer` command lines share."""

from typing import Any

import click


class _Mistake(click.ClickException):
    exit_code = 78  # EX_CONFIG, on which the systemd unit does not restart


class Commands(click.Group):
    """Shows the user's own mistakes as one message, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        """Run the chosen command."""
        from gateway.core.errors import UnavailableError, UserError

        try:
            return super().invoke(ctx)
        except UserError as error:
            raise _Mistake(str(error)) from None
        except UnavailableError as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if error.filename is None:
                raise
            raise click.ClickException(f"{error.filename}: {error.strerror}") from None
