"""`trainer fetch`: download a public data set."""

from pathlib import Path

import click

from trainer.data.public import DATA_SETS, fetch_files


@click.command()
@click.argument("name", type=click.Choice(list(DATA_SETS), case_sensitive=False), required=False)
@click.option("--out", metavar="DIR", type=click.Path(file_okay=False, path_type=Path), help="[default: data/NAME]")
@click.option("--source", metavar="URL|DIR", help="A mirror or a local folder that holds the same files.")
def fetch(name: str | None, out: Path | None, source: str | None) -> None:
    """Download a public co-location data set and check its hashes, or list the sets."""
    for key in [name] if name else DATA_SETS:
        data_set = DATA_SETS[key]
        click.echo(f"{key}: {data_set.about}.\n  Credit: {data_set.credit}.\n  Terms: {data_set.terms}.")
        click.echo(f"  Source: https://github.com/{data_set.repository}")
    if name:
        for path in fetch_files(name, out or Path("data", name), source):
            click.echo(f"{path}: SHA-256 checked")
        click.echo(f"examples/{name}.yaml, in Calibrair's source, trains on these files.")
