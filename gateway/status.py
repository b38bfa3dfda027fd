"""Which units to visit, and why: the report behind `/status` and `gateway status`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import isnan
from typing import Any

import numpy as np

from gateway.core.quality import Quality, words
from gateway.core.readings import HOUR
from gateway.core.spelling import counted, rough_duration
from gateway.drift.peers import VERDICT_WORDS
from gateway.drift.problems import MOSTLY, Findings, Problem
from gateway.drift.reasons import ACTIONS, reason
from gateway.fleet import Fleet
from gateway.health import Health

_CANNOT_JUDGE = {
    "learning": "the baseline needs two days beside peers",
    "too_few_peers": "it takes three working devices in a group",
    "too_few_readings": "too few hours shared with peers in the last three days",
    "erratic": "they do not follow their peers; put devices that share their air in `groups`",
    "clean_air": "the air is too clean to show a change of gain",
}


def report(fleets: Sequence[Fleet], health: Health, now: float) -> dict[str, Any]:
    """Describe the gateway's own troubles, and every device, those that most need a visit first."""
    devices = [device for fleet in fleets for device in _describe(fleet, now)]
    devices.sort(key=lambda device: (-device["priority"], device["sensor"], device["device"]))
    references = [each for fleet in fleets for each in _references(fleet)]
    awaited = {fleet.name: signal for fleet in fleets if (signal := fleet.awaited_signal())}
    troubles = list(_troubles(health))
    return {"time": now, "troubles": troubles, "devices": devices, "references": references, "awaited_signals": awaited}


def render(status: dict[str, Any]) -> str:
    """Lay a report out for a terminal."""
    devices, troubles = status["devices"], status["troubles"]
    if not devices:
        hint = "" if troubles else " `gateway record` and `gateway decode` show what the broker delivers."
        return "\n".join([*troubles, f"No device has been heard yet.{hint}"])
    rows = [("DEVICE", "LAST SEEN", "VALUE", "PEERS", "FLAGS"), *(_row(device, status["time"]) for device in devices)]
    awaited = (
        f"No {sensor} device has sent {signal}, which its model needs."
        for sensor, signal in status["awaited_signals"].items()
    )
    parts = [troubles, awaited, _visits(devices), _table(rows), map(_agreement, status["references"]), _notes(devices)]
    return "\n\n".join(filter(None, ("\n".join(lines) for lines in parts)))


def _troubles(health: Health) -> Iterator[str]:
    """Say what keeps readings or values from getting through, which no visit to a unit would mend."""
    if not health.connected:
        yield f"Not connected: {health.broker_error}."
    for topic in sorted(health.refused_filters):
        yield f"The broker refused the subscription to {topic}; allow this user to read it."
    if health.refused_outputs:
        yield f"The broker has refused {counted(health.refused_outputs, 'message')}; the log names the topic."
    for name in sorted(health.store_failing):
        yield f"Cannot write {name}; free some space or check the disk."
    if health.reload_failed:
        yield "The last reload was refused, so the old config is serving; `gateway check` says why."
    if rejected := sum(dict(health.rejected).values()):
        yield f"Skipped {counted(rejected, 'faulty message')} since the start; the log says why."


def _describe(fleet: Fleet, now: float) -> list[dict[str, Any]]:
    devices, monitor = fleet.devices, fleet.monitor
    findings = Findings(devices, monitor, now)
    slots, live = findings.slots, findings.live
    names = [devices.names[slot] for slot in slots.tolist()]
    flags = devices.flags[slots] * live
    gains, offsets = monitor.adjustment(slots) if monitor else (np.ones(len(slots)), np.zeros(len(slots)))
    outside = monitor.shares.of(Quality.OUT_OF_RANGE, slots) * live if monitor else np.zeros(len(slots))
    columns: dict[str, list[Any]] = {
        "device": names,
        "group": [monitor.membership.group_of(name) if monitor else "" for name in names],
        "priority": findings.priorities.tolist(),
        "last_seen": devices.last_heard[slots].tolist(),
        "value": _numbers(np.where(live, devices.latest["value"][slots], np.nan)),
        "quality": [words(bits) for bits in flags.tolist()],
        "peers": [VERDICT_WORDS[verdict] for verdict in findings.verdicts.tolist()],
        "drift_score": _numbers(findings.drift_scores.round(3)),
        "out_of_range": outside.round(3).tolist(),
        "gain": gains.round(4).tolist(),
        "offset": offsets.tolist(),
        "problems": [[] for _ in names],
    }
    for problem, marked in findings.problems.items():
        for row in np.flatnonzero(marked).tolist():
            seen = reason(problem, devices, monitor, slots[row], now)
            columns["problems"][row].append({"problem": problem.value, "reason": seen, "action": ACTIONS[problem]})
    shared = {"sensor": fleet.name, "unit": monitor.manifest.target.unit if monitor else None}
    return [dict(zip(columns, row, strict=True), **shared) for row in zip(*columns.values(), strict=True)]


