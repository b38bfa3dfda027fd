"""A device's problem in plain words: what was seen, and what to do."""

import math
from itertools import compress

import numpy as np

from gateway.core.arrays import Ints
from gateway.core.devices import Devices
from gateway.core.quality import Quality
from gateway.core.readings import HOUR
from gateway.core.spelling import rough_duration
from gateway.drift.bands import POLLUTED
from gateway.drift.colocation import Colocation
from gateway.drift.humidity import WET
from gateway.drift.monitor import Monitor
from gateway.drift.peers import Peers
from gateway.drift.problems import Problem
from gateway.drift.stuck import Stuck

ACTIONS = {
    Problem.STUCK: "Power-cycle the unit, and check that sensor's cable.",
    Problem.NEAR_ZERO: "Look for a blocked inlet or a stopped fan.",
    Problem.SATURATED: "Unless there is thick smoke, clean or replace the sensor.",
    Problem.CHANNELS_DISAGREE: "Clean both counters, and replace the one that stays off.",
    Problem.NO_SIGNAL: "Check the sensor's cable and power.",
    Problem.SILENT: "Check power and network. Set `ignore` for a retired unit.",
    Problem.DRIFT: "Look for a new source nearby; otherwise clean or replace the sensor, then set `replaced`.",
    Problem.REFERENCE_ERROR: "Check that the unit still stands beside the reference; if so, service it or retrain.",
    Problem.HUMIDITY_SATURATED: "Dry or replace the humidity sensor.",
    Problem.MISSING_INPUT: "Check that sensor's cable, and the field's name in the messages.",
}


def reason(problem: Problem, devices: Devices, monitor: Monitor | None, slot: int, now: float) -> str:
    """Say what was seen, as the rest of a sentence that begins with the device's name."""
    if problem == Problem.SILENT or not monitor:
        return f"has sent nothing for {rough_duration(now - devices.last_heard[slot])}"
    names, slots = monitor.manifest.names, np.array([slot])
    match problem:
        case Problem.STUCK:
            return _stuck(monitor.stuck, names, slot)
        case Problem.NEAR_ZERO:
            return "reads near zero while its peers see pollution"
        case Problem.SATURATED | Problem.CHANNELS_DISAGREE:
            seen = "is at the top of its range" if problem == Problem.SATURATED else "has two counters that disagree"
            return f"{seen} in {monitor.shares.of(Quality[problem.name], slots)[0]:.0%} of recent readings"
        case Problem.NO_SIGNAL:
            return f"still sends, but has given no value for {rough_duration(now - devices.latest['time'][slot])}"
        case Problem.DRIFT:
            return _drift(monitor.peers, monitor.manifest.inputs[0].unit, slot)
        case Problem.REFERENCE_ERROR:
            return _reference_error(monitor.colocation, monitor.manifest.target.unit, slots)
        case Problem.HUMIDITY_SATURATED:
            return f"has read {WET}% humidity or more for {rough_duration(int(monitor.humidity.hours[slot]) * HOUR)}"
        case Problem.MISSING_INPUT:
            return f"sends no {' or '.join(compress(names, monitor.missing.inputs(slots)[0]))}"


def _stuck(stuck: Stuck, names: tuple[str, ...], slot: int) -> str:
    inputs = compress(zip(names, stuck.values[slot], stuck.hours[slot].tolist(), strict=True), stuck.inputs[slot])
    spells = (f"{name} at {value:g} for {rough_duration(hours * HOUR)}" for name, value, hours in inputs)
    return f"has had {' and '.join(spells)}"


def _drift(peers: Peers | None, unit: str | None, slot: int) -> str:
    if not peers or math.isnan(peers.change[slot, peers.band[slot]]):
        return "had drifted from its peers when they could last be compared"
    ratio, difference = peers.change[slot].tolist()
    gain = f"{abs(ratio):.0%} {'higher' if ratio > 0 else 'lower'}"
    offset = f"{_amount(abs(difference), unit)} {'higher' if difference > 0 else 'lower'}"
    both = f"{gain} in polluted air and {offset} in clean air"
    change = both if peers.scores[slot].min() > 1 else gain if peers.band[slot] == POLLUTED else offset
    return f"reads {change} than it used to, against its peers"


def _reference_error(colocation: Colocation | None, unit: str | None, slots: Ints) -> str:
    if not colocation:
        return "disagreed with its reference"
    scores = colocation.scores(slots)
    errors = f"bias {_amount(scores.bias[0], unit)}, RMSE {_amount(scores.rmse[0], unit)}"
    return f"has the reference within its interval only {scores.coverage[0]:.0%} of the time ({errors})"


def _amount(number: float, unit: str | None) -> str:
    return f"{number:.3g} {unit or ''}".rstrip()
