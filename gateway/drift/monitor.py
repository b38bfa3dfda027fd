"""Runs the detectors for one sensor type."""

from collections.abc import Sequence

import numpy as np

from gateway.core.arrays import Floats, Ints
from gateway.core.calibrator import Estimates
from gateway.core.devices import Devices
from gateway.core.manifest import Manifest
from gateway.core.monitoring import References
from gateway.core.quality import Quality
from gateway.core.readings import Batch
from gateway.core.state import State
from gateway.drift.adjustments import Adjustments
from gateway.drift.ceiling import Ceiling
from gateway.drift.colocation import Colocation
from gateway.drift.distance import Distance
from gateway.drift.groups import Groups
from gateway.drift.humidity import Humidity
from gateway.drift.inputs import Inputs
from gateway.drift.membership import Membership
from gateway.drift.missing import Missing
from gateway.drift.peers import Peers
from gateway.drift.settings import Colocated, Watch
from gateway.drift.shares import Shares
from gateway.drift.stuck import Stuck


class Monitor:
    """Implements `gateway.core.monitoring.Monitoring`. Metrics and status read the detectors' arrays directly."""

    def __init__(
        self, state: State, devices: Devices, manifest: Manifest, watch: Watch, references: Sequence[Colocated]
    ) -> None:
        self.manifest, self._devices = manifest, devices
        self.membership = Membership(watch.groups, state.capacity)
        self._inputs = inputs = Inputs(state, manifest.names)
        self._ceiling = Ceiling(manifest.inputs, watch.ceiling)
        self.stuck = Stuck(state, inputs.key, manifest.inputs)
        self.missing = Missing(state, inputs.key, len(manifest.inputs))
        self.humidity = Humidity(state)
        self.shares = Shares(state)
        self.distance = Distance(state, manifest.model_id, manifest.inputs)
        self.peers = Peers(state, manifest) if watch.drift else None
        self.adjustments = Adjustments(state, devices, manifest.model_id)
        self.colocation = Colocation(state, devices, manifest, self.adjustments, references) if references else None
        self._observed = state.per_device("monitor/observed", np.bool_)
        self._standing = state.per_device("monitor/standing", np.int64)
        off = (0 if self.peers else Quality.DRIFT | Quality.NEAR_ZERO) | (0 if references else Quality.REFERENCE_ERROR)
        self._in_use = ~int(off)

    def review(self, now: float) -> None:
        """Judge the hour that has just ended."""
        slots = np.flatnonzero(self._observed[: len(self._devices.names)])
        if not len(slots):
            return
        groups = Groups(self.membership.labels(self._devices.names)[slots])
        sent = self._inputs.take(slots)
        pinned = self._ceiling.reached(sent.low)
        flags = self.stuck.review(slots, sent, pinned) * Quality.STUCK.value
        self.missing.review(slots, sent)
        if "humidity" in self.manifest.names:
            lowest = sent.low[:, self.manifest.names.index("humidity")]
            flags |= self.humidity.review(slots, lowest, groups) * Quality.HUMIDITY_SATURATED.value
        if self.peers:
            flags |= self.peers.review(now, slots, groups, self.stuck.inputs[slots, 0])
        outdated = self.adjustments.drop_outdated(slots)
        if self.colocation:
            self.colocation.forget(outdated)
            flags |= self.colocation.review(now, slots, groups, flags) * Quality.REFERENCE_ERROR.value
        self._standing[slots] = flags
        active = slots[sent.counts.any(axis=1)]
        self.shares.fade(active)
        self.distance.fade(active)

    def observe(self, batch: Batch, estimates: Estimates) -> Ints:
        """Count readings, and return the flags that they earn one by one."""
        self._observed[batch.slots] = True
        pinned = self._ceiling.reached(batch.values)
        earned = np.where(pinned.any(axis=1), Quality.SATURATED.value, 0)
        flags = earned | estimates.flags
        self._inputs.add(batch)
        self.distance.add(batch)
        self.shares.add(batch.slots, flags, batch.values[:, 0])
        if self.peers:
            self.peers.add(Batch(batch.slots, batch.times, np.where(pinned[:, :1], np.nan, batch.values[:, :1])))
        if self.colocation:
            self.colocation.observe(batch, estimates, flags | self._standing[batch.slots])
        return earned

    def compare(self, references: References) -> None:
        """Take in reference values."""
        if self.colocation:
            self.colocation.compare(references)

    def standing(self, slots: Ints) -> Ints:
        """Return the flags that the last review gave these devices, less those of detectors since turned off."""
        return self._standing[slots] & self._in_use

    def adjustment(self, slots: Ints) -> tuple[Floats, Floats]:
        """Return the gain and offset learned from a reference."""
        return self.adjustments.of(slots)
