import json
import re

import jinja2
import pytest

from gateway.core.manifest import Variable
from tests.rigs.formulas import mean_bundle
from tests.rigs.gateway import T0, iso, replay_all
from tests.rigs.programs import eventually

READING = {"pm25": 12.5, "temperature": 20, "humidity": 50}


def discover(folder, sensors, device="roof", **config):
    """Return the entities' configs by name, and all else that was published."""
    config = {"home_assistant": True, **config}
    published = dict(replay_all(folder, [(T0, f"air/{device}", READING)], sensors=sensors, **config))
    entities = {
        topic.split("/")[-2]: json.loads(text) for topic, text in published.items() if topic.endswith("/config")
    }
    return entities, published


def render(template, message):
    """Home Assistant defines `value_json` only where the payload is JSON."""
    return jinja2.Template(template).render({} if message is None else {"value_json": message})


def test_each_device_gets_a_value_an_aqi_and_a_problem_sensor(tmp_path, sensors):
    entities, published = discover(tmp_path, sensors)
    assert {name: entity["device_class"] for name, entity in entities.items()} == {
        "value": "pm25",
        "aqi": "aqi",
        "problem": "problem",
    }
    assert entities["value"]["unit_of_measurement"].encode() == b"\xc2\xb5g/m\xc2\xb3"
    assert len({entity["unique_id"] for entity in entities.values()}) == 3
    for entity in entities.values():
        assert entity["state_topic"] in published
        assert entity["expire_after"] > 3600
        assert [published.get(source["topic"]) for source in entity["availability"]] == [None, "online"]


@pytest.mark.parametrize(
    ("changes", "states"),
    [
        ({}, ["12.5", "None", "OFF"]),
        ({"aqi": 57, "quality": ["warming_up"]}, ["12.5", "57", "OFF"]),
        ({"aqi": 57, "quality": ["drift"]}, ["12.5", "57", "ON"]),
        (None, ["", "", ""]),
    ],
)
def test_the_templates_read_the_calibrated_message(tmp_path, sensors, changes, states):
    entities, published = discover(tmp_path, sensors)
    message = None if changes is None else json.loads(published["calibrated/air/roof"]) | changes
    assert [render(entities[name]["value_template"], message) for name in ("value", "aqi", "problem")] == states
    if message:
        assert json.loads(render(entities["problem"]["json_attributes_template"], message)) == {
            "quality": message["quality"]
        }


def test_ids_hold_only_what_home_assistant_allows(tmp_path, sensors):
    entities, published = discover(tmp_path, sensors, device="aa:bb Küche", home_assistant="ha")
    topics = [topic for topic in published if topic.endswith("/config")]
    assert len(topics) == 3
    assert all(re.fullmatch(r"ha/(binary_)?sensor/[\w-]+/\w+/config", topic, re.ASCII) for topic in topics)
    assert entities["value"]["device"]["name"] == "aa:bb Küche"


def test_the_state_is_the_newest_value_and_no_late_one(tmp_path, sensors):
    readings = [(T0 + 60, "air/roof", READING | {"time": iso(time)}) for time in (T0 + 60, T0)]
    published = replay_all(tmp_path, readings, sensors=sensors, home_assistant=True)
    values, states = ([text for topic, text in published if topic.endswith(end)] for end in ("air/roof", "/latest"))
    assert (len(values), states) == (2, values[:1])


def test_a_subscriber_that_follows_discovery_finds_the_first_value(broker, gateway, sensors):
    gateway.configure(sensors=sensors, home_assistant=True)
    gateway.start()
    discovery = broker.client("homeassistant/sensor/+/value/config", "calibrated/#")
    discovery.send("air/roof", READING)
    discovery.await_values(1)
    gateway.stop()
    state_topic = json.loads(discovery.messages[0].payload)["state_topic"]
    late_comer = broker.client(state_topic)
    assert json.loads(eventually(lambda: late_comer.messages)[0].payload)["value"] == 12.5


def test_a_gas_has_no_aqi_and_no_class_that_its_unit_would_break(tmp_path, sensors):
    target = Variable(name="no2", unit="ppb", centre=0, scale=1, low=0, high=99)
    sensors["air"]["bundle"] = mean_bundle(tmp_path / "gas", quantity="no2", target=target)
    entities, _ = discover(tmp_path, sensors)
    assert set(entities) == {"value", "problem"}
    assert "device_class" not in entities["value"]
