"""Print results as Markdown, a row at a time, since a table may take minutes."""

from collections.abc import Iterable, Sequence

import click


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a title and a table."""
    click.echo(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        click.echo(f"| {' | '.join(row)} |")
