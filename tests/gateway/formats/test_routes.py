import pytest

from gateway.formats.skipped import Reason
from tests.gateway.formats.decoding import MODEL, reading, reason


@pytest.mark.parametrize(
    ("pattern", "topic", "device", "field"),
    [
        ("air/{device}/{field}", "air/roof/RH", "roof", "humidity"),
        ("{field}/{device}", "temperature/roof", "roof", "temperature"),
        ("air/{device}", "air/roof", "roof", "pm25"),
        ("air/{device}/state", "air/roof/state", "roof", "pm25"),
        ("air/{device}/+", "air/roof/humidity", "roof", "humidity"),
        ("air/#", "air/roof/humidity", "roof", "humidity"),
        ("ha/{device}_pm25/state", "ha/back_door_pm25/state", "back_door", "pm25"),
        ("ha/{device}_{field}/state", "ha/back_door_pm_2_5/state", "back_door", "pm25"),
        (["a/{device}/pm25", "b/{device}/rh"], "b/roof/rh", "roof", "humidity"),
    ],
)
def test_the_topic_of_a_bare_value_names_device_and_field(pattern, topic, device, field):
    found = reading("12", topic, format="value", topic=pattern, inputs=MODEL)
    assert (found.device, found.values) == (device, {field: 12})


@pytest.mark.parametrize(
    ("source", "device"),
    [
        ({"topic": "air/+/{device}"}, "roof"),
        ({"topic": "air/{device#}"}, "north/roof"),
        ({"topic": "air/#"}, "n4"),
        ({"topic": "air/+/{device}", "device": "meta.mac"}, "0:1"),
        ({"topic": "air/#", "device": ["node", "meta.slot"]}, "n4-2"),
    ],
)
def test_the_config_says_who_names_the_device(source, device):
    payload = {"pm25": 1, "node": "n4", "meta": {"mac": "0:1", "slot": 2}}
    assert reading(payload, "air/north/roof", **source).device == device


def test_devices_under_plain_wildcards_stay_apart():
    assert reading({"pm25": 1, "id": None}, "air/north/roof/up", topic="air/+/+/up").device == "north/roof"


def test_the_topic_can_name_the_field_of_a_metric():
    found = reading("pm25,node=n4 value=3", "telegraf/shed/pm25", format="influx", topic="telegraf/+/{field}")
    assert (found.device, found.values) == ("n4", {"pm25": 3})


def test_a_given_topic_replaces_the_usual_one():
    source = {"format": "tasmota", "topic": "town/{device}/tele/#"}
    assert reading({"SDS0X1": {"PM2.5": 1}}, "town/roof/tele/SENSOR", **source).device == "roof"
    assert reason("{}", "town/roof/tele/STATE", **source) is Reason.STATUS
    assert reason({"SDS0X1": {"PM2.5": 1}}, "tele/roof/SENSOR", **source) is Reason.OTHER_TOPIC


@pytest.mark.parametrize("name", [None, "", " ", ["a"], "a\nb", "x" * 129])
def test_a_reading_without_its_device_is_an_error(name):
    assert reason({"pm25": 1, "unit": name}, device="unit") is Reason.BAD_DEVICE
