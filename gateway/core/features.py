"""Windows of step means -> the model's input, and how far each window is from what the model knows."""

from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Bools, Floats, Tensor
from gateway.core.manifest import Windowing
from gateway.core.rings import Windows

SCALED_LIMIT = 1e4
"""Scaled inputs are clipped here, far beyond any smoke, so that products inside a model stay finite."""
MAX_NOVELTY = 4
"""Errors were not seen to grow beyond this, and `distance` takes over."""


class Conditions(NamedTuple):
    """What makes each window harder than those in training. All are zero at best."""

    distance: Floats
    """How far the worst input lies outside its training range, in widths of that range."""
    novelty: Floats
    """How far the inputs together lie beyond their usual spread in training, as in another season."""
    sparse: Floats
    """The share of the window's steps that have no signal."""
    partial: Floats
    """The share of the newest step's readings that has yet to arrive."""
    missing: Floats
    """The share of covariates that have no current value."""
    warming_up: Bools


class Features:
    """Prepares windows in the one way that training and serving share."""

    def __init__(self, windowing: Windowing) -> None:
        self._windowing = windowing
        table = np.array([(v.centre, v.scale, v.low, v.high) for v in windowing.inputs], np.float32)
        centre, scale, self._low, self._high = table.T
        self._width = np.where(self._high > self._low, self._high - self._low, scale)
        self._whitening = np.array(windowing.whitening or np.zeros((len(table), 1))) / scale[:, None]
        # Tiled, because NumPy broadcasts slowly along a short last axis.
        self._centre, self._scale = (np.tile(row, (windowing.window, 1)) for row in (centre, scale))

    def current(self, means: Tensor) -> Tensor:
        """Return (windows, inputs) of the newest step, where a covariate may be held over from a recent one."""
        current = means[:, -1].copy()
        for age in range(1, self._windowing.hold + 1):
            gaps = np.isnan(current)
            if not gaps.any():
                break
            current[gaps] = means[:, -1 - age][gaps]
        return current

    def tensor(self, means: Tensor) -> Tensor:
        """Return (windows, 2, steps, inputs): scaled means with 0 in gaps, then 1 where a mean is present."""
        scaled = means - self._centre
        scaled[:, -1] = self.current(means) - self._centre[-1]
        scaled /= self._scale
        gaps = np.isnan(scaled)
        np.copyto(scaled, 0, where=gaps)
        tensor = np.empty((len(means), 2, *means.shape[1:]), np.float32)
        np.clip(scaled, -SCALED_LIMIT, SCALED_LIMIT, out=tensor[:, 0])
        tensor[:, 1] = ~gaps
        return tensor

    def conditions(self, windows: Windows) -> Conditions:
        """Measure each window against the training data."""
        current = self.current(windows.means)
        outside = np.fmax(np.fmax(self._low - current, current - self._high), 0) / self._width
        no_signal = np.isnan(windows.means[:, :, 0])
        unusual = np.linalg.norm((current - self._centre[-1]) @ self._whitening, axis=1)  # NaN if an input is missing
        return Conditions(
            distance=outside.max(axis=1).astype(np.float64),
            novelty=np.minimum(np.fmax(unusual - 1, 0), MAX_NOVELTY),
            sparse=no_signal.sum(axis=1) / self._windowing.window,
            partial=1 - np.minimum(windows.counts[:, 0] / self._windowing.readings_per_step, 1),
            missing=np.isnan(current).sum(axis=1) / max(current.shape[1] - 1, 1),
            warming_up=np.logical_and.reduce(no_signal[:, : self._windowing.window - self._windowing.warm_up], axis=1),
        )
