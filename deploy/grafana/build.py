"""The Grafana dashboard, built with Grafana's own SDK. Run this file to rewrite dashboards/calibrair.json."""

from pathlib import Path
from typing import TypeVar

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, table, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as styles
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

OUTPUT = Path(__file__).with_name("dashboards") / "calibrair.json"
SOURCE = model.DataSourceRef(type_val="prometheus", uid="${datasource}")

GATEWAY = 'instance=~"$instance"'
SENSOR = f'{GATEWAY}, sensor="$sensor"'
DEVICE = f'{SENSOR}, device="$device"'

Panel = TypeVar("Panel", stat.Panel, table.Panel, timeseries.Panel)


def of(metric: str, labels: str = GATEWAY) -> str:
    """Select one of the gateway's metrics."""
    return f"calibrair_{metric}{{{labels}}}"


def per_second(metric: str) -> str:
    """Select a counter's rate."""
    return f"rate({of(metric)}[$__rate_interval])"


def _titled(panel: Panel, title: str, about: str, width: int, height: int) -> Panel:
    return panel.title(title).description(about).datasource(SOURCE).span(width).height(height)


def _steps(*steps: tuple[float | None, str]) -> dashboard.ThresholdsConfig:
    thresholds = [model.Threshold(value, colour) for value, colour in steps]
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(thresholds)


def _set(name: str, value: object) -> model.DynamicConfigValue:
    return model.DynamicConfigValue(name, value)


def number(title: str, about: str, query: str, *, alarming: bool = False) -> stat.Panel:
    """Show one current number. An alarming one is red unless it is zero."""
    return (
        _titled(stat.Panel(), title, about, 4, 4)
        .with_target(prometheus.Dataquery().ref_id("A").expr(query).instant())
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .graph_mode(styles.BigValueGraphMode.NONE)
        .thresholds(_steps((None, "green"), (1, "red")) if alarming else _steps((None, "text")))
    )


def chart(title: str, about: str, queries: dict[str, str], *, unit: str = "none", width: int = 8) -> timeseries.Panel:
    """Draw queries, which are keyed by their legends, over time."""
    panel = _titled(timeseries.Panel(), title, about, width, 8).unit(unit)
    for index, (legend, query) in enumerate(queries.items()):
        panel.with_target(
            prometheus.Dataquery().ref_id(chr(ord("A") + index)).expr(query).legend_format(legend).range()
        )
    legend_below = common.VizLegendOptions().show_legend(True).placement(styles.LegendPlacement.BOTTOM)
    return panel.legend(legend_below.display_mode(styles.LegendDisplayMode.LIST))


def listing(title: str, about: str, query: str, columns: list[str], *, value: str = "", width: int = 12) -> table.Panel:
    """List current series by these labels, and with a `value` column, by falling value."""
    options = {
        "excludeByName": {"Time": True, "Value": not value},
        "indexByName": {name: index for index, name in enumerate([*columns, "Value"])},
        "renameByName": {"Value": value},
    }
    target = prometheus.Dataquery().ref_id("A").expr(f"max by ({', '.join(columns)}) ({query})").instant()
    return (
        _titled(table.Panel(), title, about, width, 8)
        .with_target(target.format(PromQueryFormat.TABLE))
        .with_transformation(model.DataTransformerConfig("organize", options=options))
        .sort_by([common.TableSortByFieldState().display_name(value or columns[0]).desc(bool(value))])
    )


