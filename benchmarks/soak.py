"""Memory over millions of readings from a fleet in which devices keep leaving and joining."""

from pathlib import Path

import click

from benchmarks.bench import BUNDLE, open_bench

DEVICES = 1000
REPLACED_EACH_ROUND = 10
ROUND_SECONDS = 60
REPORTS = 10


@click.command(help=__doc__)
@click.argument("bundle", type=BUNDLE)
@click.option("--readings", default=5_000_000, show_default=True)
@click.option("--max-devices", default=2000, show_default=True, help="Low, so that the table fills and must evict.")
def main(bundle: Path, readings: int, max_devices: int) -> None:
    """Print resident memory as the readings go by."""
    rounds = readings // DEVICES
    with open_bench(bundle, max_devices=max_devices) as bench, bench.running() as process:
        for number in range(1, rounds + 1):
            passing = (f"guest-{number}-{place}" for place in range(REPLACED_EACH_ROUND))
            settled = (f"unit-{place}" for place in range(DEVICES - REPLACED_EACH_ROUND))
            bench.traffic.queue([*settled, *passing], ROUND_SECONDS)
            bench.traffic.drain(down_to=5 * DEVICES)
            if number % (rounds // REPORTS) == 0:
                bench.gateway.get("/metrics")
                seen = DEVICES + (number - 1) * REPLACED_EACH_ROUND
                print(
                    f"{number * DEVICES:,} readings, {seen:,} ids: {process.memory_info().rss / 2**20:.1f} MB",
                    flush=True,
                )
        bench.traffic.drain()


if __name__ == "__main__":
    main()
