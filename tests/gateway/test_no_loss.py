"""Every reading gets its value and its one place in history, whatever fails on the way."""

import os
import threading
from collections import Counter

import pytest

from tests.rigs.broker import ROOMY, Mosquitto
from tests.rigs.gateway import Gateway, reading
from tests.rigs.programs import eventually
from tests.rigs.relay import Relay

DEVICES = 50
TWENTY_IN_FLIGHT = "max_queued_messages 1000000\n"


def readings(minutes):
    return [(f"air/d{device}", reading(minute, minute)) for minute in minutes for device in range(DEVICES)]


def assert_nothing_lost(client, gateway, minutes):
    expected = {(topic.removeprefix("air/"), payload["time"]) for topic, payload in readings(range(minutes))}

    def published():
        return {(message["topic"].split("/")[-1], message["time"]): message["value"] for message in client.values()}

    eventually(lambda: len(client.messages) >= len(expected) and published().keys() == expected, 60, gateway.log)
    assert gateway.stop() == 0
    assert Counter((row["device"], row["time"]) for row in gateway.history()) == Counter(expected)
    assert gateway.stored_readings() == len(expected)
    last = reading(minutes - 1, 0)["time"]
    assert {value for (_, time), value in published().items() if time == last} == {minutes - 2.5}


def test_kills_in_the_middle_of_a_backlog(broker, gateway):
    gateway.start().kill()
    client = broker.client("calibrated/#")
    for turn in range(3):
        client.send_all(readings(range(60 * turn, 60 * (turn + 1))))
        enough = len(client.messages) + 700 * (turn + 1)
        gateway.start()
        eventually(lambda enough=enough: len(client.messages) >= enough)
        gateway.kill()
    assert_nothing_lost(client, gateway.start(), 180)


def test_a_broker_restart_in_the_middle_of_a_backlog(tmp_path, sensors):
    with (
        Mosquitto(tmp_path, f"{ROOMY}persistence true\n") as broker,
        Gateway(tmp_path, broker.port, sensors=sensors) as gateway,
    ):
        client = broker.start().client("calibrated/#")
        gateway.start().stop()
        client.send_all(readings(range(100)))
        gateway.start()
        eventually(lambda: len(client.messages) >= 500)
        broker.stop()
        broker.start()
        client.send_all(readings(range(100, 110)))
        assert_nothing_lost(client, gateway, 110)


def test_a_network_cut_under_load(tmp_path, broker, sensors):
    with Relay(broker.port) as relay, Gateway(tmp_path, relay.port, sensors=sensors, mqtt={"keepalive": 2}) as gateway:
        gateway.start()
        client = broker.client("calibrated/#")
        sender = threading.Thread(target=client.send_all, args=[readings(range(60))])
        sender.start()
        eventually(lambda: client.messages)
        relay.cut = True
        eventually(lambda: gateway.metric("broker_connected") == 0)
        relay.cut = False
        sender.join()
        assert_nothing_lost(client, gateway, 60)


@pytest.mark.parametrize("only_311", [False, True], ids=["mqtt5", "mqtt311"])
@pytest.mark.parametrize("strict", [False, True], ids=["system", "strict"])
def test_a_broker_that_allows_twenty_in_flight(tmp_path, sensors, strict, only_311):
    """Were it stalled until each regular commit, this would take an hour."""
    program = os.environ.get("CALIBRAIR_STRICT_MOSQUITTO") if strict else None
    if strict and not program:
        pytest.skip("needs Mosquitto 2.0.20 or later: name its program in CALIBRAIR_STRICT_MOSQUITTO")
    with (
        Mosquitto(tmp_path, TWENTY_IN_FLIGHT, program) as broker,
        Relay(broker.port, only_311) as relay,
        Gateway(tmp_path, relay.port, sensors=sensors) as gateway,
    ):
        client = broker.start().client("calibrated/#")
        gateway.start().await_log("with MQTT 3.1.1" if only_311 else "with MQTT 5")
        client.send_all(readings(range(30)))
        gateway.kill()
        client.send_all(readings(range(30, 60)))
        assert_nothing_lost(client, gateway.start(), 60)


def test_reloads_under_load(broker, gateway):
    gateway.start()
    client = broker.client("calibrated/#")
    sender = threading.Thread(target=client.send_all, args=[readings(range(80))])
    sender.start()
    for enough in (100, 1000, 2000):
        eventually(lambda enough=enough: len(client.messages) >= enough)
        gateway.reload()
    sender.join()
    assert_nothing_lost(client, gateway, 80)
    assert len(client.messages) == 80 * DEVICES
