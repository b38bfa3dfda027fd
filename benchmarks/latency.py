"""Time from a device's publish to the subscriber's receipt, at a steady rate: alone, with scrapes, with a snapshot."""

import threading
import time
from pathlib import Path

import click
import numpy as np
import psutil

from benchmarks.bench import BUNDLE, Bench, cpu_seconds, open_bench
from benchmarks.traffic import names
from gateway.store.pace import SUSTAINED_SECONDS
from gateway.store.snapshot import SNAPSHOT_FILE
from gateway.store.store import MIN_SNAPSHOT_ROWS, SNAPSHOT_ROWS_PER_DEVICE

SCRAPE_SECONDS = 2


def scrape(bench: Bench, seconds: float) -> None:
    """Ask for the metrics again and again."""
    for _ in range(int(seconds / SCRAPE_SECONDS)):
        time.sleep(SCRAPE_SECONDS)
        bench.gateway.get("/metrics")


def approach_snapshot(bench: Bench, units: list[str]) -> None:
    """Send a hundred readings fewer than make a snapshot due."""
    due = max(MIN_SNAPSHOT_ROWS, SNAPSHOT_ROWS_PER_DEVICE * len(units))
    for left in range(due - 100, 0, -len(units)):
        bench.traffic.queue(units[:left], bench.traffic.manifest.step)
        bench.traffic.drain()


def timed(bench: Bench, process: psutil.Process, units: list[str], rate: int, seconds: float) -> str:
    """Send at a steady rate, and describe the delays and the load."""
    before = cpu_seconds(process)
    bench.traffic.trickle(units, rate, seconds)
    load = (cpu_seconds(process) - before) / seconds
    median, p99, worst = 1000 * np.percentile(bench.traffic.latencies, [50, 99, 100])
    return f"median {median:.0f} ms, p99 {p99:.0f} ms, worst {worst:.0f} ms, {load:.1%} of a core"


@click.command(help=__doc__)
@click.argument("bundle", type=BUNDLE)
@click.option("--devices", default=1000, show_default=True)
@click.option("--rate", default=200, show_default=True, help="Readings a second.")
@click.option("--seconds", default=30, show_default=True)
def main(bundle: Path, devices: int, rate: int, seconds: int) -> None:
    """Print percentiles."""
    with open_bench(bundle) as bench:
        with bench.running() as process:
            bench.traffic.fill_windows(units := names(devices))
            click.echo(f"alone: {timed(bench, process, units, rate, seconds)}")
            (scraper := threading.Thread(target=scrape, args=(bench, seconds))).start()
            click.echo(f"scraped every {SCRAPE_SECONDS} s: {timed(bench, process, units, rate, seconds)}")
            scraper.join()
        with bench.running() as process:  # the stop has written a snapshot, so the count toward the next is known
            written = (snapshot := bench.folder / "state" / SNAPSHOT_FILE).stat().st_mtime
            approach_snapshot(bench, units)
            figures = timed(bench, process, units, rate, max(seconds, SUSTAINED_SECONDS + 5))
            if snapshot.stat().st_mtime == written:
                raise click.ClickException("no snapshot was written meanwhile")
            click.echo(f"with a snapshot: {figures}")


if __name__ == "__main__":
    main()
