"""One sensor type: its devices, and the stages that their entries pass through."""

from collections.abc import Sequence

import numpy as np

from gateway.config import Sensor
from gateway.core.calibrator import Calibrator
from gateway.core.devices import Devices
from gateway.core.entries import NOT_COUNTED, Entry, Results
from gateway.core.intake import Intake
from gateway.core.pipeline import Pipeline
from gateway.core.state import Snapshot, State
from gateway.drift.monitor import Monitor
from gateway.feed import measure_of

BATCH_ROWS = 256
"""Large enough to spread the cost of each NumPy call, small enough for the windows to stay in the processor's cache."""


class Fleet:
    """Without a model there is no pipeline or monitor, and entries are only recorded."""

    def __init__(self, name: str, sensor: Sensor, calibrator: Calibrator | None, capacity: int) -> None:
        self.name, self.sensor = name, sensor
        self.measure = measure_of(sensor, calibrator.manifest if calibrator else None)
        self.state = state = State(capacity)
        self.devices = Devices(state, sensor.devices, sensor.silent_after)
        self.monitor: Monitor | None = None
        self.pipeline: Pipeline | None = None
        self._intake = Intake(state, self.devices)
        if calibrator:
            self.monitor = Monitor(state, self.devices, calibrator.manifest, sensor, sensor.reference)
            self.pipeline = Pipeline(state, self.devices, calibrator, self.monitor)

    def __str__(self) -> str:
        return f"{self.name} ({self.pipeline.manifest.model_id if self.pipeline else 'recorded only'})"

    def process(self, entries: Sequence[Entry]) -> list[Results]:
        """Take entries in arrival order. Those of devices for which there is no room are missing from the results."""
        parts = []
        for results in self._intake.admit(entries):
            if self.pipeline:
                self.pipeline.calibrate(results)
            parts.append(results)
        return parts

    def catch_up(self, entries: Sequence[Entry]) -> None:
        """Take entries from history again. The config may have come to ignore some of their devices."""
        if entries := [entry for entry in entries if not self.devices.ignores(entry.device)]:
            self.process(entries)

    def awaited_signal(self) -> str | None:
        """Name the model's signal, if devices have been heard and none of them has ever had a value."""
        slots = self.devices.known()
        if not self.pipeline or self.pipeline.has_served or not len(slots) or self.devices.valued(slots).any():
            return None
        return self.pipeline.manifest.names[0]

    def snapshot(self) -> Snapshot:
        """View everything that the fleet remembers."""
        return {**self.devices.snapshot(), **self.state.snapshot(len(self.devices.names))}

    def restore(self, snapshot: Snapshot) -> bool:
        """Take over a snapshot. False means that it had no windows of this model's shape, so they need a `refill`."""
        empty = self.state.restore(snapshot)
        self.devices.restore(snapshot)
        return not (self.pipeline and any(name.startswith(self.pipeline.windows.name) for name in empty))

    @property
    def window_start(self) -> float:
        """The time before which no reading is in any current window."""
        span = self.pipeline.manifest.step * self.pipeline.manifest.window if self.pipeline else 0
        return float(self.devices.last_heard.max()) - span

    def refill(self, entries: Sequence[Entry]) -> None:
        """Put entries that were already counted into the model's windows."""
        known, replaced = self.devices.slots, self.devices.replaced
        entries = [e for e in entries if not e.flags & NOT_COUNTED.value and e.device in known]
        if self.pipeline and entries:
            batch = self.pipeline.batch(entries, np.array([known[entry.device] for entry in entries], np.int64))
            self.pipeline.windows.add(batch[batch.times >= replaced[batch.slots]])
