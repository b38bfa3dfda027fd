"""How long a model takes on this machine."""

import time

import numpy as np

from gateway.core.calibrator import Calibrator
from gateway.core.rings import Windows

BUDGET_SECONDS = 0.05
LEAST_RUNS = 3


def microseconds_per_reading(calibrator: Calibrator, batch: int) -> float:
    """Return the median time from full windows to values with intervals, on one core.

    The median ignores the few runs during which another program had the core.
    """
    manifest = calibrator.manifest
    typical = np.array([variable.centre for variable in manifest.inputs], np.float32)
    windows = Windows(np.tile(typical, (batch, manifest.window, 1)), np.ones((batch, len(typical))))
    runs: list[float] = []
    while len(runs) < LEAST_RUNS or sum(runs) < BUDGET_SECONDS:
        started = time.perf_counter()
        calibrator.estimate(windows)
        runs.append(time.perf_counter() - started)
    return float(np.median(runs)) / batch * 1e6
