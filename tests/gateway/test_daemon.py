import json

import pytest

from tests.rigs.broker import Mosquitto
from tests.rigs.formulas import mean_bundle
from tests.rigs.gateway import START, Gateway, command, iso, reading
from tests.rigs.programs import eventually


def test_a_reading_comes_back_calibrated_at_qos_1(broker, gateway):
    gateway.start()
    client = broker.client("calibrated/#")
    client.send("air/roof", reading(0, 21))
    [message] = client.await_values(1)
    assert message.pop("model").startswith("mean-")
    assert message == {
        "topic": "calibrated/air/roof",
        "time": iso(START),
        "value": 21,
        "lower": 19,
        "upper": 23,
        "raw": 21,
        "unit": "µg/m³",
        "quality": [],
        "nowcast": None,
        "aqi": None,
    }
    assert client.messages[0].qos == 1
    assert gateway.metric("values_total", sensor="air") == gateway.metric("latency_seconds_count") == 1


def test_several_sensor_types_are_served_at_once(tmp_path, broker, gateway, sensors):
    half = {"topic": ["half/{device}", "air/{device}"], "bundle": mean_bundle(tmp_path / "half", gain=0.5)}
    gateway.configure(sensors=sensors | {"half": half})
    gateway.start()
    client = broker.client("calibrated/#")
    client.send_all([("air/a", reading(0, 10)), ("half/b", reading(0, 30))])
    found = {message["topic"]: message["value"] for message in client.await_values(3)}
    assert found == {"calibrated/air/a": 10, "calibrated/half/a": 5, "calibrated/half/b": 15}


@pytest.mark.parametrize("other", ["air/{device}", "air/#", "{device}/roof"], ids=["same", "wider", "crossing"])
def test_overlapping_topics_give_each_reading_once(broker, gateway, sensors, other):
    gateway.configure(sensors=sensors | {"log": {"topic": other, "device": "pm25"}})
    gateway.start()
    client = broker.client("calibrated/#")
    client.send_all([("air/roof", {"pm25": pm25}) for pm25 in (1, 1, 2)])
    assert [message["raw"] for message in client.await_values(3)] == [1, 1, 2]
    assert gateway.metric("messages_total") == 3


def test_a_renamed_sensor_type_is_withdrawn_after_a_restart(broker, gateway, sensors):
    gateway.configure(sensors=sensors, home_assistant=True)
    gateway.start()
    client = broker.client("homeassistant/#", "calibrair/+/air/#")
    client.send("air/roof", {"pm25": 5})
    eventually(lambda: len(client.messages) == 5)
    gateway.stop()
    gateway.configure(sensors={"street": sensors["air"]}, home_assistant=True)
    gateway.start()
    eventually(lambda: len(client.messages) == 10)
    assert {(m.topic, b"") for m in client.messages[:5]} == {(m.topic, m.payload) for m in client.messages[5:]}


def test_bad_messages_are_counted_by_reason_and_logged_once(broker, gateway):
    gateway.start()
    client = broker.client("calibrated/#")
    bad = [b"{oops"] * 50 + [b"\xff\xfe", b'{"pm25": 1' + b" " * 2_000_000 + b"}", b'{"pm25": 1e99}']
    client.send_all([*(("air/roof", payload) for payload in bad), ("air/roof", reading(0, 5))])
    assert [message["value"] for message in client.await_values(1)] == [5]
    counts = {r: gateway.metric("rejected_messages_total", reason=r) for r in ("malformed", "too_large", "bad_value")}
    assert counts == {"malformed": 51, "too_large": 1, "bad_value": 1}
    assert gateway.log().count("(malformed)") == 1
    assert "'air/roof'" in gateway.log()


def test_it_starts_without_a_broker_and_outlasts_one(tmp_path, sensors):
    with Mosquitto(tmp_path) as broker, Gateway(tmp_path, broker.port, sensors=sensors) as gateway:
        gateway.start(connected=False).await_log("cannot reach the broker")
        for minute in range(2):
            eventually(lambda: gateway.metric("broker_connected") == 0)
            client = broker.start().client("calibrated/#", "calibrair/+/status")
            eventually(lambda client=client: [message for message in client.messages if message.payload == b"online"])
            client.send("air/roof", reading(minute, 10 + 10 * minute))
            assert client.await_values(1)[0]["value"] == 10 + 5 * minute
            client.close()
            broker.stop()


