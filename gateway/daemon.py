"""`gateway run`: the loop that moves each reading from the broker through the network to the broker and the disk.

A reading is published within `BATCH_SECONDS`, stored at the `Pace` that the card bears, and then acknowledged.
"""

import gc
import logging
import time
from pathlib import Path

import numpy as np

from gateway.assembly import assemble
from gateway.core.errors import UserError
from gateway.feed import Delivery
from gateway.fleet import BATCH_ROWS
from gateway.health import Health
from gateway.metrics.server import MetricsServer
from gateway.mqtt.link import Link
from gateway.notify import Notifier
from gateway.outputs.home_assistant import birth_topic
from gateway.outputs.publisher import Publisher
from gateway.outputs.topics import ONLINE, OwnTopics
from gateway.signals import Signals
from gateway.store.identity import load_identity
from gateway.store.pace import Pace
from gateway.store.store import Store

log = logging.getLogger(__name__)

BATCH_SECONDS = 0.04
"""Batches are at least this far apart unless they are full. A reading that follows a lull does not wait."""
MAX_UNSTORED = 4096
SWEEP_SECONDS = 5.0


class Daemon:
    """Owns the only thread that changes anything. The metrics thread just reads, and the store's saves a copy."""

    def __init__(self, config_file: Path, *, allow_simulated: bool = False) -> None:
        self._signals, self._notifier, self._health = Signals(), Notifier(), Health()
        self._config_file, self._allow_simulated = config_file, allow_simulated
        assembly = assemble(config_file, self._health, allow_simulated=allow_simulated, logs_in=True)
        config = self._config = self._first_config = assembly.config
        self._network = assembly.network
        self._store = Store(config.state_dir, config.history, self._health)
        retired = self._store.restore(self._network.fleets)
        self._server = MetricsServer(config.metrics, self._health, lambda: self._network.fleets)

        self._identity = load_identity(config.state_dir)
        self._topics = OwnTopics(config.mqtt.client_id or self._identity.client_id)
        self._publisher = Publisher(self._network.fleets, config, self._topics)
        self._link = Link(config.mqtt.login(), self._topics, self, self._health)
        self._link.stale_filters = set(self._identity.filters)
        self._link.publish(self._publisher.withdraw(retired))
        self._subscribe()

        self._arrivals: list[float] = []
        self._unstored = 0
        self._must_announce = False
        self._flushed_at = self._swept_at = time.monotonic()
        self._pace = Pace(time.monotonic())

    def run(self) -> None:
        """Serve until told to stop."""
        gc.collect()
        gc.freeze()  # what start-up made lives for good, and need not be searched for cycles again and again
        self._report_ready()
        while not self._signals.stop:
            self._link.turn(self._time_to_spare(), self._signals)
            self._work()
            if self._signals.take_reload():
                self._reload()
            self._notifier.progress()
        self._stop()

    def connected(self) -> None:
        """Announce everything on a new connection: the broker may have lost its retained messages."""
        self._must_announce = True
        self._store.remember(self._identity.replace(filters=sorted(self._link.filters)))

    def receive(self, topic: str, payload: bytes, *, retained: bool, queued: bool) -> None:
        """Take one message from the link."""
        self._arrivals.append(now := time.time())
        if topic == self._birth_topic:
            self._must_announce |= payload == ONLINE and not retained
            return
        try:
            self._network.receive(Delivery(topic, payload, now, retained, queued))
        except Exception as error:
            self._survive(error)

    def is_full(self) -> bool:
        """Tell whether a whole batch is waiting."""
        return len(self._arrivals) >= BATCH_ROWS or self._network.pending >= BATCH_ROWS

    def _time_to_spare(self) -> float:
        if self._must_announce:
            return 0
        due = self._flushed_at + BATCH_SECONDS if self._arrivals else self._swept_at + SWEEP_SECONDS
        return min(due - time.monotonic(), self._notifier.interval)

    def _work(self) -> None:
        now = time.monotonic()
        if self._link.wants_storing() or self._unstored >= MAX_UNSTORED or self._pace.is_due(now):
            self._commit()
        elif self.is_full() or (self._arrivals and now - self._flushed_at >= BATCH_SECONDS):
            self._flush()
        if now - self._swept_at >= SWEEP_SECONDS:
            self._sweep()
        if self._must_announce:
            self._must_announce = False
            self._link.publish(self._publisher.everything(time.time()))

    def _flush(self) -> None:
        self._flushed_at, now = time.monotonic(), time.time()
        try:
            for fleet, results in self._network.flush():
                self._store.record(fleet, results)
                self._link.publish(self._publisher.results(fleet, results, now))
                self._unstored += len(results.slots)
        except Exception as error:
            self._survive(error)
        self._health.took(np.maximum(time.time() - np.array(self._arrivals), 0))
        self._arrivals.clear()

    def _commit(self) -> None:
        if self._arrivals:
            self._flush()
        self._store.commit(time.time())
        self._link.stored()
        self._store.snapshot_if_due(self._network.fleets)
        self._pace.committed(time.monotonic(), wrote=self._unstored > 0)
        self._unstored = 0

    def _sweep(self) -> None:
        self._swept_at = time.monotonic()
        self._store.check_for_damaged_files()
        if self._health.connected:  # while the broker is away, a device's silence says nothing
            self._network.tidy(time.time())
            self._link.publish(self._publisher.sweep(time.time()))

    def _survive(self, error: Exception) -> None:
        """Carry on after a bug. Stopping would not help: the broker would deliver the same message again."""
        self._health.rejected["", "internal"] += 1
        self._health.warn(log, "internal", "skipped messages over an internal error; please report it", bug=error)

    def _subscribe(self) -> None:
        prefix = self._config.home_assistant
        self._birth_topic = birth_topic(prefix) if prefix else None
        self._link.subscribe({*self._network.filters, *filter(None, [self._birth_topic])})

    def _reload(self) -> None:
        """Swap in the new config and bundles if all of them are sound. Meanwhile readings wait on the broker."""
        self._notifier.reloading()
        try:
            assembly = assemble(self._config_file, self._health, allow_simulated=self._allow_simulated, logs_in=True)
            login = assembly.config.mqtt.login()
        except UserError as error:
            log.error("not reloaded, so the old config and bundles keep serving: %s", error)
            self._health.reload_failed = True
        else:
            self._commit()
            old = {fleet.name: fleet for fleet in self._network.fleets}
            for fleet in assembly.network.fleets:
                self._store.hand_over(fleet, old[fleet.name].snapshot() if fleet.name in old else None)
            for key in assembly.config.needs_restart(self._first_config):
                log.warning("%s has changed, which takes a restart", key)
            self._config, self._network = assembly.config, assembly.network
            self._store.retention = self._config.history
            self._link.use(login)
            self._store.snapshot(self._network.fleets)
            retiring, self._publisher = self._publisher, Publisher(self._network.fleets, self._config, self._topics)
            self._link.publish(self._publisher.succeed(retiring, time.time()))
            self._subscribe()
            self._health.reload_failed = False
        self._report_ready()

    def _report_ready(self) -> None:
        serving = ", ".join(map(str, self._network.fleets))
        log.info("serving %s as %s", serving, self._topics.client_id)
        verb = "Reload failed; still serving" if self._health.reload_failed else "Serving"
        self._notifier.send("READY=1", f"STATUS={verb} {serving}")

    def _stop(self) -> None:
        self._notifier.send("STOPPING=1")
        self._commit()
        self._link.close()
        self._store.close(time.time(), self._network.fleets)
        self._server.close()
        log.info("stopped")
