"""`gateway init` and `gateway check`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.assembly import load_config
from gateway.core.manifest import Provenance
from tests.rigs.formulas import mean_bundle
from tests.rigs.fuzzing import mutations
from tests.rigs.gateway import command, write_config


def refusal(config, verb="check"):
    result = command(verb, "--config", config)
    assert result.exit_code == 78, result.output
    return result.stderr


def test_init_writes_the_shipped_config_and_never_overwrites(tmp_path):
    path = tmp_path / "config.yaml"
    assert command("init", "--config", path).exit_code == 0
    assert path.read_text() == Path("config.yaml").read_text()
    mean_bundle(tmp_path / "models/shinyei")
    assert "sensors/shinyei/+" in command("check", "--config", path).stdout

    path.write_text("mine")
    assert "exists" in command("init", "--config", path).stderr
    assert path.read_text() == "mine"


def test_every_mistake_is_listed_by_key(tmp_path, sensors):
    sensors |= {"b": {"topic": "b/{device}", "bundle": "gone"}, "c": {"format": "tasmotta"}, "d": {"topik": "x"}}
    text = refusal(write_config(tmp_path, mqtt={"port": "high"}, output={"qos": 3}, metrix={}, sensors=sensors))
    keys = {line.split(":")[0].strip() for line in text.splitlines()[1:]}
    assert keys == {"mqtt.port", "output.qos", "metrix", "sensors.b.bundle", "sensors.c.format", "sensors.d.topik"}


@pytest.mark.parametrize("topic", ["#", "calibrated/air/{device}", "+/air/{device}", "calibrated/{device}/#"])
def test_a_config_that_would_read_its_own_output_is_refused(tmp_path, sensors, topic):
    sensors["air"] |= {"topic": topic, "device": "id"}
    assert "own output" in refusal(write_config(tmp_path, sensors=sensors))


def test_home_assistants_state_counts_as_own_output(tmp_path, sensors):
    sensors["air"]["topic"] = "+/+/+/{device}/+"
    assert command("check", "--config", write_config(tmp_path, sensors=sensors)).exit_code == 0
    assert "{device}/latest" in refusal(write_config(tmp_path, sensors=sensors, home_assistant=True))


@pytest.mark.parametrize("topic", ["out", "out/+/{device}", "$out/{device}", "out/{unit}/{device}"])
def test_an_unusable_output_topic_is_refused(tmp_path, sensors, topic):
    assert "output.topic" in refusal(write_config(tmp_path, sensors=sensors, output={"topic": topic}))


def test_a_bundle_whose_inputs_the_source_cannot_supply_is_reported(tmp_path):
    bundle = mean_bundle(tmp_path / "bundle", inputs=("pm25_cf1", "humidity"))
    text = refusal(write_config(tmp_path, sensors={"air": {"format": "enviroplus", "bundle": bundle}}))
    assert "sensors.air.fields: the bundle needs pm25_cf1" in text


def test_a_simulated_bundle_is_served_only_on_request(tmp_path):
    bundle = mean_bundle(tmp_path / "bundle", provenance=Provenance(simulated=True))
    config = write_config(tmp_path, sensors={"air": {"topic": "air/{device}", "bundle": bundle}})
    assert "--allow-simulated" in refusal(config, "run")
    assert "simulated" in command("check", "--config", config).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no `key: value` settings"),
        (b"mqtt:\n\tport: 1", "line 2: not valid YAML (a tab)"),
        (b"```yaml\nmqtt: {}", "a pasted ``` fence"),
        (b"mqtt: {password: hunter2\nmetrics: {}", "a bracket that is not closed"),
        (b"mqtt:\n    port: 1\n  password: hunter2", "line 3: not valid YAML (an indent"),
        (b"sensors: {}\nsensors: {}", "sensors is given twice"),
        (b"mqtt:\n  password: hunter2: x", "line 2"),
        (b"mqtt: {password: !!bool hunter2}", "not valid YAML"),
        (b"a: " + b"[" * 5000, "not valid YAML"),
        (b"#" * (3 << 20), "larger than 2 MB"),
        (
            b"a0: &a0 [1]\n" + b"".join(b"a%d: &a%d [%b]\n" % (n + 1, n + 1, b"*a%d," % n * 9) for n in range(9)),
            "aliases",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_file_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "config.yaml").write_bytes(content)
    text = refusal(tmp_path / "config.yaml")
    assert cause in text
    assert "config.yaml" in text
    assert "hunter2" not in text


def test_names_that_look_like_numbers_stay_as_typed(tmp_path):
    text = "mqtt: {client_id: 0123, port: 01883}\nsensors: {no: {reference: {topic: r, beside: [1.10, 12:30, 7]}}}"
    (tmp_path / "config.yaml").write_text(text)
    config = load_config(tmp_path / "config.yaml")
    assert (config.mqtt.client_id, config.mqtt.port) == ("0123", 1883)
    assert config.sensors["no"].reference[0].beside == ("1.10", "12:30", "7")


def test_a_missing_config_points_to_init(tmp_path):
    assert "gateway init" in refusal(tmp_path / "none.yaml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_saved_on_windows_is_read(tmp_path, encoding):
    (tmp_path / "config.yaml").write_text("sensors:\n  air:\n    topic: Küche/{device}\n", encoding, newline="\r\n")
    assert "Küche/+" in command("check", "--config", tmp_path / "config.yaml").stdout


FULL = {
    "mqtt": {"host": "localhost", "port": 1883, "username": "u", "password": "p", "tls": True, "client_id": "attic"},
    "metrics": {"host": "127.0.0.1", "port": 1, "max_devices": 5},
    "state_dir": "state",
    "history": {"days": 3, "max_megabytes": 9},
    "output": {"topic": "out/{sensor}/{device}", "qos": 1, "retain": True},
    "home_assistant": True,
    "max_devices": 10,
    "sensors": {
        "air": {
            "topic": "air/{device}",
            "timezone": "Europe/Rome",
            "fields": {"pm25": "a.b", "temperature": {"path": "t", "unit": "F"}, "humidity": "h"},
            "bundle": "bundle",
            "devices": {"a": {"gain": 1.5, "replaced": "2026-01-01"}},
            "reference": {"topic": "station", "beside": "a"},
        },
        "street": {"format": "tasmota"},
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    mean_bundle(folder / "bundle")
    assert command("check", "--config", write_config(folder, **FULL)).exit_code == 0
    return folder


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.data())
def test_no_config_ends_in_a_traceback(folder, data):
    (folder / "config.yaml").write_text(yaml.safe_dump(data.draw(mutations(FULL))))
    assert command("check", "--config", folder / "config.yaml").exit_code in (0, 78)


def test_help_and_check_load_none_of_the_trainers_libraries(folder):
    config = write_config(folder, **FULL)
    script = f"""
import json, sys
from gateway.cli import main
main(["--help"], standalone_mode=False)
light = "numpy" not in sys.modules
main(["check", "--config", {str(config)!r}], standalone_mode=False)
print(json.dumps([light, sorted({{"tensorflow", "keras", "pandas", "sklearn"}} & set(sys.modules))]))"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert json.loads(output.splitlines()[-1]) == [True, []]
