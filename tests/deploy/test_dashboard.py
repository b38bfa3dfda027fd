"""Two real gateways, one real Prometheus, and the dashboard's queries with variables filled in as Grafana does."""

import itertools
import json
import re
import runpy
import time
from contextlib import ExitStack

import pytest

from gateway.core.readings import HOUR
from tests.rigs.broker import Mosquitto
from tests.rigs.formulas import mean_bundle
from tests.rigs.gateway import Gateway, command, iso
from tests.rigs.programs import eventually
from tests.rigs.prometheus import DEPLOY, Prometheus, promtool
from tests.rigs.watched import PM25, air, entries_of, sensed

TEXT = (DEPLOY / "grafana/dashboards/calibrair.json").read_text()
DASHBOARD = json.loads(TEXT)
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]
DAYS = 6.5


def week_of_messages():
    """`roof` stands beside a reference, and `yard` loses half of its gain."""
    truth = air(DAYS)
    signals = sensed(1.4 * truth, ["roof", "yard", "school", 'shed "2" \\ süd'])
    signals["yard"][72:] *= 0.5
    start = (time.time() // HOUR - len(truth)) * HOUR
    for entry in entries_of(signals, reference=truth, beside=["roof"], late=3, start=start):
        topic, key = ("reference", "reference") if entry.flags else (f"north/{entry.device}", "pm25")
        yield topic, {"time": iso(entry.time), key: entry.values[key]}


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    bundle = mean_bundle(tmp_path_factory.mktemp("bundle"), inputs=["pm25"])
    manifest = json.loads((bundle / "manifest.json").read_text())
    manifest["inputs"][0]["deciles"] = PM25.deciles
    (bundle / "manifest.json").write_text(json.dumps(manifest))
    beside = {"north": {"reference": {"topic": "reference", "beside": "roof"}}, "south": {}}
    with ExitStack() as stack:
        broker = stack.enter_context(Mosquitto(tmp_path_factory.mktemp("broker"))).start()
        gateways = {}
        for name, keys in beside.items():
            sensors = {"air": {"topic": f"{name}/{{device}}", "bundle": bundle, **keys}}
            gateways[name] = stack.enter_context(Gateway(tmp_path_factory.mktemp(name), broker.port, sensors=sensors))
        ports = [gateway.metrics_port for gateway in gateways.values()]
        for gateway in gateways.values():
            gateway.start()
        prometheus = stack.enter_context(Prometheus(tmp_path_factory.mktemp("prometheus"), ports)).await_ready()
        client, counter = broker.client(), itertools.count()
        client.send_all(list(week_of_messages()))

        def traffic():
            client.send_all([("south/porch", {"pm25": next(counter) % 50}), ("south/porch", b"{oops")])

        traffic()
        eventually(lambda: prometheus.query('calibrair_device_problem{problem="drift"}'), explain=gateways["north"].log)
        yield gateways, prometheus, traffic


def filled(query, instances):
    values = {"instance": f"({'|'.join(instances)})".replace(".", "\\\\."), "sensor": "air", "device": "roof"}
    values |= {"__rate_interval": "2m", "__range": "604800s"}
    return re.sub(r"\$(\w+)", lambda found: values[found[1]], query)


def instances_of(gateways, *names):
    return [f"127.0.0.1:{gateways[name].metrics_port}" for name in names or gateways]


def test_the_dashboard_is_what_the_sdk_builds():
    assert runpy.run_path(str(DEPLOY / "grafana/build.py"))["build"]() == TEXT, "run deploy/grafana/build.py"


@pytest.mark.parametrize("panel", PANELS, ids=lambda panel: panel["title"])
def test_every_query_of_a_panel_gets_data_with_the_labels_of_its_legend(network, panel):
    gateways, prometheus, traffic = network
    for target in panel["targets"]:
        query = filled(target["expr"], instances_of(gateways))

        def series(query=query, instant=target["instant"]):
            traffic()
            return prometheus.query(query, instant=instant)

        labels = eventually(series, explain=lambda query=query: query)[0]
        assert set(re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))) <= labels.keys()


def test_the_variables_offer_both_gateways_and_narrow_the_devices(network):
    gateways, prometheus, _ = network

    def options(name, *chosen):
        [variable] = [each for each in DASHBOARD["templating"]["list"] if each["name"] == name]
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        return set(
            prometheus.api(f"label/{label}/values", **{"match[]": filled(selector, instances_of(gateways, *chosen))})
        )

    assert eventually(lambda: options("device", "south")) == {"porch"}
    assert options("device", "north") == {"roof", "yard", "school", 'shed "2" \\ süd'}
    assert (options("instance"), options("sensor")) == (set(instances_of(gateways)), {"air"})


def test_the_table_the_alert_and_the_status_name_the_same_unit(network):
    gateways, prometheus, _ = network
    [visits] = [panel["targets"][0]["expr"] for panel in PANELS if panel["title"] == "Units to visit"]
    [north] = instances_of(gateways, "north")
    expected = {"instance": north, "sensor": "air", "device": "yard", "problem": "drift"}
    assert prometheus.query(filled(visits, instances_of(gateways))) == [expected]
    [alert] = eventually(lambda: [a for a in prometheus.api("alerts")["alerts"] if "device" in a["labels"]])
    assert alert["annotations"]["summary"] == "air/yard has drifted from its peers."
    assert re.search(r"1\. air/yard reads \d\d% lower", command("status", "--config", gateways["north"].config).stdout)


def test_a_whole_scrape_is_clean_and_holds_every_metric_that_rules_and_docs_name(network):
    scrape = network[0]["north"].get("/metrics")
    assert promtool("check", "metrics", stdin=scrape) == ""
    families = set(re.findall(r"# TYPE (\S+)", scrape))
    assert set(re.findall(r"\bcalibrair_\w+", (DEPLOY / "prometheus/alerts.yml").read_text())) - families == {
        "calibrair_deaf",
        "calibrair_all_silent",
    }
    page = (DEPLOY.parent / "docs/monitoring.md").read_text()
    documented = {
        f"calibrair_{name}": text for name, text in re.findall(r"^\| `([a-z]\w+)` \|.*\| (.*) \|$", page, re.M)
    }
    helps = re.findall(r"# HELP (\S+) (.*)", scrape)
    assert documented == {name: text for name, text in helps if not name.startswith("calibrair_process_")}


def test_the_findings_on_the_dashboard_survive_a_kill(network):
    north = network[0]["north"]

    def findings():
        names = ("device_drift_score", "device_visit_priority", "device_adjustment_gain_ratio", "device_reference_rmse")
        return [north.metric(name) for name in names]

    eventually(lambda: north.metric("values_total") == 4 * DAYS * 24)
    before = findings()
    assert all(before)
    north.kill()
    north.start()
    eventually(lambda: findings() == before, explain=lambda: f"{findings()} != {before}")
