"""Metrics on the gateway itself."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from gateway.fleet import Fleet
from gateway.formats.skipped import Reason
from gateway.health import LATENCY_BUCKETS, Health

REJECT_REASONS = (*(reason for reason in Reason if reason.is_error), "too_many_devices", "model_failed")


class HealthCollector(Collector):
    """Every counter is there from the start, so that Prometheus sees its first increase."""

    def __init__(self, health: Health, fleets: Callable[[], Sequence[Fleet]]) -> None:
        self._health, self._fleets, self._version = health, fleets, version("calibrair")

    def collect(self) -> Iterator[Metric]:
        """Read the current numbers."""
        health = self._health
        for name, text, value in (
            ("broker_connected", "1 while both broker connections are up.", health.connected),
            ("broker_refused_subscriptions", "Subscriptions that the broker refused.", len(health.refused_filters)),
            ("backlog_messages", "Outputs that the broker has yet to confirm.", health.backlog),
            ("store_healthy", "0 while history or state cannot be written.", not health.store_failing),
            ("store_damaged_files", "Damaged files set aside in the state directory.", health.damaged_files),
            ("history_size_bytes", "Size of the history in use.", health.history_bytes),
            (
                "last_reload_successful",
                "0 while a refused reload leaves the old config serving.",
                not health.reload_failed,
            ),
        ):
            yield GaugeMetricFamily(f"calibrair_{name}", text, value=value)
        for name, text, value in (
            ("broker_connections", "Times that the gateway has connected.", health.connections),
            ("broker_refused_messages", "Outputs that the broker refused.", health.refused_outputs),
            ("messages", "Messages received.", health.messages),
            ("store_errors", "Failed reads and writes of history or state.", health.store_errors),
            ("store_dropped_readings", "Readings lost to history while the disk failed.", health.store_dropped),
        ):
            yield CounterMetricFamily(f"calibrair_{name}", text, value=value)
        yield from self._by_sensor()
        yield from self._versions()
        counts = zip((*map(str, LATENCY_BUCKETS), "+Inf"), health.latencies.cumsum().tolist(), strict=True)
        text = "Time from reading a message to queuing its output."
        yield HistogramMetricFamily("calibrair_latency_seconds", text, list(counts), health.latency_sum)

    def _by_sensor(self) -> Iterator[Metric]:
        health, sensors = self._health, [fleet.name for fleet in self._fleets()]
        for name, text, counts in (
            ("readings", "Readings taken in.", health.readings),
            ("values", "Calibrated values published.", health.values),
            ("duplicates", "Readings that had been seen before.", health.duplicates),
        ):
            yield _counter(name, text, ["sensor"], {(sensor,): counts[sensor] for sensor in sensors})
        zeros = dict.fromkeys(
            [("", "internal"), *((sensor, reason) for sensor in sensors for reason in REJECT_REASONS)], 0
        )
        labels = ["sensor", "reason"]
        yield _counter(
            "rejected_messages",
            "Messages, or readings within one, skipped over a fault.",
            labels,
            zeros | dict(health.rejected),
        )
        yield _counter("ignored_messages", "Everyday messages that hold no reading.", labels, dict(health.ignored))

    def _versions(self) -> Iterator[Metric]:
        build = GaugeMetricFamily("calibrair_build_info", "The release.", labels=["version"])
        build.add_metric([self._version], 1)
        labels = ["sensor", "model", "kind", "quantity", "unit", "simulated"]
        models = GaugeMetricFamily("calibrair_model_info", "The model that serves each sensor type.", labels=labels)
        for fleet in self._fleets():
            if fleet.pipeline:
                of = fleet.pipeline.manifest
                simulated = str(of.provenance.simulated).lower()
                models.add_metric(
                    [fleet.name, of.model_id, of.kind, of.quantity or "", of.target.unit or "", simulated], 1
                )
        yield from (build, models)


def _counter(name: str, text: str, labels: list[str], counts: Mapping[Any, int]) -> Metric:
    family = CounterMetricFamily(f"calibrair_{name}", text, labels=labels)
    for values, count in counts.items():
        family.add_metric([str(value) for value in values], count)
    return family
