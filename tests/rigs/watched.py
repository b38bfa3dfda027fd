"""A fleet in this process, fed hour by hour: the real pipeline and detectors around a model that returns its signal."""

import numpy as np

from gateway import status
from gateway.config import Sensor
from gateway.core.calibrator import Calibrator
from gateway.core.entries import Entry, Handling
from gateway.core.manifest import Interval, Manifest, Provenance, Variable
from gateway.core.quality import words
from gateway.core.readings import HOUR
from gateway.fleet import Fleet
from gateway.health import Health
from tests.rigs.gateway import T0

PM25 = Variable(
    name="pm25", unit="µg/m³", centre=0, scale=1, low=0, high=150, deciles=(7, 9, 11, 13, 15, 17, 20, 24, 30)
)
TEMPERATURE = Variable(name="temperature", centre=0, scale=1, low=-10, high=40)
HUMIDITY = Variable(name="humidity", centre=0, scale=1, low=5, high=100)
UNITS = ("a", "b", "c", "d", "e")


def manifest_of(*inputs, **changes):
    inputs = inputs or (PM25, TEMPERATURE, HUMIDITY)
    keys = {
        "kind": "signal",
        "model_sha256": "0" * 64,
        "inputs": inputs,
        "target": inputs[0],
        "step": HOUR,
        "window": 1,
    }
    return Manifest(**keys | {"interval": Interval(base=2), "provenance": Provenance()} | changes)


def air(days, seed=0):
    """Hourly pollution around 15, with a daily cycle and weather."""
    random, hours = np.random.default_rng(seed), np.arange(int(days * 24))
    weather = np.convolve(random.normal(size=len(hours) + 11), np.ones(12) / 12**0.5, "valid")
    return 15 * np.exp(0.4 * np.sin(hours * np.pi / 12) + 0.35 * weather)


def gappy(random, *shape):
    return np.where(random.random(shape) < 0.3, np.nan, random.normal(size=shape)).astype(np.float32)


def sensed(truth, names=UNITS, seed=1):
    """What sound units read in that air, by name."""
    random = np.random.default_rng(seed)
    return {name: truth * random.normal(1, 0.04, len(truth)) + random.normal(0, 0.3, len(truth)) for name in names}


def entries_of(signals, *, field="pm25", reference=None, beside=("a",), late=24, start=T0, **fields):
    """One reading an hour from each unit. A further field is given as `humidity={"a": values}`; NaN is not sent."""
    entries = []
    for hour in range(max(map(len, signals.values()))):
        time = start + hour * HOUR
        for name, signal in signals.items():
            values = {field: signal[hour], "temperature": 10 + hour % 7, "humidity": 50 + hour % 11}
            values |= {key: given[name][hour] for key, given in fields.items() if name in given}
            values = {key: float(value) for key, value in values.items() if value == value}
            if field in values or any(name in given for given in fields.values()):
                entries.append(Entry(name, time, time, 0, values))
        if reference is not None and hour >= late and np.isfinite(value := reference[hour - late]):
            entries += references_of(value, time - late * HOUR, beside)
    return entries


def references_of(value, start, beside=("a",), period=HOUR):
    values = {"reference": float(value), "period": period}
    return [Entry(name, start, start, Handling.REFERENCE.value, values) for name in beside]


class Watched:
    """`published[name]` has a (time, value, flags) for each reading of the signal."""

    def __init__(self, manifest=None, name="air", **settings):
        self.published, self.now, self._name = {}, 0.0, name
        self.fleet = None
        self.restart(manifest or manifest_of(), **settings)

    def restart(self, manifest=None, **settings):
        """Hand the state over to a new fleet, as a restart or a reload does."""
        manifest = manifest or self.fleet.pipeline.manifest
        sensor = Sensor.read({"topic": "air/{device}", **settings})
        fleet = Fleet(self._name, sensor, Calibrator(manifest, lambda tensor: tensor[:, 0, -1, :1]), 64)
        if self.fleet:
            fleet.restore(self.fleet.snapshot())
        self.fleet, self.monitor = fleet, fleet.monitor
        return self

    def feed(self, entries, batch=512):
        for first in range(0, len(entries), batch):
            for results in self.fleet.process(entries[first : first + batch]):
                for entry, value, flags in zip(results.entries, results.value, results.flags, strict=True):
                    self.now = max(self.now, entry.heard)
                    if value == value:
                        self.published.setdefault(entry.device, []).append((entry.time, float(value), int(flags)))
        return self

    def hours(self, name, word):
        """The hours since `T0` in which a device's values carried a quality word."""
        return sorted({int((time - T0) // HOUR) for time, _, flags in self.published[name] if word in words(flags)})

    def flagged(self, word):
        return {name for name in self.published if self.hours(name, word)}

    def values(self, name):
        return np.array([value for _, value, _ in self.published[name]])

    def status(self, later=0):
        return {
            device["device"]: device
            for device in status.report([self.fleet], Health(connected=True), self.now + later)["devices"]
        }

    def problems(self, later=0):
        found = {name: [each["problem"] for each in device["problems"]] for name, device in self.status(later).items()}
        return {name: problems for name, problems in found.items() if problems}
