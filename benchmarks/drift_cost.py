"""The processor time and the state that monitoring takes, on simulated readings with three inputs."""

import time
from collections.abc import Callable
from functools import partial

import click
import numpy as np
from prometheus_client import generate_latest

from benchmarks.markdown import print_table
from gateway import status
from gateway.config import Metrics, Sensor
from gateway.core.calibrator import Calibrator, Estimates
from gateway.core.devices import Devices
from gateway.core.entries import Entry
from gateway.core.readings import HOUR, Batch
from gateway.core.state import State
from gateway.drift.monitor import Monitor
from gateway.fleet import BATCH_ROWS, Fleet
from gateway.health import Health
from gateway.metrics.devices import DeviceCollector
from tests.rigs.watched import air, manifest_of

START = 500_000 * HOUR
DAYS = 5


def milliseconds(action: Callable[[], object], times: int = 1) -> float:
    """Return the processor time of one call."""
    started = time.process_time()
    for _ in range(times):
        action()
    return 1000 * (time.process_time() - started) / times


def measure(size: int, groups: int) -> list[str]:
    """Run a fleet for `DAYS`, which takes it through its first baselines, and return a table row."""
    manifest, random, slots = manifest_of(), np.random.default_rng(0), np.arange(size)
    sensor = Sensor.read({"groups": {f"g{n}": f"{n}-*" for n in range(1, groups)}})
    fleet = Fleet("air", sensor, Calibrator(manifest, lambda tensor: tensor[:, 0, -1, :1]), size)
    fleet.devices.enrol([f"{slot % groups}-{slot}" for slot in slots], START)
    monitor, reviews = fleet.monitor, []
    assert monitor
    for hour, level in enumerate(air(DAYS)):
        now = float(START + hour * HOUR)
        reviews.append(milliseconds(partial(monitor.review, now)))
        batch = Batch(slots, np.full(size, now), np.array([level, 15, 50]) * random.normal(1, 0.05, (size, 3)))
        value = batch.values[:, 0]
        estimates = Estimates(value, value, value, 0 * slots, value[:, None].astype(np.float32))
        monitor.observe(batch, estimates)

    def observe(rows: int) -> float:
        picked = random.integers(size, size=rows)
        return 1000 * milliseconds(partial(monitor.observe, batch[picked], estimates[picked]), 200)

    fleet.process([Entry(name, now, now, 0, {"pm25": 15.0}) for name in fleet.devices.names])
    devices = Devices(state := State(1), {})
    before = sum(array.nbytes for array in state.snapshot(1).values())
    Monitor(state, devices, manifest, sensor, ())
    collector = DeviceCollector(lambda: [fleet], lambda: now, Metrics().max_devices)
    return [
        f"{size:,} in {groups:,}",
        f"{observe(1):.0f} µs",
        f"{observe(BATCH_ROWS) / BATCH_ROWS:.2f} µs",
        f"{np.median(reviews):.1f} ms, {max(reviews[2:]):.1f} ms",
        f"{milliseconds(lambda: generate_latest(collector), 3):.0f} ms",
        f"{milliseconds(lambda: status.report([fleet], Health(connected=True), now), 3):.0f} ms",
        f"{sum(array.nbytes for array in state.snapshot(1).values()) - before:,} bytes",
    ]


@click.command(help=__doc__)
def main() -> None:
    """Print a Markdown table."""
    heads = ["Devices in groups", "A lone reading", "A reading in a full batch", "Review: median, worst"]
    rows = (measure(size, groups) for size, groups in ((10, 1), (1000, 1), (10_000, 1), (10_000, 1000)))
    print_table("Processor time and state.", [*heads, "Scrape", "Status", "State for a device"], rows)


if __name__ == "__main__":
    main()