def _references(fleet: Fleet) -> Iterator[dict[str, Any]]:
    """Score each device that the config puts beside a reference. One that was never heard may be misspelt."""
    if not (fleet.monitor and (colocation := fleet.monitor.colocation)):
        return
    for name in dict.fromkeys(name for reference in fleet.sensor.reference for name in reference.beside):
        slot = fleet.devices.slots.get(name)
        found = {"sensor": fleet.name, "device": name, "heard": False, "hours": 0}
        if slot is not None and fleet.devices.last_heard[slot]:
            scores = colocation.scores(np.array([slot]))._asdict()
            found |= {"heard": True} | {key: _numbers(column)[0] for key, column in scores.items()}
        yield found


def _numbers(values: Any) -> list[float | None]:
    return [None if isnan(value) else value for value in values.tolist()]


def _name(device: dict[str, Any]) -> str:
    """Anyone on the broker can choose a name, so it must not steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in f"{device['sensor']}/{device['device']}")


def _visits(devices: Sequence[dict[str, Any]]) -> Iterator[str]:
    visits = [device for device in devices if device["problems"]]
    if len(devices) > 1 and sum(d["problems"][0]["problem"] == Problem.SILENT for d in visits) == len(devices):
        yield "Every device is silent. Check the broker and the network before you visit any."
        return
    yield f"Units to visit: {len(visits)} of {len(devices)}" if visits else "No unit needs a visit."
    for number, device in enumerate(visits, 1):
        for index, problem in enumerate(device["problems"]):
            yield f"{'     It also' if index else f'{number:3}. {_name(device)}'} {problem['reason']}."
            yield f"     {problem['action']}"


def _row(device: dict[str, Any], now: float) -> tuple[str, ...]:
    value = "-" if device["value"] is None else f"{device['value']:.4g} {device['unit'] or ''}".rstrip()
    flags = dict.fromkeys([*(problem["problem"] for problem in device["problems"]), *device["quality"]])
    adjusted = f"adjusted (x{device['gain']:.2f} {device['offset']:+.3g})"
    listed = ", ".join(adjusted if flag == "adjusted" else flag for flag in flags)
    seen = rough_duration(round(now - device["last_seen"]))
    return _name(device), f"{seen} ago", value, device["peers"].replace("_", " "), listed


def _table(rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _agreement(scores: dict[str, Any]) -> str:
    if not scores["heard"]:
        return f"{_name(scores)} is listed under a reference's `beside`, but has not been heard."
    if not scores["hours"]:
        return f"{_name(scores)} has no recent hour in common with its reference."
    named = {"bias": "bias", "RMSE": "rmse", "slope": "slope", "R²": "r2", "coverage": "coverage"}
    figures = ", ".join(f"{label} {scores[key]:.3g}" for label, key in named.items() if scores[key] is not None)
    return f"{_name(scores)} against its reference, over {rough_duration(scores['hours'] * HOUR)}: {figures}."


def _notes(devices: Sequence[dict[str, Any]]) -> Iterator[str]:
    unjudged = Counter((device["sensor"], device["peers"]) for device in devices if device["peers"] in _CANNOT_JUDGE)
    for (sensor, verdict), count in sorted(unjudged.items()):
        some = counted(count, f"{sensor} device")
        yield f"Cannot judge drift for {some}: {_CANNOT_JUDGE[verdict]}."
    for sensor, count in sorted(Counter(d["sensor"] for d in devices if d["out_of_range"] >= MOSTLY).items()):
        some = counted(count, f"{sensor} device")
        yield f"The model is out of its depth for {some}: most readings lie outside its training range."