def overview() -> list[dashboard.Row | stat.Panel | table.Panel | timeseries.Panel]:
    """Cover every sensor type on the chosen gateways."""
    fields = "&".join(f"var-{name}=${{__data.fields.{name}:percentencode}}" for name in ("sensor", "device"))
    link = {
        "title": "Show this device",
        "url": f"/d/calibrair?{fields}&${{__url_time_range}}&${{datasource:queryparam}}",
    }
    unjudged = f'{GATEWAY}, verdict!~"steady|drifting|faulty|off"'
    silent = f'{GATEWAY}, problem="silent"'
    ranked = f"{of('device_problem')} * on (instance, sensor, device) group_left {of('device_visit_priority')}"
    return [
        dashboard.Row("All sensor types"),
        number("Devices", "Every device that the gateways know.", f"sum({of('devices')})"),
        number("Live", "Devices with a current value.", f"sum({of('live_devices')})"),
        number("To visit", "Devices with at least one problem.", f"sum({of('visit_devices')})", alarming=True),
        number("Silent", "Devices that have stopped sending.", f"sum({of('problem_devices', silent)})", alarming=True),
        number("Drift not judged", "Too new, too alone, or in clean air.", f"sum({of('verdict_devices', unjudged)})"),
        number(
            "Gateways cut off",
            "Gateways that do not answer, or have no broker.",
            f'count(up{{job="calibrair", {GATEWAY}}}) - (sum({of("broker_connected")}) or vector(0))',
            alarming=True,
        ),
        listing(
            "Units to visit",
            "The most urgent first. `gateway status` gives the reasons in words.",
            ranked,
            ["device", "sensor", "problem", "instance"],
            value="priority",
        )
        .no_value("No unit needs a visit")
        .override_by_name("device", [_set("links", [link])]),
        listing(
            "Alerts",
            "Pending and firing. Each alert's `action` annotation in Prometheus says what to do.",
            f'ALERTS{{alertname=~"Calibrair.*", {GATEWAY}}}',
            ["alertname", "alertstate", "device", "sensor", "instance"],
        ).no_value("No alerts"),
    ]


def fleet() -> list[dashboard.Row | timeseries.Panel]:
    """Cover the chosen sensor type. Whatever moves with the weather stands apart from drift."""
    worst = f"topk(10, max_over_time({of('device_drift_score', SENSOR)}[$__range] @ end()))"
    top = f"and on (instance, device) {worst}"
    return [
        dashboard.Row("Fleet: $sensor"),
        chart(
            "Calibrated values",
            "The 10th, 50th and 90th percentile of live devices, in the model's unit.",
            {"{{statistic}} {{instance}}": of("fleet_value", SENSOR)},
        ),
        chart(
            "Readings outside the training range",
            "High values call for retraining, not for a visit.",
            {"{{instance}}": of("fleet_out_of_range_ratio", SENSOR)},
            unit="percentunit",
        ).min(0),
        chart(
            "Distance from the training data",
            "0 is the same distribution and 0.9 a disjoint one. This follows the weather, and is not drift.",
            {"{{input}} {{instance}}": of("fleet_input_distance_ratio", SENSOR)},
        )
        .min(0)
        .max(1),
        dashboard.Row("Drift against peers: $sensor"),
        chart(
            "Drift score, ten highest",
            "A device that stays above 1 is flagged.",
            {"{{device}}": f"{of('device_drift_score', SENSOR)} {top}"},
        )
        .min(0)
        .thresholds(_steps((None, "green"), (1, "red")))
        .thresholds_style(common.GraphThresholdsStyleConfig().mode(styles.GraphThresholdsStyleMode.DASHED)),
        chart(
            "Gain against peers, same devices",
            "100% is each device's own baseline.",
            {"{{device}}": f"{of('device_peer_gain_ratio', SENSOR)} {top}"},
            unit="percentunit",
        ),
        chart(
            "Verdicts",
            "How many devices are steady or drifting, and why the others cannot be judged.",
            {"{{verdict}}": f"sum by (verdict) ({of('verdict_devices', SENSOR)}) > 0"},
        ).min(0),
    ]


