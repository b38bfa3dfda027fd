import json
import subprocess
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

from tests.rigs.gateway import Gateway, reading
from tests.rigs.programs import eventually, free_port, require

AREAS = ("north", "south")


@pytest.fixture
def pair(tmp_path, broker, sensors):
    """Two gateways with the default client id and the same sensor type, each on its own topics."""
    with ExitStack() as stack:
        gateways = []
        for area in AREAS:
            (tmp_path / area).mkdir()
            own = {"air": sensors["air"] | {"topic": f"{area}/{{device}}"}}
            gateways.append(stack.enter_context(Gateway(tmp_path / area, broker.port, sensors=own)))
        yield gateways


def send_to_both(client, minute):
    client.send_all([(f"{area}/{area}-{n}", reading(minute, 10)) for n in range(20) for area in AREAS])


def test_each_keeps_its_own_session_and_status(broker, pair):
    north, south = (gateway.start() for gateway in pair)
    client = broker.client("calibrated/#", "calibrair/+/status")
    send_to_both(client, 0)
    client.await_values(40)

    north.stop()
    send_to_both(client, 1)
    assert all("south" in value["topic"] for value in client.await_values(60)[40:])
    statuses = {message.topic: message.payload for message in client.messages if message.topic.endswith("/status")}
    assert sorted(statuses.values()) == [b"offline", b"online"]

    north.start()
    values = client.await_values(80)
    assert len({(value["topic"], value["time"]) for value in values}) == len(values) == 80
    assert south.metric("broker_connections_total") == 1


def test_the_clone_of_a_card_says_why_it_keeps_losing_the_broker(pair):
    original, clone = pair
    original.start()
    (clone.folder / "state").mkdir()
    (clone.folder / "state/identity.json").write_bytes((original.folder / "state/identity.json").read_bytes())
    clone.start()
    for gateway in pair:
        gateway.await_log("give each gateway its own mqtt.client_id")


def test_one_prometheus_covers_both(tmp_path, broker, pair):
    targets = [f"127.0.0.1:{gateway.start().metrics_port}" for gateway in pair]
    send_to_both(broker.client(), 0)
    job = {"job_name": "calibrair", "scrape_interval": "200ms", "static_configs": [{"targets": targets}]}
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    port = free_port()
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address=127.0.0.1:{port}"]

    def values_by_gateway():
        with suppress(OSError, ValueError):  # while it starts
            connection = HTTPConnection("127.0.0.1", port)
            connection.request("GET", f"/api/v1/query?{urlencode({'query': 'calibrair_values_total'})}")
            found = json.load(connection.getresponse())["data"]["result"]
            return {series["metric"]["instance"]: series["value"][1] for series in found}

    with subprocess.Popen([require("prometheus", "prometheus"), *flags], cwd=tmp_path) as prometheus:
        try:
            eventually(lambda: values_by_gateway() == dict.fromkeys(targets, "20"), explain=values_by_gateway)
        finally:
            prometheus.kill()
