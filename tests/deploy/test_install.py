"""deploy/install.sh, on a private machine with a real systemd."""

import pytest

from tests.rigs.gateway import reading
from tests.rigs.programs import eventually
from tests.rigs.service import INSTALL, new_pi

OPERATORS_FILES = "cd /etc/calibrair; find . -type f | sort | xargs sha256sum; cat /var/lib/calibrair/identity.json"


@pytest.fixture
def pi():
    with new_pi() as machine:
        yield machine


@pytest.fixture(scope="module")
def serving():
    """A machine that was configured before the install, which therefore starts the service."""
    with new_pi() as pi:
        pi.configure(1883)
        pi.add_bundle()
        assert "It is running" in pi.run(f"umask 077; {INSTALL}")
        yield pi


def releases(pi):
    return pi.run("ls /opt/calibrair; readlink /opt/calibrair/current")


def test_install_upgrade_and_uninstall_keep_config_state_and_every_reading(pi, tmp_path):
    assert "It is not running. Edit /etc/calibrair/config.yaml" in pi.run(INSTALL)
    assert (pi.show("UnitFileState"), pi.show("SubState")) == ("enabled", "dead")
    assert "models/shinyei does not exist" in pi.attempt("gateway check").stdout

    with pi.broker(tmp_path) as broker:
        client = broker.start().client("calibrated/#")
        pi.configure(broker.port)
        pi.add_bundle()
        pi.write("/etc/calibrair/secrets/password", "hunter2")
        pi.run("gateway check && systemctl start calibrair")
        pi.await_journal("connected to the broker")
        client.send("air/roof", reading(0, 10))
        client.await_values(1)
        files, old, pid = pi.run(OPERATORS_FILES), releases(pi), pi.show("MainPID")

        wheel = "/opt/calibrair/current/bin/pip wheel --quiet --no-deps --wheel-dir /root /checkout"
        assert "It is running" in pi.run(f"{wheel}; cd /root; {INSTALL} calibrair-*.whl")
        assert pi.show("MainPID") != pid
        assert set(releases(pi).split()) & set(old.split()) == {"current"}
        client.send("air/roof", reading(1, 20))
        assert client.await_values(2)[-1]["value"] == 15

        for _ in range(2):
            pi.run(f"{INSTALL} --uninstall")
        assert pi.run("find /opt /usr/local /etc/systemd/system/*.wants ! -type d 2>/dev/null || true") == ""
        assert (pi.show("LoadState"), pi.show("MainPID")) == ("not-found", "0")
        client.send("air/roof", reading(2, 30))

        assert "It is running" in pi.run(INSTALL)
        assert client.await_values(3)[-1]["value"] == 20
        pi.run("systemctl stop calibrair")
        assert pi.run(OPERATORS_FILES) == files
        assert pi.history() == [10, 20, 30]


def test_a_wheel_that_does_not_install_changes_nothing(serving):
    before = releases(serving), serving.show("MainPID")
    result = serving.attempt(f"echo cut short >/root/calibrair-9-py3-none-any.whl; {INSTALL} /root/calibrair-9-*")
    assert (result.returncode, "is unchanged" in result.stdout) == (1, True)
    assert (releases(serving), serving.show("MainPID")) == before


def test_a_running_gateway_is_not_restarted_into_a_faulty_config(serving):
    before = releases(serving), serving.show("MainPID")
    serving.configure(1883, colour="red")
    result = serving.attempt(INSTALL)
    serving.configure(1883)
    assert (result.returncode, "colour: unknown key" in result.stdout) == (1, True)
    assert (releases(serving), serving.show("MainPID")) == before


def test_a_release_that_does_not_start_is_rolled_back(serving):
    before = releases(serving)
    copy = "mkdir /root/next; cd /checkout; cp -r pyproject.toml README.md gateway trainer deploy systemd /root/next"
    spoil = "sed -i 's/gateway run/gateway walk/' /root/next/systemd/calibrair.service"
    result = serving.attempt(f"{copy}; {spoil}; /root/next/deploy/install.sh")
    assert (result.returncode, "the old one is running again" in result.stdout) == (1, True), result.stdout
    assert releases(serving) == before
    eventually(lambda: serving.show("SubState") == "running", explain=serving.journal)


def pretend(program, output):
    return f"mkdir /tmp/bin; echo 'echo {output}' >/tmp/bin/{program}; chmod +x /tmp/bin/*; PATH=/tmp/bin:$PATH"


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (f"setpriv --reuid nobody {INSTALL}", "run it with sudo"),
        (f"{INSTALL} --purge", "Usage:"),
        (f"{INSTALL} absent.whl", "there is no file absent.whl"),
        (f"mkdir /opt/calibrair; flock /opt/calibrair {INSTALL}", "another install.sh is running"),
        (f"mkdir /usr/local/bin; touch /usr/local/bin/gateway; {INSTALL}", "belongs to another program"),
        (f"{pretend('uname', 'armv6l')}; {INSTALL}", "first Pi Zero"),
    ],
)
def test_it_refuses_before_changing_anything(pi, script, message):
    result = pi.attempt(script)
    assert result.returncode
    assert message in result.stdout
    assert not (pi.root / "etc/calibrair").exists()
