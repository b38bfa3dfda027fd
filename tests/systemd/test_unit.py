"""The units under a real systemd, with all of their sandboxing."""

import json
import re
import shutil
import subprocess

import pytest

from gateway.core.manifest import Provenance
from tests.rigs.certificates import Authority
from tests.rigs.gateway import reading
from tests.rigs.machine import CHECKOUT
from tests.rigs.programs import eventually, free_port, require
from tests.rigs.service import INSTALL, new_pi


@pytest.fixture(scope="module")
def installed():
    with new_pi() as pi:
        pi.run(INSTALL)
        yield pi


@pytest.fixture
def pi(installed):
    """Freshly booted, with a bundle and no state. The service has no config yet, so it is not running."""
    installed.cut_power()
    for pattern in ("etc/calibrair/config.yaml", "etc/calibrair/*/*", "home/*"):
        for path in list(installed.root.glob(pattern)):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    for path in installed.root.glob("var/lib/calibrair/*"):
        path.unlink()
    installed.add_bundle()
    installed.override("RestartSec=10ms")
    installed.boot().run("systemctl stop calibrair")
    return installed


@pytest.fixture
def broker(pi, tmp_path):
    with pi.broker(tmp_path) as mosquitto:
        pi.configure(mosquitto.port)
        yield mosquitto


def start(pi):
    pi.run("systemctl start calibrair")
    pi.await_journal("connected to the broker")


