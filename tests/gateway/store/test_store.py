"""The daemon on a disk that fails."""

import os
import resource
import sqlite3
import subprocess
import threading
from contextlib import closing

import numpy as np
import pytest

from gateway.config import Retention, Sensor
from gateway.core.entries import Entry
from gateway.fleet import Fleet
from gateway.health import Health
from gateway.store.history import HISTORY_FILE
from gateway.store.snapshot import SNAPSHOT_FILE, StateCopy
from gateway.store.store import Store
from tests.rigs.gateway import T0, command, reading
from tests.rigs.programs import eventually


@pytest.fixture
def client(broker, gateway):
    """The gateway has had 10, 20 and 30 from `roof`, and has stopped."""
    gateway.start()
    client = broker.client("calibrated/#")
    client.send_all([("air/roof", reading(minute, 10 * (minute + 1))) for minute in range(3)])
    client.await_values(3)
    gateway.stop()
    return client


def fourth_value(client):
    client.send("air/roof", reading(3, 40))
    return client.await_values(4)[3]["value"]


@pytest.mark.parametrize("name", [HISTORY_FILE, SNAPSHOT_FILE])
def test_a_corrupt_file_is_kept_and_the_other_one_stands_in(tmp_path, gateway, client, name):
    path = tmp_path / "state" / name
    path.write_bytes(damaged := b"\xa5" * 200 + path.read_bytes()[200:])
    gateway.start()
    assert fourth_value(client) == 25
    assert [kept.read_bytes() for kept in path.parent.glob(f"{name}.*.damaged")] == [damaged]
    assert gateway.metric("store_damaged_files") == 1
    gateway.stop()
    assert gateway.history()[-1]["pm25"] == "40"


def test_a_full_disk_stops_no_value_and_history_catches_up(gateway, client):
    gateway.start(stderr=subprocess.PIPE)
    log = []
    threading.Thread(target=log.extend, args=[gateway.process.stderr], daemon=True).start()
    eventually(lambda: b"connected to" in b"".join(log))
    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    assert fourth_value(client) == 25
    client.send_all([(f"air/d{number % 50}", reading(number // 50, 1)) for number in range(4200)])
    eventually(lambda: gateway.metric("store_healthy") == 0)
    client.await_values(4204)
    assert b"calibration goes on" in b"".join(log)

    resource.prlimit(gateway.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert gateway.stop() == 0
    assert gateway.stored_readings() == 4204


def test_a_read_only_disk_stops_no_value(tmp_path, gateway, client):
    state = tmp_path / "state"
    before = {path: path.read_bytes() for path in state.iterdir()}
    for path in (*before, state):
        path.chmod(0o555)
    gateway.start(prefix=["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else [])
    assert fourth_value(client) == 25
    eventually(lambda: gateway.metric("store_healthy") == 0)
    assert gateway.stop() == 0
    assert {path: path.read_bytes() for path in state.iterdir()} == before


def test_files_of_a_newer_release_are_refused_and_left_alone(tmp_path, gateway, client):
    def refusal():
        before = {path: path.read_bytes() for path in (tmp_path / "state").iterdir()}
        done = gateway.run_to_end()
        assert done.returncode == 78
        assert all(path.read_bytes() == content for path, content in before.items())
        return done.stderr

    np.savez(tmp_path / "state" / SNAPSHOT_FILE, version=99)
    assert SNAPSHOT_FILE in refusal()
    with closing(sqlite3.connect(tmp_path / "state" / HISTORY_FILE)) as database:
        database.execute("PRAGMA user_version = 99")
    assert HISTORY_FILE in refusal()
    assert "upgrade" in command("history", "--config", gateway.config).stderr


def test_a_snapshot_holds_the_state_of_its_moment_and_delays_no_reading(tmp_path, monkeypatch):
    disk_is_ready, save = threading.Event(), StateCopy.save
    monkeypatch.setattr(StateCopy, "save", lambda copy: disk_is_ready.wait(30) and save(copy))
    store, fleet = Store(tmp_path, Retention(), Health()), Fleet("air", Sensor(), None, 8)
    fleet.process([Entry("roof", T0, T0, 0, {"pm25": 1})])
    store.snapshot([fleet])
    fleet.process([Entry(name, T0 + 60, T0 + 60, 0, {"pm25": 1}) for name in ("roof", "yard")])
    store.snapshot_if_due([fleet])
    assert not (tmp_path / SNAPSHOT_FILE).exists()
    disk_is_ready.set()
    store.close(T0, [fleet])

    store, fleet = Store(tmp_path, Retention(), Health()), Fleet("air", Sensor(), None, 8)
    store.restore([fleet])
    store.close(T0, [fleet])
    assert (fleet.devices.names, fleet.devices.last_heard[0]) == (["roof"], T0)


def test_a_snapshot_that_fails_in_the_background_is_reported(tmp_path, caplog):
    store = Store(tmp_path, Retention(), health := Health())
    (tmp_path / SNAPSHOT_FILE).mkdir()
    store.snapshot([])
    store.close(T0, [])
    assert health.store_failing == {SNAPSHOT_FILE}
    assert "Is a directory" in caplog.text
