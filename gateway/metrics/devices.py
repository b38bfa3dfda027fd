"""Metrics of each sensor type and each device."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.samples import Sample

from gateway.core.arrays import Bools, Floats, Ints
from gateway.core.quality import Quality
from gateway.core.readings import DAY, HOUR
from gateway.drift.bands import CLEAN, POLLUTED
from gateway.drift.colocation import Colocation
from gateway.drift.monitor import Monitor
from gateway.drift.peers import VERDICT_WORDS, Verdict
from gateway.drift.problems import Findings
from gateway.drift.quantiles import median, quantiles
from gateway.fleet import Fleet
from gateway.metrics.catalog import GAUGES

REFERENCE_SHOWN_SECONDS = 2 * DAY


class _Series(NamedTuple):
    """Values of one gauge. NaN leaves a series out, so that nothing stale or unknown looks like a number."""

    name: str
    values: NDArray[Any] | Sequence[float]
    labels: Iterable[str] = ()


class DeviceCollector(Collector):
    """Reads the fleets' arrays at scrape time."""

    def __init__(self, fleets: Callable[[], Iterable[Fleet]], clock: Callable[[], float], max_devices: int) -> None:
        self._fleets, self._clock, self._max_devices = fleets, clock, max_devices

    def collect(self) -> Iterator[Metric]:
        """Yield one metric at a time, so that the samples of all are never in memory together."""
        now = self._clock()
        found = {fleet: Findings(fleet.devices, fleet.monitor, now) for fleet in self._fleets()}
        parts: dict[str, list[tuple[str, Iterable[str], _Series]]] = {name: [] for name in GAUGES}
        for (fleet, findings), rows in zip(found.items(), _listed(found, self._max_devices), strict=True):
            names = [fleet.devices.names[slot] for slot in findings.slots[rows].tolist()]
            for series in _of_fleet(fleet, findings, len(rows)):
                parts[series.name].append((fleet.name, (), series))
            for series in _of_devices(fleet, findings, rows, names, now):
                parts[series.name].append((fleet.name, names, series))
        for name, gauge in GAUGES.items():
            family = GaugeMetricFamily(f"calibrair_{name}", gauge.text)
            for sensor, devices, series in parts[name]:
                family.samples += _samples(sensor, devices, series)
            yield family


def _samples(sensor: str, devices: Iterable[str], series: _Series) -> Iterator[Sample]:
    name, label = f"calibrair_{series.name}", GAUGES[series.name].label
    values = np.asarray(series.values, np.float64).tolist()
    for value, device, text in zip(values, devices or repeat(""), series.labels or repeat(""), strict=False):
        if isfinite(value):
            labels = {"sensor": sensor} | ({"device": device} if devices else {})
            yield Sample(name, labels | {label: text} if label else labels, value)


def _listed(found: dict[Fleet, Findings], most: int) -> list[Ints]:
    """Choose the rows that get their own series: beside a reference, then by priority, then each type's first."""
    keys = [np.empty((2, 0))]
    for fleet, findings in found.items():
        colocation = fleet.monitor and fleet.monitor.colocation
        beside = colocation.is_beside(findings.slots) if colocation else np.zeros(len(findings.slots), np.bool_)
        keys.append(np.array([np.arange(len(beside)), -np.where(beside, np.inf, findings.priorities)]))
    order = np.lexsort(np.hstack(keys))
    chosen = np.zeros(len(order), np.bool_)
    chosen[order[:most]] = True
    ends = np.cumsum([key.shape[1] for key in keys])
    return [np.flatnonzero(part) for part in np.split(chosen, ends)[1:-1]]


