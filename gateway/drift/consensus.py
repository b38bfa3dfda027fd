"""What a group agrees that its air is, hour by hour: the median of its most trusted devices."""

from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Bools, Tensor
from gateway.drift.groups import MIN_GROUP, Groups


class Trust(NamedTuple):
    """What is known of each device before a review."""

    regular: Bools
    """It has values for most of the window."""
    known: Bools
    """Its gain and its offset have a baseline."""
    flagged: Bools
    suspect: Bools


def consensus_of(own: Tensor, groups: Groups, trust: Trust) -> Tensor:
    """Return the consensus for (devices, hours) of signal on a common scale, with a gap wherever the device has one."""
    regular, known, flagged, suspect = trust
    sound = known & ~flagged
    circles = (sound & ~suspect, sound, known)
    enough = [groups.total(circle & regular) >= MIN_GROUP for circle in circles]
    # Newcomers are measured against even one known device. Their own median would set a scale that it never learned.
    anchors = groups.total(sound & regular)
    anchored = (anchors > 0) & (groups.total(regular) >= MIN_GROUP)
    voters = np.select([*enough, anchored], [*circles, sound], True)
    medians = groups.median(_only(voters, own), np.where(anchored & ~enough[-1], anchors, MIN_GROUP))
    medians += 0 * own  # which is NaN in a gap
    return medians


def beyond_majority(departures: Tensor, groups: Groups, trust: Trust) -> Tensor:
    """Return how far each device departs from most of its group. Flagged devices count only if too few others do."""
    judges = ~trust.flagged[:, None] & ~np.isnan(departures)
    for band in judges.T:
        band |= groups.total(band) < MIN_GROUP
    return groups.beyond_majority(departures, np.where(judges, departures, np.float32("nan")))


def _only(rows: Bools, values: Tensor) -> Tensor:
    kept = values.copy()
    kept[~rows] = np.nan
    return kept
