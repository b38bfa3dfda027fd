"""Time from a device's publish to the subscriber's receipt, at a steady rate, with and without scrapes."""

import threading
import time
from pathlib import Path

import click
import numpy as np

from benchmarks.bench import BUNDLE, Bench, cpu_seconds, open_bench
from benchmarks.traffic import names

SCRAPE_SECONDS = 2


def scrape(bench: Bench, seconds: float) -> None:
    """Ask for the metrics again and again."""
    for _ in range(int(seconds / SCRAPE_SECONDS)):
        time.sleep(SCRAPE_SECONDS)
        bench.gateway.get("/metrics")


@click.command(help=__doc__)
@click.argument("bundle", type=BUNDLE)
@click.option("--devices", default=1000, show_default=True)
@click.option("--rate", default=200, show_default=True, help="Readings a second.")
@click.option("--seconds", default=30, show_default=True)
def main(bundle: Path, devices: int, rate: int, seconds: int) -> None:
    """Print percentiles."""
    with open_bench(bundle) as bench, bench.running() as process:
        bench.traffic.fill_windows(names(devices))
        for label, scraping in (("alone", 0), (f"scraped every {SCRAPE_SECONDS} s", seconds)):
            (scraper := threading.Thread(target=scrape, args=(bench, scraping))).start()
            before = cpu_seconds(process)
            bench.traffic.trickle(names(devices), rate, seconds)
            load = (cpu_seconds(process) - before) / seconds
            scraper.join()
            median, p99, worst = 1000 * np.percentile(bench.traffic.latencies, [50, 99, 100])
            print(f"{label}: median {median:.0f} ms, p99 {p99:.0f} ms, worst {worst:.0f} ms, {load:.1%} of a core")


if __name__ == "__main__":
    main()