def device() -> list[dashboard.Row | timeseries.Panel]:
    """Cover the chosen device."""

    def lines(**metrics: str) -> dict[str, str]:
        return {legend.replace("_", " "): of(f"device_{metric}", DEVICE) for legend, metric in metrics.items()}

    hairline, on_right = _set("custom.lineWidth", 0), _set("custom.axisPlacement", "right")
    blue = _set("color", {"mode": "fixed", "fixedColor": "blue"})
    return [
        dashboard.Row("Device: $device"),
        chart(
            "Raw and calibrated",
            "The band is the 90% interval. The raw signal has its own unit, on the right.",
            lines(calibrated="value", lower="lower", upper="upper", raw="raw"),
            width=16,
        )
        .override_by_name("calibrated", [blue, _set("custom.lineWidth", 2)])
        .override_by_name("lower", [blue, hairline])
        .override_by_name(
            "upper", [blue, hairline, _set("custom.fillBelowTo", "lower"), _set("custom.fillOpacity", 20)]
        )
        .override_by_name("raw", [on_right, _set("color", {"mode": "fixed", "fixedColor": "gray"})]),
        chart(
            "Against its peers",
            "Gain in polluted hours, and on the right the offset in clean hours, in the raw signal's unit.",
            lines(gain="peer_gain_ratio", drift_score="drift_score", offset="peer_offset"),
        ).override_by_name("offset", [on_right]),
        chart(
            "Beside the reference",
            "The newest pair of means. Both lines lag by as much as the reference is late.",
            lines(reference="reference_value", calibrated="reference_paired_value"),
            width=6,
        ).no_value("No reference"),
        chart(
            "Error against the reference",
            "Over seven days, in the model's unit.",
            lines(bias="reference_bias", RMSE="reference_rmse"),
            width=6,
        ).no_value("No reference"),
        chart(
            "Agreement with the reference",
            "Over seven days. Slope and R² should be near 1, and the interval's coverage near 0.9.",
            lines(slope="reference_slope_ratio", R2="reference_r2_ratio", coverage="reference_coverage_ratio"),
            width=6,
        ).no_value("No reference"),
        chart(
            "Adjustment",
            "The gain, and on the right the offset, that the gateway has learned from a reference.",
            lines(gain="adjustment_gain_ratio", offset="adjustment_offset"),
            width=6,
        )
        .override_by_name("offset", [on_right])
        .no_value("Not adjusted"),
    ]


def health() -> list[dashboard.Row | table.Panel | timeseries.Panel]:
    """Cover the gateways themselves."""
    latencies = f"sum by (instance, le) ({per_second('latency_seconds_bucket')})"
    states = {"broker": "broker_connected", "store": "store_healthy", "reload": "last_reload_successful"}
    return [
        dashboard.Row("Gateway health"),
        chart(
            "Broker, store and reload",
            "1 is well.",
            {f"{name} {{{{instance}}}}": of(metric) for name, metric in states.items()},
        )
        .min(0)
        .decimals(0),
        chart("Readings", "Taken in, per second.", {"{{sensor}} {{instance}}": per_second("readings_total")}),
        chart(
            "Rejected messages",
            "Per second, by reason. The gateway's log names the topics.",
            {"{{reason}}": f"sum by (reason) ({per_second('rejected_messages_total')}) > 0"},
        ).no_value("None"),
        chart(
            "Latency",
            "From reading a message to queuing its output.",
            {f"p{rank} {{{{instance}}}}": f"histogram_quantile(0.{rank}, {latencies})" for rank in (50, 99)},
            unit="s",
        ),
        chart("Backlog", "Outputs that the broker has yet to confirm.", {"{{instance}}": of("backlog_messages")}).min(
            0
        ),
        chart(
            "Memory and history",
            "Resident memory, and the size of the history on disk.",
            {
                "memory {{instance}}": of("process_resident_memory_bytes"),
                "history {{instance}}": of("history_size_bytes"),
            },
            unit="bytes",
        ),
        listing(
            "Models",
            "The model that serves each sensor type, and the unit of its values.",
            f"{of('model_info')} * on (instance) group_left (version) {of('build_info')}",
            ["instance", "version", "sensor", "model", "quantity", "unit", "simulated"],
            width=24,
        ),
    ]


def _variable(name: str, label: str, series: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(label)
        .datasource(SOURCE)
        .query(f"label_values({series}, {name})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.NATURAL_ASC)
    )


def build() -> str:
    """Return the dashboard as JSON."""
    every = model.VariableOption(selected=True, text="All", value="$__all")
    board = (
        dashboard.Dashboard("Calibrair")
        .uid("calibrair")
        .tags(["calibrair"])
        .time("now-7d", "now")
        .refresh("1m")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(
            _variable("instance", "Gateway", 'up{job="calibrair"}').multi(True).include_all(True).current(every)
        )
        .with_variable(_variable("sensor", "Sensor type", of("devices")))
        .with_variable(_variable("device", "Device", of("device_info", SENSOR)))
    )
    for index, part in enumerate([*overview(), *fleet(), *device(), *health()], 1):
        if isinstance(part, dashboard.Row):
            board.with_row(part.id(index))
        else:
            board.with_panel(part.id(index))
    return JSONEncoder(sort_keys=True, indent=1).encode(board.build()) + "\n"


if __name__ == "__main__":
    OUTPUT.write_text(build(), encoding="utf-8")
