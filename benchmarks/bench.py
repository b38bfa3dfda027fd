"""A private Mosquitto with traffic on it, a program under test, and what that program costs."""

import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import psutil

from benchmarks.traffic import Traffic
from tests.rigs.broker import Mosquitto
from tests.rigs.gateway import GATEWAY, Gateway

BUNDLE = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


@dataclass(frozen=True)
class Bench:
    """`gateway` is configured, on default settings, but not started."""

    folder: Path
    port: int
    traffic: Traffic
    gateway: Gateway

    @contextmanager
    def running(self, command: Sequence[object] = ()) -> Iterator[psutil.Process]:
        """Run a command, by default the gateway, from when it answers."""
        command = command or [GATEWAY, "run", "--allow-simulated", "--config", self.gateway.config]
        with (
            (self.folder / "log").open("a") as log,
            subprocess.Popen(list(map(str, command)), stdout=log, stderr=log) as process,
        ):
            try:
                self.traffic.await_service()
                yield psutil.Process(process.pid)
            finally:
                process.terminate()


@contextmanager
def open_bench(bundle: Path, **config: object) -> Iterator[Bench]:
    """Set up in a temporary folder."""
    with TemporaryDirectory() as name, Mosquitto(folder := Path(name)) as broker:
        sensors = {"air": {"topic": "air/{device}", "bundle": bundle}}
        with Gateway(folder, broker.start().port, sensors=sensors, **config) as gateway:
            yield Bench(folder, broker.port, Traffic(broker.port, bundle), gateway)


def cpu_seconds(process: psutil.Process) -> float:
    """Return user and system time of all threads."""
    return sum(process.cpu_times()[:2])


def peak_megabytes(process: psutil.Process) -> float:
    """Return the most resident memory that a process has had, in units of 2²⁰ bytes."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]) / 1024
