"""One sensor type's messages -> entries: its devices' readings and its references', each with a time."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gateway.config import Reference, Sensor
from gateway.core.entries import Entry, Handling
from gateway.core.errors import UserError
from gateway.core.manifest import Manifest
from gateway.core.quality import Quality
from gateway.core.readings import Reading
from gateway.core.topics import covers
from gateway.core.units import Measure, known_unit, quantity_of, standard_unit
from gateway.formats.decoder import Decoder
from gateway.formats.routes import Route
from gateway.formats.skipped import Reason, Skipped

_BY_ARRIVAL = Handling.ARRIVAL_TIME.value
_UNPLACED = _BY_ARRIVAL | Handling.UNPLACED.value | Quality.CLOCK.value


class Delivery(NamedTuple):
    """An MQTT message as it reached the gateway."""

    topic: str
    payload: bytes
    received: float
    retained: bool = False
    queued: bool = False
    """The broker kept it while the gateway was away."""


class DeviceFeed:
    """The messages of the devices themselves."""

    def __init__(self, sensor: Sensor, manifest: Manifest | None) -> None:
        self.decoder = Decoder(sensor, {v.name: v.unit for v in manifest.inputs} if manifest else {})
        self._ignored = {name for name, device in sensor.devices.items() if device.ignore}

    def entries(self, readings: Iterable[Reading], delivery: Delivery) -> Sequence[Entry]:
        """Return at least one entry for a delivery's readings, or raise `Skipped`."""
        _, _, received, retained, queued = delivery
        entries = []
        for reading in readings:
            device, time, flags = reading.device, reading.time, reading.flags
            if device in self._ignored:
                continue
            if time is not None:  # an old message shows that its device was alive then, not now
                heard = min(time, received) if retained or queued else received
                entries.append(Entry(device, time, heard, flags, reading.values))
            elif not retained:
                flags |= _UNPLACED if queued else _BY_ARRIVAL
                entries.append(Entry(device, round(received, 3), received, flags, reading.values))
        if not entries:
            raise _of_unknown_age() if retained else Skipped(Reason.STRANGER, "the config ignores this device")
        return entries


class ReferenceFeed:
    """The messages of a reference instrument, each copied to the devices that stand beside it."""

    def __init__(self, reference: Reference, measure: Measure) -> None:
        quantity, unit = measure
        self._names = [*reference.fields] or ["reference", *filter(None, [quantity]), "value"]
        self._reference = reference
        self.decoder = Decoder(reference, dict.fromkeys(self._names, unit), dict.fromkeys(self._names, quantity))
        if len(reference.fields) > 1:
            raise UserError("fields: give one field, which holds the reference value")
        if not self.decoder.subscriptions:
            raise UserError("topic: is required; add it")

    def entries(self, readings: Iterable[Reading], delivery: Delivery) -> Sequence[Entry]:
        """Return an entry for each device beside the instrument, or raise `Skipped`."""
        entries = []
        for reading in readings:
            values = {"reference": self._value(reading), "period": self._reference.period}
            start = self._start(reading, delivery)
            entries += [
                Entry(d, start, delivery.received, Handling.REFERENCE.value, values) for d in self._reference.beside
            ]
        return entries

    def _value(self, reading: Reading) -> float:
        for name in self._names:
            if name in reading.values:
                return reading.values[name]
        raise Skipped(Reason.BAD_VALUE, f"no {' or '.join(self._names)}; name the value under the reference's `fields`")

    def _start(self, reading: Reading, delivery: Delivery) -> float:
        period = self._reference.period
        if reading.time is not None:
            return reading.time - period if self._reference.stamp == "end" else reading.time
        if reading.zoneless:
            raise Skipped(Reason.BAD_VALUE, "the reference's time names no zone; set `timezone` in its own section")
        if delivery.retained or delivery.queued:
            raise _of_unknown_age()
        if reading.flags & Quality.CLOCK:
            raise Skipped(Reason.BAD_VALUE, "the reference's time is unreadable, in the future or over seven days old")
        return (delivery.received // period - 1) * period  # a mean without a time is of the period that last ended


Feed = DeviceFeed | ReferenceFeed


def measure_of(sensor: Sensor, manifest: Manifest | None) -> Measure:
    """Say what a sensor type's values and references are. Until a bundle does, its references' settings may."""
    if manifest and manifest.target.unit:
        return Measure(manifest.quantity, manifest.target.unit)
    for reference in sensor.reference:
        for name, source in reference.fields.items():
            if unit := standard_unit(name) or source.unit:
                return Measure(quantity_of(name), known_unit(unit) or unit)
    return Measure(manifest.quantity if manifest else None, None)


def reader_of(topic: str, feeds: Sequence[Feed]) -> tuple[Feed, Route] | None:
    """Return the first feed that has this topic. References come first, as one may publish among the devices."""
    return next(((feed, route) for feed in feeds if (route := feed.decoder.route(topic)).subscribed), None)


def filters_of(feeds: Iterable[Feed]) -> set[str]:
    """Return the MQTT filters that feeds need, without those that another one covers."""
    filters = {topic for feed in feeds for topic in feed.decoder.subscriptions}
    return {topic for topic in filters if not any(covers(other, topic) for other in filters - {topic})}


def _of_unknown_age() -> Skipped:
    return Skipped(Reason.STALE, "an old message without a usable time")
