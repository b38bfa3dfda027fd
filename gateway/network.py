"""Deliveries in, results out, for all sensor types. The daemon and `gateway replay` differ only around this."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from math import ceil

import numpy as np

from gateway.core.arrays import parts
from gateway.core.entries import Entry, Handling, Results, has
from gateway.core.readings import DAY, TRUSTED_FUTURE
from gateway.feed import Delivery, Feed, filters_of, reader_of
from gateway.fleet import BATCH_ROWS, Fleet
from gateway.formats.limits import MAX_ROUTE_BYTES
from gateway.formats.memo import Memo
from gateway.formats.routes import Route
from gateway.formats.skipped import Reason, Skipped
from gateway.health import Health

log = logging.getLogger(__name__)

BOOT_CLOCK_LAG = DAY
"""A Pi boots on the last time that it saved. State that lies ahead by less than this is taken to be right."""


class Network:
    """Decodes each delivery at once, and calibrates in batches."""

    def __init__(self, feeds: Mapping[Fleet, Sequence[Feed]], health: Health) -> None:
        self.fleets = list(feeds)
        self.filters = filters_of(chain(*feeds.values()))
        self.pending = 0
        """How many entries wait for `flush`."""
        self._feeds, self._health = feeds, health
        self._routes = Memo(self._find_routes, max_bytes=MAX_ROUTE_BYTES)
        self._departures = 0
        self._entries: defaultdict[Fleet, list[Entry]] = defaultdict(list)
        self._results: list[tuple[Fleet, Results]] = []
        self._clock: float | None = None

    def receive(self, delivery: Delivery) -> None:
        """Decode a message, or count why it gives nothing."""
        if self._clock is None:
            self._rewind(delivery.received + BOOT_CLOCK_LAG)
        elif delivery.received < self._clock - TRUSTED_FUTURE:
            self._rewind(delivery.received)
        self._clock = delivery.received
        self._health.messages += 1
        topic = delivery.topic
        routes = self._routes[topic]
        for fleet, feed, route in routes:
            try:
                readings, faults = feed.decoder.decode(route, delivery.payload, delivery.received)
                for fault in faults:
                    self._reject(fleet.name, fault.reason, 1, f"skipped part of a message on {topic[:200]!r}: {fault}")
                entries = feed.entries(readings, delivery)
            except Skipped as skipped:
                self._count(fleet.name, topic, skipped)
            else:
                self._entries[fleet] += entries
                self.pending += len(entries)
        if not routes:
            self._health.ignored["", Reason.OTHER_TOPIC] += 1

    def flush(self) -> list[tuple[Fleet, Results]]:
        """Calibrate all that was received."""
        self.pending = 0
        self._calibrate()
        self._forget_departed()
        results, self._results = self._results, []
        return results

    def tidy(self, now: float) -> None:
        """Forget devices that came and went, and point out a sensor type that has never had its signal."""
        for fleet in self.fleets:
            fleet.devices.drop_strays(now)
            if signal := fleet.awaited_signal():
                message = "%s: no value yet, as no device has sent %s; see what they send with `gateway record`"
                self._health.warn(log, f"{fleet.name} signal", message, fleet.name, signal)

    def _find_routes(self, topic: str) -> Sequence[tuple[Fleet, Feed, Route]]:
        return tuple((fleet, *found) for fleet, feeds in self._feeds.items() if (found := reader_of(topic, feeds)))

    def _forget_departed(self) -> None:
        """Empty the cache of topics once it holds as many devices that have left as devices that remain."""
        departures = sum(fleet.devices.departures for fleet in self.fleets)
        if departures - self._departures > sum(len(fleet.devices.slots) for fleet in self.fleets):
            self._departures = departures
            self._routes.clear()

    def _rewind(self, now: float) -> None:
        self._calibrate()
        for fleet in self.fleets:
            fleet.state.rewind(now)

    def _calibrate(self) -> None:
        for fleet in list(self._entries):
            entries = self._entries.pop(fleet)
            found = [results for batch in _batches(entries) for results in fleet.process(batch)]
            self._results += [(fleet, results) for results in found]
            for results in found:
                self._tally(fleet.name, results)
            if refused := len(entries) - sum(len(results.slots) for results in found):
                self._reject(fleet.name, "too_many_devices", refused, "no room for a new device; raise max_devices")

    def _tally(self, sensor: str, results: Results) -> None:
        values = int(np.count_nonzero(~np.isnan(results.value)))
        self._health.readings[sensor] += len(results.slots)
        self._health.values[sensor] += values
        self._health.duplicates[sensor] += int(np.count_nonzero(has(results.flags, Handling.DUPLICATE)))
        if failed := int(np.count_nonzero(~np.isnan(results.raw))) - values:
            self._reject(sensor, "model_failed", failed, "the model gave no finite value; check the reading's units")

    def _count(self, sensor: str, topic: str, skipped: Skipped) -> None:
        if skipped.reason.is_error:
            self._reject(sensor, skipped.reason, 1, f"skipped a message on {topic[:200]!r}: {skipped}")
        else:
            self._health.ignored[sensor, skipped.reason] += 1

    def _reject(self, sensor: str, reason: str, count: int, detail: str) -> None:
        self._health.rejected[sensor, reason] += count
        self._health.warn(log, f"{sensor} {reason}", "%s: %s (%s)", sensor, detail, reason)


def _batches(entries: list[Entry]) -> list[list[Entry]]:
    """Cut evenly, near `BATCH_ROWS`. A message of many readings overshoots it, and a rest would cost a whole batch."""
    count = max(round(len(entries) / BATCH_ROWS), 1)
    return [entries[part] for part in parts(len(entries), ceil(len(entries) / count))]