def test_the_status_is_offline_after_a_stop_and_after_a_kill(broker, gateway, sensors):
    gateway.configure(mqtt={"client_id": "attic"}, sensors=sensors)
    client = broker.client("calibrair/attic/status")
    for turns, end in ((1, gateway.stop), (2, gateway.kill)):
        gateway.start()
        eventually(lambda turns=turns: len(client.messages) == 2 * turns - 1)
        assert end() in (0, None)
        eventually(lambda turns=turns: [m.payload for m in client.messages] == [b"online", b"offline"] * turns)
    late = broker.client("calibrair/attic/status")
    assert eventually(lambda: late.messages)[0].payload == b"offline"


def test_windows_survive_a_stop_and_a_kill_and_nothing_counts_twice(broker, gateway):
    client = broker.client("calibrated/#")
    for minute, end in enumerate([gateway.stop, gateway.kill, gateway.stop]):
        gateway.start()
        client.send_all([("air/roof", reading(minute + second / 60, 10 * (minute + 1) + second)) for second in (0, 2)])
        last = iso(START + 60 * minute + 2)
        eventually(lambda last=last: any(message["time"] == last for message in client.values()))
        end()
    assert client.values()[-1]["value"] == 21
    assert [row["pm25"] for row in gateway.history("--step", "1min")] == ["11", "21", "31"]


def test_readings_without_a_time_that_waited_on_the_broker_stay_out_of_windows_and_history(broker, gateway):
    gateway.start().stop()
    client = broker.client("calibrated/#", "calibrair/+/marker")
    client.send_all([("air/roof", {"pm25": 100, "temperature": 1, "humidity": 1})] * 3)
    gateway.start()
    assert [(m["value"], m["quality"]) for m in client.await_values(3)] == [(100, ["clock"])] * 3
    eventually(lambda: any(message.topic.endswith("marker") for message in client.messages))
    client.send("air/roof", {"pm25": 10, "temperature": 1, "humidity": 1})
    assert [(m["value"], m["quality"]) for m in client.await_values(4)[3:]] == [(10, [])]
    gateway.stop()
    assert [row["pm25"] for row in gateway.history()] == ["10"]


def test_a_silent_device_becomes_unavailable(broker, gateway, sensors):
    gateway.configure(sensors={"air": sensors["air"] | {"silent_after": 1}}, output={"retain": True})
    gateway.start()
    client = broker.client("calibrair/+/air/roof/availability", "calibrated/#")
    client.send("air/roof", {"pm25": 5})
    eventually(lambda: len(client.messages) == 4)
    assert [message.payload[:7] for message in client.messages] == [b"online", b'{"time"', b"offline", b""]


def test_discovery_is_sent_again_when_home_assistant_starts(broker, gateway, sensors):
    gateway.configure(sensors=sensors, home_assistant=True)
    gateway.start()
    client = broker.client("homeassistant/+/+/+/config")
    client.send("air/roof", reading(0, 5))
    eventually(lambda: len(client.messages) == 3)
    client.send("homeassistant/status", "online")
    eventually(lambda: len(client.messages) == 6)
    assert [m.payload for m in client.messages[:3]] == [m.payload for m in client.messages[3:]]


def test_status_and_record_work_beside_the_daemon(tmp_path, broker, gateway):
    gateway.start()
    client = broker.client("calibrated/#")
    client.send("air/roof", reading(0, 12.5), retain=True)
    client.await_values(1)
    assert "roof" in command("status", "--config", gateway.config).stdout

    command("record", "--config", gateway.config, "--count", 1, "--out", tmp_path / "capture.jsonl")
    line = json.loads((tmp_path / "capture.jsonl").read_text())
    assert (line["topic"], json.loads(line["payload"]), line["retained"]) == ("air/roof", reading(0, 12.5), True)
    assert gateway.metric("broker_connections_total") == 1


def test_a_second_gateway_on_the_same_state_is_refused(gateway):
    gateway.start()
    result = gateway.run_to_end()
    assert result.returncode == 78
    assert "another gateway is using" in result.stderr
