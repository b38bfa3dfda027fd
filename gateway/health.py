"""The gateway's own condition: counted where it happens, read by the metrics, and logged at a limited rate."""

import logging
import time
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from gateway.core.arrays import Floats

LATENCY_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
LOG_SECONDS = 60


@dataclass
class Health:
    """Plain numbers, so that counting costs next to nothing."""

    connected: bool = False
    broker_error: str = "connecting"
    """Why it was last not connected."""
    connections: int = 0
    refused_filters: set[str] = field(default_factory=set)
    refused_outputs: int = 0
    backlog: int = 0
    messages: int = 0
    readings: Counter[str] = field(default_factory=Counter)
    values: Counter[str] = field(default_factory=Counter)
    duplicates: Counter[str] = field(default_factory=Counter)
    rejected: Counter[tuple[str, str]] = field(default_factory=Counter)
    ignored: Counter[tuple[str, str]] = field(default_factory=Counter)
    """`rejected` and `ignored` count by sensor and reason."""
    latencies: Floats = field(default_factory=lambda: np.zeros(len(LATENCY_BUCKETS) + 1))
    latency_sum: float = 0.0
    store_failing: set[str] = field(default_factory=set)
    store_errors: int = 0
    store_dropped: int = 0
    damaged_files: int = 0
    history_bytes: int = 0
    reload_failed: bool = False
    _muted: dict[str, tuple[float, int]] = field(default_factory=dict)

    def took(self, seconds: Floats) -> None:
        """Count how long readings took from arrival to output."""
        self.latencies += np.bincount(np.searchsorted(LATENCY_BUCKETS, seconds), minlength=len(self.latencies))
        self.latency_sum += float(seconds.sum())

    def warn(self, log: logging.Logger, kind: str, message: str, *args: object, bug: Exception | None = None) -> None:
        """Log a warning, at most once a minute for each kind."""
        now = time.monotonic()
        until, held = self._muted.get(kind, (0.0, 0))
        if now < until:
            self._muted[kind] = until, held + 1
        else:
            self._muted[kind] = now + LOG_SECONDS, 0
            log.warning(message + (f" (and {held} like it since the last report)" if held else ""), *args, exc_info=bug)
