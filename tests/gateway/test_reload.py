import pytest

from gateway.core.manifest import Vector
from tests.rigs.formulas import mean_bundle
from tests.rigs.gateway import reading
from tests.rigs.programs import eventually


@pytest.fixture
def client(broker, gateway):
    """The gateway runs, and has had 10, 20 ... 60 from `roof` in six minutes."""
    gateway.start()
    client = broker.client("calibrated/#")
    client.send_all([("air/roof", reading(minute, 10 * (minute + 1))) for minute in range(6)])
    client.await_values(6)
    return client


def next_value(client, minute=6, pm25=70):
    count = len(client.values())
    client.send("air/roof", reading(minute, pm25))
    return client.await_values(count + 1)[-1]["value"]


def test_a_new_bundle_takes_over_the_windows(tmp_path, gateway, client):
    mean_bundle(tmp_path / "bundle", gain=2.0)
    gateway.reload()
    assert next_value(client) == 2 * 55
    assert gateway.metric("broker_connections_total") == 1


@pytest.mark.parametrize(("shape", "value"), [({"window": 8}, 40), ({"step": 180}, (20 + 50 + 70) / 3)])
@pytest.mark.parametrize("restart", [False, True], ids=["reload", "restart"])
def test_a_changed_window_or_step_is_rebuilt_from_history(tmp_path, gateway, client, shape, value, restart):
    mean_bundle(tmp_path / "bundle", **shape)
    if restart:
        gateway.stop()
        gateway.start()
    else:
        gateway.reload()
    assert next_value(client) == pytest.approx(value, abs=1e-3)


def test_a_bundle_that_fails_its_vectors_leaves_the_old_one_serving(tmp_path, gateway, client):
    mean_bundle(tmp_path / "bundle", gain=2.0, vectors=(Vector(means=((1, 1, 1),) * 4, value=1),))
    gateway.reload()
    assert "does not reproduce its test vectors" in gateway.log()
    assert (next_value(client), gateway.metric("last_reload_successful")) == (55, 0)

    mean_bundle(tmp_path / "bundle", gain=2.0)
    gateway.reload()
    assert (next_value(client, 7, 80), gateway.metric("last_reload_successful")) == (2 * 65, 1)


def test_a_faulty_config_leaves_the_old_one_serving(gateway, client):
    gateway.config.write_text("sensors: [")
    gateway.reload()
    assert next_value(client) == 55


def test_topics_follow_the_config(gateway, client, sensors):
    gateway.configure(sensors={"air": sensors["air"] | {"topic": "new/{device}"}})
    gateway.reload()
    eventually(lambda: client.send("new/roof", reading(6, 70)) or len(client.values()) > 6)
    client.send_all([("air/roof", reading(7, 999)), ("new/roof", reading(7, 80))])
    eventually(lambda: client.values()[-1]["raw"] == 80)
    assert client.values()[-1]["value"] == 65
    assert gateway.metric("ignored_messages_total") is None


def test_a_sensor_type_that_was_only_recorded_starts_with_full_windows(broker, gateway, sensors):
    gateway.configure(sensors={"air": {"topic": "air/{device}"}})
    gateway.start()
    client = broker.client("calibrated/#")
    client.send_all([("air/roof", reading(minute, 10 * (minute + 1))) for minute in range(6)])
    eventually(lambda: gateway.metric("readings_total") == 6)
    gateway.configure(sensors=sensors)
    gateway.reload()
    assert next_value(client) == 55
    assert len(client.messages) == 1


def test_a_retired_device_is_withdrawn_from_the_broker(broker, gateway, client, sensors):
    watcher = broker.client("calibrair/+/air/roof/availability")
    gateway.configure(sensors={"air": sensors["air"] | {"devices": {"roof": {"ignore": True}}}})
    gateway.reload()
    eventually(lambda: watcher.messages and watcher.messages[-1].payload == b"")
