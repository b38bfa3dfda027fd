"""Time `trainer export` and `trainer predict` on a simulated year of minute data from 20 devices, as one CSV file."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click

from benchmarks.markdown import print_table

TRAINER = Path(sys.executable).with_name("trainer")


def write_table(path: Path, devices: int, days: int) -> int:
    """Write a tidy file, and return how many rows it has."""
    import pyarrow as pa
    from pyarrow import csv

    from trainer.data.simulator import simulate

    table = simulate(devices=devices, days=days, step=60).drop(columns="true").astype({"device": str})
    table["time"] = table["time"].dt.as_unit("s")
    csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path)
    return len(table)


def timed(folder: Path, count: int, *arguments: str) -> list[str]:
    """Run the trainer, and return its wall and CPU time, its rows per CPU second, and its peak memory."""
    started = time.monotonic()
    process = subprocess.Popen([TRAINER, *arguments, "--data", "table.csv"], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"trainer {arguments[0]} failed")
    wall, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    return [f"{wall:.0f}", f"{cpu:.0f}", f"{count / cpu:,.0f}", f"{usage.ru_maxrss / 2**20:.1f}"]


def rows(folder: Path, count: int) -> Iterator[list[str]]:
    """Yield a row for each command."""
    for kind in ("auto", "cnn"):
        yield [f"`export --model {kind}`", *timed(folder, count, "export", "--model", kind, "--out", kind)]
    yield ["`predict`, `cnn`", *timed(folder, count, "predict", "--bundle", "cnn", "--out", "values.csv")]


@click.command(help=__doc__)
@click.option("--devices", default=20, show_default=True)
@click.option("--days", default=365, show_default=True)
def main(devices: int, days: int) -> None:
    """Print the table."""
    with tempfile.TemporaryDirectory() as name:
        # In a process of its own, since a child's peak memory starts from that of its parent.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as writer:
            count = writer.submit(write_table, Path(name, "table.csv"), devices, days).result()
        header = ["Command", "Wall, s", "CPU, s", "Rows per CPU second", "Peak memory, GB"]
        print_table(f"{count:,} simulated rows.", header, rows(Path(name), count))


if __name__ == "__main__":
    main()
