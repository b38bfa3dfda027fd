"""The shortcuts through paho must give what paho itself would."""

import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from gateway.mqtt.connection import Connection, wait
from gateway.mqtt.outbox import Outbox
from gateway.mqtt.settings import Broker
from tests.rigs.programs import eventually
from tests.rigs.relay import Relay

PAYLOADS = [b"", b"\x00", b"\x00\x01", b"x" * 127, bytes(range(256)) * 1000]


def turn(*connections):
    for connection in connections:
        connection.write()
    wait(connections, 0.02)
    for connection in connections:
        connection.read()


def subscriber(port, deliveries):
    connection, granted = Connection(Broker(port=port).login(), "subscriber"), []
    connection.client.on_delivery = lambda *delivery: deliveries.append(delivery)
    connection.client.on_subscribe = lambda *_: granted.append(True)
    connection.client.subscribe("#", 1)
    eventually(lambda: turn(connection) or granted)
    return connection


@pytest.mark.parametrize("only_311", [False, True], ids=["mqtt5", "mqtt311"])
@pytest.mark.parametrize("with_properties", [False, True], ids=["plain", "properties"])
def test_messages_arrive_whole_with_their_flags(broker, only_311, with_properties):
    properties, deliveries = Properties(PacketTypes.PUBLISH), []
    if with_properties:
        properties.UserProperty = "site", "x" * 200
    sender = Connection(Broker(port=broker.port).login(), "sender")
    kept = sender.client.publish("kept", b"old", 1, True, properties)
    eventually(lambda: turn(sender) or kept.is_published())

    with Relay(broker.port, only_311) as relay:
        receiver = subscriber(relay.port, deliveries)
        assert receiver.speaks_5 != only_311
        for qos in (0, 1):
            for payload in PAYLOADS:
                sender.client.publish("屋根/a", payload, qos, properties=properties)
        eventually(lambda: turn(sender, receiver) or len(deliveries) == 1 + 2 * len(PAYLOADS))
    sent = [("屋根/a".encode(), payload, False, bool(qos)) for qos in (0, 1) for payload in PAYLOADS]
    assert [(*fields, bool(mid)) for *fields, mid in deliveries] == [(b"kept", b"old", True, True), *sent]


@pytest.mark.parametrize("qos", [0, 1, 2])
def test_outputs_are_confirmed_while_their_ids_wrap_around(broker, qos):
    connection, outbox = Connection(Broker(port=broker.port).login(), "sender"), Outbox(pytest.fail)
    outbox.attach(connection)
    connection.client._last_mid = 65_000
    outbox.put([("a", b"1", qos, False)] * 2000)
    eventually(lambda: outbox.send(connection) or turn(connection) or outbox.confirmed == 2000)
    assert not connection.client._out_messages
