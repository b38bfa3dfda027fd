"""How soon the commands answer, how soon the gateway is ready with stored devices, and what it costs when idle."""

import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import psutil

from benchmarks.bench import BUNDLE, cpu_seconds, open_bench
from benchmarks.traffic import names
from gateway.store.pace import SUSTAINED_SECONDS
from gateway.store.store import SNAPSHOT_ROWS_PER_DEVICE
from tests.rigs.gateway import GATEWAY

IDLE_SECONDS = 60


def timed(action: Callable[[], object]) -> float:
    """Return the seconds that something takes."""
    start = time.monotonic()
    action()
    return time.monotonic() - start


@click.command(help=__doc__)
@click.argument("bundle", type=BUNDLE)
@click.option("--devices", default=1000, show_default=True)
def main(bundle: Path, devices: int) -> None:
    """Print each time."""
    with open_bench(bundle) as bench:
        (bench.folder / "faulty.yaml").write_text("sensors: {air: {topik: air, training: {dayta: x}}}")
        faulty = "--config faulty.yaml"
        for line in (
            "gateway --help",
            "trainer --help",
            f"gateway run {faulty}",
            f"trainer export --sensor air {faulty}",
        ):
            program, *arguments = line.split()
            run = partial(
                subprocess.run, [GATEWAY.with_name(program), *arguments], cwd=bench.folder, capture_output=True
            )
            print(f"{line}: {statistics.median(timed(run) for _ in range(5)):.2f} s", flush=True)

        gateway, traffic = bench.gateway, bench.traffic
        with bench.running():
            traffic.fill_windows(names(devices))
        print(f"connected after a stop: {timed(gateway.start):.2f} s", flush=True)
        for _ in range(SNAPSHOT_ROWS_PER_DEVICE - 1):  # the most that it ever has to read again from history
            traffic.queue(names(devices), traffic.manifest.step)
        traffic.drain()
        traffic.pause(SUSTAINED_SECONDS + 6)
        gateway.kill()
        print(f"connected after a kill at the worst moment: {timed(gateway.start):.2f} s", flush=True)

        traffic.pause(SUSTAINED_SECONDS)
        before = cpu_seconds(process := psutil.Process(gateway.pid))
        traffic.pause(IDLE_SECONDS)
        print(f"idle: {(cpu_seconds(process) - before) / IDLE_SECONDS:.2%} of a core")


if __name__ == "__main__":
    main()