def _of_fleet(fleet: Fleet, findings: Findings, listed: int) -> Iterator[_Series]:
    live, problems = findings.slots[findings.live], findings.problems
    yield _Series("devices", [len(findings.slots)])
    yield _Series("unlisted_devices", [len(findings.slots) - listed])
    yield _Series("visit_devices", [(findings.priorities > 0).sum()])
    yield _Series("problem_devices", [marked.sum() for marked in problems.values()], [p.value for p in problems])
    if not (monitor := fleet.monitor):
        return
    yield _Series("live_devices", [len(live)])
    yield _Series("verdict_devices", [(findings.verdicts == verdict).sum() for verdict in Verdict], VERDICT_WORDS)
    if len(live):
        values, _ = quantiles(fleet.devices.latest["value"][None, live].astype(np.float32), 0.1, 0.5, 0.9)
        distances = median(monitor.distance.of(live).T.astype(np.float32))
        yield _Series("fleet_value", values[:, 0], ["low", "median", "high"])
        yield _Series("fleet_out_of_range_ratio", [monitor.shares.of(Quality.OUT_OF_RANGE, live).mean()])
        yield _Series("fleet_input_distance_ratio", distances[:, 0], monitor.manifest.names)


def _of_devices(fleet: Fleet, findings: Findings, rows: Ints, names: list[str], now: float) -> Iterator[_Series]:
    slots, live, priorities = findings.slots[rows], findings.live[rows], findings.priorities[rows]
    monitor, ones = fleet.monitor, np.ones(len(rows))
    yield _Series("device_info", ones, [monitor.membership.group_of(name) if monitor else "" for name in names])
    yield _Series("device_last_seen_timestamp_seconds", fleet.devices.last_heard[slots])
    yield _Series("device_visit_priority", _where(priorities > 0, priorities))
    for problem, marked in findings.problems.items():
        if marked[rows].any():
            yield _Series("device_problem", _where(marked[rows], ones), repeat(problem.value))
    if not monitor:
        return
    for name in ("raw", "value", "lower", "upper"):
        yield _Series(f"device_{name}", _where(live, fleet.devices.latest[name][slots]))
    yield _Series("device_out_of_range_ratio", _where(live, monitor.shares.of(Quality.OUT_OF_RANGE, slots)))
    yield _Series("device_input_distance_ratio", _where(live, np.fmax.reduce(monitor.distance.of(slots), axis=1)))
    yield from _against_peers(monitor, findings, rows)
    gains, offsets = monitor.adjustment(slots)
    adjusted = (gains != 1) | (offsets != 0)
    yield _Series("device_adjustment_gain_ratio", _where(adjusted, gains))
    yield _Series("device_adjustment_offset", _where(adjusted, offsets))
    if monitor.colocation:
        yield from _against_reference(monitor.colocation, slots, live, now)


def _against_peers(monitor: Monitor, findings: Findings, rows: Ints) -> Iterator[_Series]:
    verdicts = [VERDICT_WORDS[verdict] for verdict in findings.verdicts[rows].tolist()]
    yield _Series("device_peer_verdict", np.ones(len(rows)), verdicts)
    if monitor.peers:
        scores = findings.drift_scores[rows]
        judged, change = findings.live[rows] & ~np.isnan(scores), monitor.peers.change[findings.slots[rows]]
        yield _Series("device_drift_score", _where(judged, scores))
        yield _Series("device_peer_gain_ratio", _where(judged, 1 + change[:, POLLUTED]))
        yield _Series("device_peer_offset", _where(judged, change[:, CLEAN]))


def _against_reference(colocation: Colocation, slots: Ints, live: Bools, now: float) -> Iterator[_Series]:
    beside, newest = colocation.is_beside(slots), colocation.newest[slots]
    scores = colocation.scores(slots)
    scored = beside & live & (scores.hours > 0)
    current = scored & (now - newest <= REFERENCE_SHOWN_SECONDS)
    yield _Series("device_reference_timestamp_seconds", _where(beside, newest))
    yield _Series("device_reference_value", _where(current, scores.reference))
    yield _Series("device_reference_paired_value", _where(current, scores.value))
    yield _Series("device_reference_compared_seconds", _where(beside, scores.hours * HOUR))
    yield _Series("device_reference_bias", _where(scored, scores.bias))
    yield _Series("device_reference_rmse", _where(scored, scores.rmse))
    yield _Series("device_reference_slope_ratio", _where(scored, scores.slope))
    yield _Series("device_reference_r2_ratio", _where(scored, scores.r2))
    yield _Series("device_reference_coverage_ratio", _where(scored, scores.coverage))


def _where(shown: Bools, values: NDArray[Any]) -> Floats:
    return np.where(shown, values, np.nan)
