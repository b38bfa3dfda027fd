"""docs/devices.md stays true: its configs, examples, tables and bridges are all run."""

import json
import re
import subprocess
import sys
from dataclasses import fields
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread
from urllib.request import ProxyHandler, build_opener

import pytest

from gateway.explain import decoders_of_config, explain
from gateway.feed import Delivery
from gateway.formats import limits
from gateway.formats.presets import FAMILIES
from gateway.formats.skipped import Reason
from gateway.formats.source import Source
from tests.gateway.formats.decoding import RECEIVED, encoded, reading
from tests.gateway.formats.samples import SAMPLES
from tests.rigs.broker import Mosquitto
from tests.rigs.programs import eventually, free_port, is_listening, require

PAGE = (Path(__file__).parents[3] / "docs/devices.md").read_text()
EXAMPLES = re.findall(r"```yaml\n(.*?)```\n(?:```text\n(.*?)```)?", PAGE, re.DOTALL)


def table(heading):
    """Return the rows of the first table under a heading."""
    lines = re.search(rf"# {heading}\n.*?\|---\|\n(.*?)\n\n", PAGE, re.DOTALL)[1].splitlines()
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def block(language, replacements):
    (text,) = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


def assert_arrives(subscriber, sample):
    message = eventually(lambda: subscriber.messages)[0]
    found = reading(message.payload, message.topic, format=sample.format)
    assert (found.device, found.values) == (sample.device, pytest.approx(sample.values))


@pytest.mark.parametrize(("config", "exchange"), EXAMPLES, ids=[config.split()[1] for config, _ in EXAMPLES])
def test_each_example_gives_what_it_says(tmp_path, config, exchange):
    (tmp_path / "config.yaml").write_text(config)
    decoders, lines = decoders_of_config(tmp_path / "config.yaml"), exchange.splitlines()
    for sent, result in zip(lines[::2], lines[1::2], strict=True):
        _, topic, payload = sent.split(" ", 2)
        device, values = re.fullmatch(r"= (.*?) (\{.*)", result).groups()
        (found,) = explain(decoders, [Delivery(topic, payload.encode(), RECEIVED)])
        assert (found["device"], found["values"]) == (device, pytest.approx(json.loads(values)))


def test_the_tables_match_the_code():
    topics = {name: "`, `".join(family.topics) or "yours" for name, family in FAMILIES.items()}
    assert {row[0]: row[1] for row in table("Families")} == topics
    assert all(f"\n### {name}\n" in PAGE for name in FAMILIES)
    assert ["format", *(row[0] for row in table("Overrides"))] == [field.name for field in fields(Source)]
    assert {row[0]: row[1] == "yes" for row in table("Skipped messages")} == {r: r.is_error for r in Reason}
    sizes = limits.MAX_PAYLOAD_BYTES >> 10, limits.MAX_DEPTH, limits.MAX_READINGS, limits.MAX_KEYS, limits.MAX_FIELDS
    lengths = limits.MAX_TOPIC_LENGTH, limits.MAX_DEVICE_LENGTH, limits.MAX_FIELD_LENGTH
    assert [row[1] for row in table("Limits")] == [f"{limit:,}" for limit in (*sizes, *lengths)]


def test_the_bridge_for_the_things_stack(tmp_path, broker):
    """A second Mosquitto, without TLS, stands in for The Things Stack."""
    remote = {"eu1.cloud.thethings.network:8883": f"127.0.0.1:{broker.port}", "bridge_cafile": "# bridge_cafile"}
    sample, sender = SAMPLES["ttn"], broker.client()
    (tmp_path / "local").mkdir()
    with Mosquitto(tmp_path / "local", block("conf", remote)) as local:
        subscriber = local.start().client("v3/#")
        eventually(lambda: sender.send(sample.topic, sample.payload) or subscriber.messages)
        assert_arrives(subscriber, sample)


def test_the_bridge_for_airrohr(broker):
    sample, subscriber, port = SAMPLES["airrohr"], broker.client("airrohr/+"), free_port()
    script = block("python", {"1883": broker.port, '"0.0.0.0", 8088': f'"127.0.0.1", {port}'})
    with subprocess.Popen([sys.executable, "-c", script]) as bridge:
        try:
            eventually(lambda: is_listening(port))
            build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/", encoded(sample.payload), 30).close()
        finally:
            bridge.terminate()
    assert_arrives(subscriber, sample)


def test_the_bridge_for_purpleair(tmp_path, broker, monkeypatch):
    require("curl", "curl")
    require("mosquitto_pub", "mosquitto-clients")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sample, subscriber = SAMPLES["purpleair"], broker.client("purpleair/+")
    (tmp_path / "json").write_bytes(encoded(sample.payload))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as monitor:
        Thread(target=monitor.handle_request, daemon=True).start()
        local = {"*/2 * * * * ": "", "1883": broker.port, "192.168.1.50": f"127.0.0.1:{monitor.server_port}"}
        subprocess.run(["sh", "-c", block("cron", local)], check=True)
    assert_arrives(subscriber, sample)
