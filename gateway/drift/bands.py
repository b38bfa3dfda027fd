"""How each device differs from its peers over a window, in polluted hours and in clean ones."""

from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Tensor
from gateway.drift.quantiles import median, quantiles

POLLUTED, CLEAN = 0, 1
"""A change of gain shows in the polluted band, and an offset in the clean one."""
CUT = 2 / 3
"""The polluted band is the top third of the window, as far as it stands above the noise."""
MIN_HOURS = 12
_LEAST_RATIO = 0.05


class Bands(NamedTuple):
    """(devices, 2) each, NaN for a band with too few hours."""

    level: Tensor
    """The band's median consensus."""
    own: Tensor
    """What the device reads at that level."""
    departure: Tensor
    """Polluted: the median log ratio. Clean: the median difference, as a share of the level between the bands."""
    scatter: Tensor
    """Half the interquartile range of the hours behind `departure`."""


def split(own: Tensor, consensus: Tensor, noise: float) -> Bands:
    """Summarize (devices, hours) of signal, measured from clean air."""
    # Hours are ranked by both sides alike. Ranking by the peers alone would pick out their own local plumes.
    size = np.sqrt(np.abs(own * consensus))
    cut = np.fmax(quantiles(size, CUT)[0].T, np.float32(noise))
    # Adding 0/1 keeps an hour, and adding 0/0 makes it a gap: much faster than selecting with a mask.
    with np.errstate(invalid="ignore", divide="ignore"):
        polluted, clean = (np.divide(0, band, dtype=np.float32) for band in (size >= cut, size <= cut))
        ratios, ratio_hours = quantiles(own / consensus + polluted, 0.25, 0.5, 0.75)
    differences, difference_hours = quantiles((own - consensus) / cut + clean, 0.25, 0.5, 0.75)
    low, departure, high = np.stack([np.log(np.maximum(ratios, _LEAST_RATIO)), differences], axis=2)
    departure[np.stack([ratio_hours, difference_hours], axis=1) < MIN_HOURS] = np.nan

    level = np.hstack([median(consensus + band) for band in (polluted, clean)])
    reads = [level[:, POLLUTED] * ratios[1], level[:, CLEAN] + differences[1] * cut[:, 0]]
    return Bands(level, np.stack(reads, axis=1), departure, (high - low) / 2)
