"""Metrics of each sensor type and each device."""

from collections.abc import Callable, Iterable, Iterator

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from gateway.fleet import Fleet


class DeviceCollector(Collector):
    """Reads the fleets' arrays at scrape time."""

    def __init__(self, fleets: Callable[[], Iterable[Fleet]], clock: Callable[[], float], max_devices: int) -> None:
        self._fleets, self._clock, self._max_devices = fleets, clock, max_devices

    def collect(self) -> Iterator[Metric]:
        """Yield every metric."""
        devices = GaugeMetricFamily("calibrair_devices", "Devices known.", labels=["sensor"])
        for fleet in self._fleets():
            devices.add_metric([fleet.name], len(fleet.devices.known()))
        yield devices
