"""Which devices need a visit, and how urgently. Metrics, alerts and `gateway status` all go by this file."""

from enum import StrEnum, auto
from functools import cached_property

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints
from gateway.core.devices import Devices
from gateway.core.entries import has
from gateway.core.quality import Quality
from gateway.core.readings import HOUR
from gateway.drift.groups import MIN_GROUP
from gateway.drift.monitor import Monitor
from gateway.drift.peers import Verdict

MOSTLY = 0.5
"""The share of recent readings at which a reading's flag becomes its device's problem."""


class Problem(StrEnum):
    """The most urgent first: values that are plainly wrong, then none at all, then values that are off."""

    STUCK = auto()
    NEAR_ZERO = auto()
    SATURATED = auto()
    CHANNELS_DISAGREE = auto()
    NO_SIGNAL = auto()
    SILENT = auto()
    DRIFT = auto()
    REFERENCE_ERROR = auto()
    HUMIDITY_SATURATED = auto()
    MISSING_INPUT = auto()


_STANDING = (Problem.STUCK, Problem.NEAR_ZERO, Problem.DRIFT, Problem.REFERENCE_ERROR, Problem.HUMIDITY_SATURATED)


class Findings:
    """The problems of one sensor type's devices at one moment. Every array has a row for each of `slots`."""

    def __init__(self, devices: Devices, monitor: Monitor | None, now: float) -> None:
        self.slots = slots = devices.known()
        self.live = devices.live(slots, now)
        silent = devices.silent(slots, now)
        found = dict.fromkeys(Problem, np.zeros(len(slots), np.bool_))
        if monitor:
            found |= _detected(monitor, slots)
            disagreeing = found[Problem.CHANNELS_DISAGREE]
            found[Problem.NO_SIGNAL] = monitor.missing.inputs(slots)[:, 0] & ~self.live & ~disagreeing
            # Something that never sent the signal, such as a plug under the same wildcard, is no sensor to visit.
            is_sensor = devices.valued(slots) | disagreeing
        else:
            is_sensor = devices.last_heard[slots] - devices.first_heard[slots] >= HOUR
        self.problems = {problem: marked & is_sensor & ~silent for problem, marked in found.items()}
        """A silent device has no other problem, since nothing current is known of it."""
        self.problems[Problem.SILENT] = silent & is_sensor
        self.verdicts = _verdicts(monitor, slots)
        self.drift_scores = np.full(len(slots), np.nan)
        if monitor and monitor.peers:
            judged = (self.verdicts != Verdict.LEARNING) & (self.verdicts != Verdict.TOO_FEW_PEERS)
            self.drift_scores[judged] = np.fmax(*monitor.peers.scores[slots[judged]].T)

    @cached_property
    def priorities(self) -> Floats:
        """0 for a sound device, else 1 to 11. The worst problem gives the whole part, and drift the rest."""
        rank = np.select([*self.problems.values()], [*range(len(Problem), 0, -1)])
        score = np.nan_to_num(self.drift_scores) * self.problems[Problem.DRIFT]
        priorities: Floats = rank + score / (1 + score)
        return priorities.round(3)


def _detected(monitor: Monitor, slots: Ints) -> dict[Problem, Bools]:
    standing = monitor.standing(slots)
    return {problem: has(standing, Quality[problem.name]) for problem in _STANDING} | {
        Problem.SATURATED: monitor.shares.of(Quality.SATURATED, slots) >= MOSTLY,
        Problem.CHANNELS_DISAGREE: monitor.shares.of(Quality.CHANNELS_DISAGREE, slots) >= MOSTLY,
        Problem.MISSING_INPUT: np.logical_or.reduce(monitor.missing.inputs(slots)[:, 1:], axis=1),
    }


def _verdicts(monitor: Monitor | None, slots: Ints) -> Ints:
    if not (monitor and monitor.peers):
        return np.full(len(slots), Verdict.OFF)
    verdicts = monitor.peers.verdict[slots].astype(np.int64)
    if len(slots) < MIN_GROUP:  # which is plain even before the first review
        verdicts[verdicts == Verdict.LEARNING] = Verdict.TOO_FEW_PEERS
    return verdicts
