import pytest

from gateway.core.errors import InvalidError
from gateway.formats.source import Source


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"format": "tasmotta"}, "format: unknown format 'tasmotta'; use one of json, value, tasmota"),
        ({"topic": "air/{node}"}, "topic.0: '{node}' has an unknown placeholder"),
        ({"timezone": "Mars/Olympus"}, "timezone: unknown time zone"),
        ({"timezone": "../etc"}, "timezone: unknown time zone"),
        ({"time": True}, "time: give the path to the time, or false"),
        ({"time_format": "%H:%M"}, "time_format: must give the date and the time of day"),
        ({"fields": {"pm25": "a["}}, "fields.pm25.path: 'a[' is not a path"),
        ({"device": "a\tb"}, "device.0: 'a\\tb' is not a path"),
        ({"fields": {"a\n": "b"}}, "fields.a\n: a field's name must not hold control characters"),
        ({"fields": {"pm25": {"scale": 0}}}, "fields.pm25.scale: "),
        ({"fields": {"pm25": {"units": "ppb"}}}, "fields.pm25.units: unknown key"),
    ],
)
def test_a_mistake_is_named_by_its_key(keys, message):
    with pytest.raises(InvalidError) as raised:
        Source(**keys)
    (found,) = raised.value.mistakes
    assert found.startswith(message)


def test_one_item_stands_for_a_list_and_case_does_not_matter():
    assert Source(format="ESPHome", topic="a/#", device=None) == Source(format="esphome", topic=["a/#"])
