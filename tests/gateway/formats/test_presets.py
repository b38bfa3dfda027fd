import json
import subprocess
import sys
from pathlib import Path

import pytest

from gateway.core.quality import Quality
from gateway.core.spelling import iso
from gateway.formats.decoder import Decoder
from gateway.formats.presets import FAMILIES
from gateway.formats.skipped import Reason
from gateway.formats.source import Source
from tests.gateway.formats.decoding import MODEL, RECEIVED, decode, reading, readings, reason, values
from tests.gateway.formats.samples import SAMPLES, airgradient, purpleair

each_sample = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)


def test_every_family_has_a_sample():
    assert {sample.format for sample in SAMPLES.values()} == set(FAMILIES)


@each_sample
@pytest.mark.parametrize("inputs", [None, MODEL], ids=["recorded", "calibrated"])
def test_naming_the_family_is_enough(sample, inputs):
    found = reading(sample.payload, sample.topic, format=sample.format, timezone="Europe/Prague", inputs=inputs)
    assert (found.device, found.time, found.flags) == (sample.device, sample.time, 0)
    assert found.values == pytest.approx(sample.values)


def test_each_family_subscribes_to_its_samples():
    for sample in SAMPLES.values():
        route = Decoder(Source(format=sample.format)).route(sample.topic)
        assert route.subscribed == (sample.format not in ("json", "value"))


def test_a_decoder_keeps_nothing_from_one_message_for_the_next():
    decoders = {name: Decoder(Source(format=name, timezone="Europe/Prague")) for name in FAMILIES}
    for sample in [*SAMPLES.values()] * 2:
        (found,) = decode(decoders[sample.format], sample.topic, sample.payload)
        assert found.values == pytest.approx(sample.values)


@pytest.mark.parametrize(
    ("family", "topic", "payload"),
    [
        ("json", "air/roof/status", '{"pm25": 1}'),
        ("json", "air/roof", "Offline"),
        ("json", "air/roof", ""),
        ("value", "air/roof/pm25", "unavailable"),
        ("value", "air/roof/$state", "ready"),
        ("tasmota", "tele/roof/LWT", "Online"),
        ("tasmota", "tele/roof/STATE", '{"Time": "2026-06-09T14:00:00", "Heap": 25}'),
        ("tasmota", "tele/roof/INFO2", '{"Info2": {"Hostname": "roof"}}'),
        ("tasmota", "cmnd/roof/POWER", "ON"),
        ("tasmota", "tele/plug/SENSOR", '{"ENERGY": {"Power": 40}, "ANALOG": {"Temperature": 41}}'),
        ("esphome", "roof/debug", "\x1b[0;36m[D][sensor:094]: 'PM': Sending state 3"),
        ("esphome", "roof/number/temperature/state", "2"),
        ("esphome", "roof/sensor/ip_address/state", "192.0.2.7"),
        ("esphome", "roof/sensor/pm_2_5/state", "None"),
        ("zigbee2mqtt", "zigbee2mqtt/bridge/info", '{"pm25": 1}'),
        ("zigbee2mqtt", "home/z2m/bridge/definitions", json.dumps({"clusters": "x" * 600_000})),
        ("zigbee2mqtt", "zigbee2mqtt/room/set", '{"temperature": 21}'),
        ("zigbee2mqtt", "zigbee2mqtt/room/availability", '{"state": "online"}'),
        ("zigbee2mqtt", "zigbee2mqtt/lamp", '{"state": "ON"}'),
        ("zigbee2mqtt", "zigbee2mqtt/button/action", "single"),
        ("airgradient", "airgradient/readings/0cb8", '{"pm02Compensated": 4}'),
        ("ttn", "v3/valley@ttn/devices/weir/join", '{"join_accept": {}}'),
        ("ttn", "v3/valley@ttn/devices/weir/up", '{"uplink_message": {"frm_payload": "AQ=="}}'),
        ("chirpstack", "application/1/device/00aa/event/ack", '{"acknowledged": true}'),
        ("rtl_433", "rtl_433/shed/events", '{"model": "Acurite-Tower", "id": 5, "temperature_C": 8, "humidity": 70}'),
        ("rtl_433", "rtl_433/shed/devices/Fineoffset-WH45/3/pm2_5_ug_m3", "4"),
        ("influx", "telegraf/shed/cpu", "cpu,host=shed usage_idle=98.5"),
    ],
    ids=lambda given: given[:30],
)
def test_everyday_traffic_is_neither_a_reading_nor_an_error(family, topic, payload):
    assert not reason(payload, topic, format=family).is_error


