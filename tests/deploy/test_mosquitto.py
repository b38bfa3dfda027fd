"""deploy/mosquitto.conf, included as Debian's own settings include it."""

import json
import shutil

import pytest

from tests.rigs.broker import Mosquitto
from tests.rigs.gateway import Gateway, reading
from tests.rigs.machine import CHECKOUT
from tests.rigs.programs import eventually


@pytest.mark.parametrize("qos", [0, 1])
def test_readings_outlast_an_absent_gateway_and_a_broker_restart(tmp_path, sensors, qos):
    (tmp_path / "conf.d").mkdir()
    shutil.copy(CHECKOUT / "deploy/mosquitto.conf", tmp_path / "conf.d/calibrair.conf")
    debian = f"persistence true\npersistence_location {tmp_path}/\ninclude_dir {tmp_path}/conf.d\n"
    count = 3000  # three times what Mosquitto keeps by default
    with Mosquitto(tmp_path, debian) as broker, Gateway(tmp_path, broker.port, sensors=sensors) as gateway:
        client = broker.start().client("calibrated/#")
        gateway.start().stop()
        for number in range(count):
            client.paho.publish(f"air/{number % 50}", json.dumps(reading(number // 50, 10)), qos)
        client.send("end", "confirmed only after all of the above")
        broker.stop()
        broker.start()
        gateway.start()
        eventually(lambda: len(client.messages) >= count, explain=lambda: f"{len(client.messages)} of {count}")
        assert len({(value["topic"], value["time"]) for value in client.values()}) == count
