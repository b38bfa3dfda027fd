"""Simulated devices on a private broker, and a subscriber that times each answer."""

import time
from collections import defaultdict, deque
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import orjson

from gateway.bundle import read_manifest
from gateway.core.readings import DAY, HOUR
from gateway.core.spelling import iso
from gateway.mqtt.connection import Connection, wait
from gateway.mqtt.outbox import Outbox
from gateway.mqtt.settings import Broker

PATIENCE_SECONDS = 120
SAMPLES = 9973
"""A prime, so that no device sees the same readings as another."""


def names(count: int) -> list[str]:
    """Name some devices."""
    return [f"unit-{number}" for number in range(count)]


class Traffic:
    """Sends random readings within a bundle's training range, at QoS 1, on `air/<device>`."""

    def __init__(self, port: int, bundle: Path) -> None:
        self.manifest = manifest = read_manifest(bundle)
        self.clock = (time.time() - 6 * DAY) // manifest.step * manifest.step
        """The time that readings carry. It starts far enough back to run faster than real time."""
        self.latencies: deque[float] = deque(maxlen=1_000_000)
        self.unanswered = self.sent = 0
        low, high = np.array([(v.low, min(v.high, v.centre + v.scale)) for v in manifest.inputs]).T
        samples = np.random.default_rng(0).uniform(low, high, (SAMPLES, len(low))).round(1).tolist()
        self._samples = [dict(zip(manifest.names, sample, strict=True)) for sample in samples]
        self._asked: defaultdict[str, deque[float]] = defaultdict(deque)

        login = Broker(port=port, keepalive=3600).login()
        self._devices, self._subscriber = Connection(login, "devices"), Connection(login, "subscriber")
        self._outbox = Outbox(print)
        self._outbox.attach(self._devices)
        self._subscriber.client.on_delivery = self._on_answer
        self._subscriber.client.subscribe("calibrated/air/+")
        self.turn(0.1)

    def queue(self, devices: Iterable[str], advance: float = 0) -> None:
        """Let the clock advance by some seconds, and queue one reading from each device."""
        self.clock += advance
        stamp, now = {"time": iso(self.clock)}, time.perf_counter()
        for device in devices:
            self._outbox.put([(f"air/{device}", orjson.dumps(stamp | self._samples[self.sent % SAMPLES]), 1, False)])
            self._asked[device].append(now)
            self.sent += 1
            self.unanswered += 1

    def turn(self, seconds: float) -> None:
        """Write what is queued, and read what comes within some seconds."""
        connections = self._devices, self._subscriber
        self._outbox.send(self._devices)
        for connection in connections:
            connection.write()
        wait(connections, seconds)
        for connection in connections:
            connection.read()

    def deliver(self) -> None:
        """Wait until the broker has all readings."""
        while self._outbox:
            self.turn(1)

    def drain(self, down_to: int = 0) -> None:
        """Wait until at most so many readings lack their answer."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.unanswered > down_to:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{self.unanswered:,} readings got no answer")
            self.turn(1)

    def await_service(self) -> None:
        """Knock until something answers."""
        self.latencies.clear()
        while not self.latencies:
            self._asked.clear()
            self.queue(["probe"], 1)
            self.pause(0.5)
        self.unanswered = 0
        self._asked.clear()

    def fill_windows(self, devices: list[str], days: int = 0) -> None:
        """Send some days of hourly readings for the drift detectors, then a whole window, from each device."""
        for advance in [HOUR] * (24 * days) + [self.manifest.step] * self.manifest.window:
            self.queue(devices, advance)
            self.drain(down_to=5000)
        self.drain()

    def trickle(self, devices: list[str], per_second: float, seconds: float) -> None:
        """Send from one device after the other, evenly paced, and time these readings alone."""
        self.latencies.clear()
        start = time.monotonic()
        for number in range(round(per_second * seconds)):
            place = number % len(devices)
            self.queue(devices[place : place + 1], 0 if place else self.manifest.step)
            self.turn(0)
            self.pause(start + (number + 1) / per_second - time.monotonic())
        self.drain()

    def pause(self, seconds: float) -> None:
        """Keep listening for a while."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.turn(left)

    def _on_answer(self, topic: bytes, *_: object) -> None:
        device = topic.decode().rpartition("/")[2]
        if device in self._asked:
            self.latencies.append(time.perf_counter() - self._asked[device].popleft())
            self.unanswered -= 1
            if not self._asked[device]:
                del self._asked[device]
