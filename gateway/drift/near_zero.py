"""A signal that stays near zero while its peers see pollution: a blocked inlet, a stopped fan or a dead laser."""

import numpy as np

from gateway.core.arrays import Bools, Tensor

DEAD_HOURS = 12
DEAD_SHARE = 0.1
ALIVE_SHARE = 0.25


def near_zero(own: Tensor, expected: Tensor, noise: float, before: Bools) -> Bools:
    """Judge (devices, hours) of signal against what peers imply. Clean hours neither raise nor clear the fault."""
    own, expected = np.abs(own), np.abs(expected)
    alive = own > np.where(expected >= noise, np.minimum(ALIVE_SHARE * expected, noise), noise / 2)
    dead = (expected >= noise) & (own <= np.minimum(DEAD_SHARE * expected, noise / 2))
    since_alive = ~np.logical_or.accumulate(alive[:, ::-1], axis=1)[:, ::-1]
    found: Bools = (np.count_nonzero(dead & since_alive, axis=1) >= DEAD_HOURS) | (before & since_alive[:, -DEAD_HOURS])
    return found
