"""CPU per reading, throughput and memory on a queued backlog, beside a hand-written script and Node-RED."""

import sys
import time
from pathlib import Path

import click

from benchmarks.bench import BUNDLE, Bench, cpu_seconds, open_bench, peak_megabytes
from benchmarks.peers import node_red
from benchmarks.traffic import names

BACKLOG = 30_000
"""The script would drop what exceeds paho's 65,535 queued messages."""
ROUNDS = 3


def measure(bench: Bench, command: list[str], devices: list[str]) -> str:
    """Fill the windows, then several times let a backlog build while the program is suspended."""
    traffic, cpu, seconds = bench.traffic, 0.0, 0.0
    with bench.running(command) as process:
        traffic.fill_windows(devices)
        before = traffic.sent
        for _ in range(ROUNDS):
            process.suspend()
            while traffic.unanswered < BACKLOG:
                traffic.queue(devices, traffic.manifest.step)
            traffic.deliver()
            cpu, seconds = cpu - cpu_seconds(process), seconds - time.monotonic()
            process.resume()
            traffic.drain()
            cpu, seconds = cpu + cpu_seconds(process), seconds + time.monotonic()
        count = traffic.sent - before
        return (
            f"{cpu / count * 1e6:.0f} µs a reading, {count / seconds:,.0f} a second, {peak_megabytes(process):.0f} MB"
        )


@click.command(help=__doc__)
@click.argument("bundles", type=BUNDLE, nargs=-1, required=True)
@click.option("--devices", default=1000, show_default=True)
@click.option("--script/--no-script", default=True, help="Measure the hand-written script too.")
@click.option("--node-red", "program", type=Path, help="The `node-red` program, from `npm install node-red@4`.")
def main(bundles: list[Path], devices: int, script: bool, program: Path | None) -> None:
    """Print a line for each contender."""
    for bundle in bundles:
        with open_bench(bundle) as bench:
            print(f"gateway, {bench.traffic.manifest.kind}: {measure(bench, [], names(devices))}", flush=True)
        if script:
            with open_bench(bundle) as bench:
                command = [sys.executable, "-m", "benchmarks.peers.script", str(bench.port), str(bundle)]
                print(f"script, {bench.traffic.manifest.kind}: {measure(bench, command, names(devices))}", flush=True)
    if program:
        with open_bench(bundles[0]) as bench:
            print(
                f"Node-RED relay: {measure(bench, node_red.command(program, bench.folder, bench.port), names(devices))}"
            )


if __name__ == "__main__":
    main()