@pytest.mark.parametrize(
    ("family", "payload"),
    [
        ("tasmota", '{"AM2320":{"Temperature":,"Humidity":}}'),
        ("json", '{"pm25": 4'),
        ("json", "4.5"),
        ("json", b'{"pm25": 4, "site": "\xe9"}'),
        ("chirpstack", b"\x0a\x24\x80"),
        ("influx", '{"pm25": 4}'),
        ("influx", b"air,node=\xff pm25=1"),
    ],
)
def test_a_broken_payload_is_an_error(family, payload):
    assert reason(payload, format=family) is Reason.MALFORMED


@pytest.mark.parametrize(("family", "payload"), [("json", b'{"pm25":4}\0'), ("value", b"4\0")])
def test_the_end_of_a_c_string_is_forgiven(family, payload):
    assert values(payload, "air/roof/pm25", format=family) == {"pm25": 4}


def test_nan_inside_a_string_is_left_alone():
    assert reading('{"device": "nan inf", "pm25": 4, "humidity": -nan}').device == "nan inf"


@pytest.mark.parametrize(("a", "b", "mean"), [(0, 5, 2.5), (100, 200, 150), (0, 5.1, None), (210, 100, None)])
def test_purpleair_channels_must_fail_both_parts_of_the_screen(a, b, mean):
    found = reading(purpleair({}, pm2_5_atm=a, pm2_5_atm_b=b, current_humidity=40).payload, format="purpleair")
    assert found.values.get("pm25") == mean
    assert found.flags == (Quality.CHANNELS_DISAGREE if mean is None else 0)


def test_airgradient_keeps_its_own_mean_and_is_flagged():
    payload = airgradient({}, pm02=30, channels={"1": {"pm02": 2}, "2": {"pm02": 58}}).payload
    found = reading(payload, format="airgradient")
    assert (found.values, found.flags) == ({"pm25": 30}, Quality.CHANNELS_DISAGREE)


def test_naming_the_good_channel_ends_the_dispute():
    payload = purpleair({}, pm2_5_atm=900, pm2_5_atm_b=8).payload
    found = reading(payload, format="purpleair", fields={"pm25": "pm2_5_atm_b"})
    assert (found.values, found.flags) == ({"pm25": 8}, 0)


def test_a_batch_keeps_its_good_readings_in_order():
    lines = "# header\nair,node=a pm25=1\n\nrubbish\nair,node=b pm25=nan\nair,node=c pm25=3\n"
    assert [found.device for found in readings(lines, format="influx")] == ["a", "c"]
    assert reason([{"pm25": None}, {"pm25": "high"}, {"pm25": None}]) is Reason.BAD_VALUE


def test_the_decode_command_prints_a_line_for_each_message():
    sample = SAMPLES["tasmota"]
    messages = [(sample.topic, json.dumps(sample.payload)), ("tele/roof/LWT", "Offline")]
    capture = "\n".join(json.dumps({"received": iso(RECEIVED), "topic": t, "payload": p}) for t, p in messages)
    command = [Path(sys.executable).with_name("gateway"), "decode", "--format", "tasmota", "--timezone", "UTC+2", "-"]
    output = subprocess.run(command, input=capture, capture_output=True, text=True, check=True).stdout
    first, second = map(json.loads, output.splitlines())
    assert first == {"device": "roof", "time": "2026-06-09T12:00:00Z", "values": sample.values}
    assert second["skipped"] == "status"