def test_the_exposure_is_low():
    analyze = [require("systemd-analyze", "systemd"), "security", "--offline=true", "--threshold=20"]
    result = subprocess.run([*analyze, CHECKOUT / "systemd/calibrair.service"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_it_is_ready_without_a_broker_and_serves_once_there_is_one(pi, broker):
    assert pi.run("systemd-analyze verify --man=no calibrair.service calibrair-clock.service") == ""
    pi.run("systemctl start calibrair")
    assert pi.show("StatusText").startswith("Serving air")
    client = broker.start().client("calibrated/#", "calibrair/+/status")
    eventually(lambda: client.messages, explain=pi.journal)
    client.send("air/roof", reading(0, 21))
    assert client.await_values(1)[0]["value"] == 21
    assert "roof" in pi.run("gateway status")

    pi.run("systemctl stop calibrair")
    assert (pi.show("Result"), pi.show("NRestarts")) == ("success", "0")
    assert pi.history() == [21]
    pi.run("systemctl start calibrair")  # root has read the history, and must have left it writable
    client.send("air/roof", reading(1, 23))
    client.await_values(2)
    pi.run("systemctl stop calibrair")
    assert pi.history() == [21, 23]


def test_it_runs_unprivileged_and_can_write_only_its_state(pi, broker):
    pi.run("systemctl start calibrair")
    pid = pi.show("MainPID")
    status = dict(re.findall(r"(\w+):\t(\S+)", pi.run(f"cat /proc/{pid}/status")))
    assert status["Uid"] == pi.run("id -u calibrair") != "0"
    assert (int(status["CapBnd"], 16), status["NoNewPrivs"], status["Seccomp"]) == (0, "1", "2")
    writable = pi.run(f"cd /proc/{pid}/root; find etc opt/calibrair/ usr var/lib -maxdepth 1 -type d -writable")
    assert writable == "var/lib/calibrair"


@pytest.mark.parametrize(
    ("keys", "message"),
    [({"colour": "red"}, "colour: unknown key"), ({"bundle": "/home/pi/air"}, "sensors.air.bundle")],
)
def test_a_mistake_in_the_config_is_not_tried_again(pi, keys, message):
    pi.add_bundle("/home/pi/air")
    pi.configure(free_port(), **keys)
    assert pi.attempt("systemctl start calibrair").returncode
    assert [pi.show(key) for key in ("SubState", "ExecMainStatus", "NRestarts")] == ["failed", "78", "0"]
    assert message in pi.journal()


def test_the_watchdog_spares_an_idle_loop_and_replaces_one_that_hangs(pi, broker):
    pi.override("RestartSec=10ms\nWatchdogSec=3")
    pi.run("systemctl daemon-reload")
    client = broker.start().client("calibrated/#")
    start(pi)
    ready = int(pi.show("ActiveEnterTimestampMonotonic"))
    eventually(lambda: int(pi.show("WatchdogTimestampMonotonic")) > ready + 3.5e6, explain=pi.journal)
    assert pi.show("NRestarts") == "0"

    # Reading a pipe blocks the loop alone; the process and its metrics thread stay alive.
    pi.run("cd /etc/calibrair; mv config.yaml good; mkfifo config.yaml; systemctl kill --signal HUP calibrair")
    eventually(lambda: "partner" in pi.run(f"cat /proc/{pi.show('MainPID')}/wchan"))
    pi.run("cd /etc/calibrair; mv good config.yaml")
    client.send("air/roof", reading(0, 21))
    assert client.await_values(1)[0]["value"] == 21
    assert pi.show("NRestarts") == "1"
    assert "Watchdog timeout" in pi.journal()
    assert "in read_yaml" in pi.journal()


def test_it_is_restarted_however_often_it_dies(pi, broker):
    pi.run("systemctl start calibrair")
    for restarts in range(1, 7):  # systemd's default gives up after five starts
        pi.run("systemctl kill --signal KILL calibrair")
        eventually(lambda n=restarts: pi.show("NRestarts") == str(n) and pi.show("MainPID") != "0", explain=pi.journal)
    eventually(lambda: pi.show("SubState") == "running")


def test_a_bundle_is_swapped_and_brought_back_as_the_manual_says(pi, broker):
    manual = (CHECKOUT / "docs/service.md").read_text().replace("sudo ", "").replace("street", "air")
    forward, back = (block for block in re.findall(r"```sh\n(.*?)```", manual, re.S) if "ln -sfn" in block)
    pi.run("cd /etc/calibrair/models; mv air air-2026-03; ln -s air-2026-03 air")
    pi.add_bundle("/home/air", gain=0.5)
    pi.run("chmod -R go= /home/air")
    client = broker.start().client("calibrated/#")
    start(pi)
    pid = pi.show("MainPID")
    for number, (commands, value) in enumerate([(forward, 10), (back, 20)]):
        pi.run(f"export HOME=/home\n{commands}")
        client.send("air/roof", reading(number, 20))
        assert client.await_values(number + 1)[-1]["value"] == value
    assert pi.show("MainPID") == pid


@pytest.mark.parametrize("fault", ["is damaged", "simulated data"])
def test_a_refused_reload_fails_and_the_old_bundle_keeps_serving(pi, broker, fault):
    client = broker.start().client("calibrated/#")
    start(pi)
    pi.add_bundle(gain=0.5, provenance=Provenance(simulated=True))
    if fault == "is damaged":
        pi.run("truncate --size 100 /etc/calibrair/models/air/model.tflite")
    assert pi.attempt("systemctl reload calibrair").returncode
    eventually(lambda: pi.show("StatusText").startswith("Reload failed"))
    assert fault in pi.journal()
    client.send("air/roof", reading(0, 20))
    assert client.await_values(1)[0]["value"] == 20
    assert (pi.show("SubState"), pi.show("NRestarts")) == ("running", "0")


def test_secrets_that_only_root_can_read_reach_the_service(pi, tmp_path):
    authority = Authority(pi.root / "etc/calibrair/secrets/tls")
    authority.issue("gateway")
    pi.write("/etc/calibrair/secrets/password", "hunter2\n")
    tls = {"ca": "secrets/tls/ca.pem", "certificate": "secrets/tls/gateway.pem", "key": "secrets/tls/gateway.key"}
    login = {"username": "calibrair", "password_file": "secrets/password", "tls": tls}
    with pi.broker(tmp_path, authority.listener(8883, mutual=True)) as broker:
        broker.start()
        pi.configure(8883, mqtt=login)
        start(pi)
        pi.run("systemctl reload calibrair")
        as_service = "setpriv --reuid calibrair --regid calibrair --clear-groups"
        assert "Permission denied" in pi.attempt(f"{as_service} cat /etc/calibrair/secrets/password").stdout

        pi.write("/etc/calibrair/secrets/newer", "hunter2\n")
        pi.configure(8883, mqtt=login | {"password_file": "secrets/newer"})
        status = pi.attempt("systemctl reload calibrair").returncode  # whether it sees a new file depends on systemd
        assert bool(status) == ("not reloaded" in pi.journal())

        pi.run("ln -s password /etc/calibrair/secrets/link")
        pi.configure(8883, mqtt=login | {"password_file": "secrets/link"})
        assert pi.attempt("systemctl restart calibrair").returncode
        pi.await_journal("put a copy there, not a link")
    assert "hunter2" not in pi.journal() + pi.run("systemctl show calibrair")


def test_it_comes_back_after_a_power_cut_as_the_same_client(pi):
    pi.configure(free_port())
    pi.run("systemctl start calibrair")
    identity = json.loads(pi.run("cat /var/lib/calibrair/identity.json"))
    pi.cut_power()
    pi.boot().await_journal(f"as {identity['client_id']}")


def begin_to_wait(pi, seconds):
    pi.configure(free_port())
    pi.write("/opt/timedatectl", "#!/bin/sh\ncat /run/clock\n")  # the real one would report the real machine's clock
    pi.run("chmod +x /opt/timedatectl; echo NTPSynchronized=no >/run/clock")
    pi.override(f"Environment=WAIT_SECONDS={seconds} PATH=/opt:/usr/bin", unit="calibrair-clock")
    pi.run("systemctl daemon-reload; systemctl stop calibrair-clock; systemctl start --no-block calibrair")


@pytest.mark.parametrize(
    "news",
    ["mkdir /run/systemd/timesync; touch /run/systemd/timesync/synchronized", "echo NTPSynchronized=yes >/run/clock"],
)
def test_it_waits_until_the_clock_is_set(pi, news):
    begin_to_wait(pi, 3600)
    eventually(lambda: pi.attempt("pgrep --uid calibrair --exact sleep").returncode == 0, explain=pi.journal)
    assert (pi.show("SubState", "calibrair-clock"), pi.show("MainPID")) == ("start", "0")
    pi.run(news)
    eventually(lambda: pi.show("SubState") == "running", explain=pi.journal)


def test_it_starts_even_if_the_clock_is_never_set(pi):
    begin_to_wait(pi, 0.5)
    eventually(lambda: pi.show("SubState") == "running", explain=pi.journal)
    assert pi.show("ExecMainStatus", "calibrair-clock") == "124"  # timed out
