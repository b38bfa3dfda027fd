"""The names and meanings of the metrics on sensor types and devices."""

from typing import NamedTuple


class Gauge(NamedTuple):
    """Every one has the label `sensor`, and those whose name starts with `device_` also have `device`."""

    text: str
    label: str | None = None


GAUGES = {
    "devices": Gauge("Devices known."),
    "live_devices": Gauge("Devices with a current value."),
    "unlisted_devices": Gauge("Devices without their own series, because of metrics.max_devices."),
    "visit_devices": Gauge("Devices with at least one problem."),
    "problem_devices": Gauge("Devices that have each problem.", "problem"),
    "verdict_devices": Gauge("Devices by what the comparison with peers says.", "verdict"),
    "fleet_value": Gauge("The low, median and high (10th, 50th, 90th percentile) current values.", "statistic"),
    "fleet_out_of_range_ratio": Gauge("The live devices' mean share of recent readings outside the training range."),
    "fleet_input_distance_ratio": Gauge("The live devices' median distance from the training distribution.", "input"),
    "device_info": Gauge("The device's group.", "group"),
    "device_last_seen_timestamp_seconds": Gauge("When the device last sent a reading."),
    "device_raw": Gauge("The current raw signal, in its own unit."),
    "device_value": Gauge("The current calibrated value, in the model's unit."),
    "device_lower": Gauge("The lower end of the current 90% interval."),
    "device_upper": Gauge("The upper end of the current 90% interval."),
    "device_problem": Gauge("1 for each problem that the device has; absent otherwise.", "problem"),
    "device_visit_priority": Gauge("From 1 to 11, higher being more urgent; absent without a problem."),
    "device_out_of_range_ratio": Gauge("The share of about a day's readings outside the training range."),
    "device_input_distance_ratio": Gauge("The worst input's Kolmogorov-Smirnov distance from training, over 3 days."),
    "device_peer_verdict": Gauge("1 for what the comparison with peers says.", "verdict"),
    "device_peer_gain_ratio": Gauge("The raw signal over its peers' in polluted hours; 1 at the device's baseline."),
    "device_peer_offset": Gauge("The raw signal less its peers' in clean hours; 0 at the device's baseline."),
    "device_drift_score": Gauge("The departure from peers over its threshold. Staying above 1 sets drift."),
    "device_adjustment_gain_ratio": Gauge("The gain learned from a reference; absent without an adjustment."),
    "device_adjustment_offset": Gauge("The offset learned from a reference, in the model's unit."),
    "device_reference_timestamp_seconds": Gauge("The end of the reference's newest period; 0 before the first."),
    "device_reference_value": Gauge("The reference in the newest period that has a pair."),
    "device_reference_paired_value": Gauge("The device's mean published value in that same period."),
    "device_reference_compared_seconds": Gauge("How much of the last 7 days of pairs the scores rest on."),
    "device_reference_bias": Gauge("The mean of published value less reference, in the model's unit."),
    "device_reference_rmse": Gauge("The root mean square of published value less reference."),
    "device_reference_slope_ratio": Gauge("The slope of published value on reference."),
    "device_reference_r2_ratio": Gauge("The squared correlation of published value and reference."),
    "device_reference_coverage_ratio": Gauge("How often the published interval held the reference; 0.9 is right."),
}
