"""Runs the detectors for one sensor type."""

from collections.abc import Sequence

import numpy as np

from gateway.core.arrays import Floats, Ints
from gateway.core.calibrator import Estimates
from gateway.core.devices import Devices
from gateway.core.manifest import Manifest
from gateway.core.monitoring import References
from gateway.core.readings import Batch
from gateway.core.state import State
from gateway.drift.settings import Colocated, Watch


class Monitor:
    """Implements `gateway.core.monitoring.Monitoring`."""

    def __init__(
        self, state: State, devices: Devices, manifest: Manifest, watch: Watch, references: Sequence[Colocated]
    ) -> None:
        self._standing = state.per_device("monitor/standing", np.int64)

    def review(self, now: float) -> None:
        """Judge the hour that has just ended."""

    def observe(self, batch: Batch, estimates: Estimates) -> Ints:
        """Count readings, and return the flags that they earn one by one."""
        return np.zeros(len(batch), np.int64)

    def compare(self, references: References) -> None:
        """Take in reference values."""

    def standing(self, slots: Ints) -> Ints:
        """Return the flags that the last review gave these devices."""
        return self._standing[slots]

    def adjustment(self, slots: Ints) -> tuple[Floats, Floats]:
        """Return the gain and offset learned from a reference."""
        return np.ones(len(slots)), np.zeros(len(slots))
