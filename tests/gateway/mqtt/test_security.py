"""TLS, logins and permissions, on a real Mosquitto."""

import json
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.rigs.broker import ROOMY, Mosquitto
from tests.rigs.certificates import Authority
from tests.rigs.gateway import Gateway, command, reading, write_config
from tests.rigs.programs import eventually, free_port, require

SECRET = "hunter2 ä#"
LOGIN = {"username": "calibrair", "password": SECRET}
RECORDING = {"air": {"topic": "air/{device}"}}


def passwords(folder, password=SECRET):
    """Return the settings of a listener that only lets `calibrair` in."""
    path = folder / "passwords"
    subprocess.run([require("mosquitto_passwd", "mosquitto"), "-b", "-c", path, "calibrair", password], check=True)
    return f"allow_anonymous false\npassword_file {path}\n"


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("ours"))


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("theirs"))


@pytest.fixture
def guarded(tmp_path):
    """Start a broker with a second listener, for the gateway. Test clients use the first, which is open."""
    first = f"per_listener_settings true\nallow_anonymous true\n{ROOMY}"
    with ExitStack() as stack:
        yield lambda listener: stack.enter_context(Mosquitto(tmp_path, first + listener)).start()


def failure(folder, **mqtt):
    result = command("record", "--config", write_config(folder, mqtt=mqtt, sensors=RECORDING), "--duration", 20)
    assert result.exit_code == 1
    assert SECRET not in result.output
    return result.output


@pytest.mark.parametrize("way", ["password", "tls", "tls and password", "client certificate"])
def test_a_backlog_and_a_burst_get_through(tmp_path, broker, sensors, ours, way):
    port, mqtt, count = broker.port, {}, 3000
    if "password" in way:  # for all listeners: with per_listener_settings, newer Mosquittos queue nothing
        broker.settings += passwords(tmp_path)
        mqtt |= LOGIN
    if way != "password":
        port, mutual = free_port(), way == "client certificate"
        broker.settings += ours.listener(port, mutual=mutual)
        mqtt["tls"] = {"ca": ours.ca, **(ours.issue("gateway") if mutual else {})}
    broker.stop()
    client = broker.start().client("calibrated/#", prepare=lambda paho: paho.username_pw_set(**LOGIN))
    # Some payloads span several TLS records, whose remains `select` does not show.
    padded = (reading(n // 50, 10) | {"note": "x" * (0 if n % 100 else 40_000)} for n in range(2 * count))
    messages = [(f"air/{n % 50}", payload) for n, payload in enumerate(padded)]

    with Gateway(tmp_path, port, mqtt=mqtt, sensors=sensors) as gateway:
        gateway.start().stop()
        client.send_all(messages[:count])
        gateway.start()
        client.send_all(messages[count:])
        eventually(lambda: len(client.messages) >= 2 * count, explain=gateway.log)
        assert len({(value["topic"], value["time"]) for value in client.values()}) == 2 * count
        assert gateway.metric("broker_connections_total") == 1
        assert gateway.stop() == 0
        assert "WARNING" not in gateway.log()


@pytest.mark.parametrize(
    ("claims", "trust", "cause"),
    [
        ({}, "theirs", "self-signed certificate in certificate chain"),
        ({}, "system", "self-signed certificate in certificate chain"),
        ({"host": "DNS:elsewhere.example"}, "ours", "not valid for '127.0.0.1'"),
        ({"days": -1}, "ours", "has expired"),
    ],
)
def test_a_broker_that_cannot_prove_who_it_is_gets_no_login(tmp_path, guarded, ours, theirs, claims, trust, cause):
    guarded(ours.listener(port := free_port(), **claims) + passwords(tmp_path))
    tls = {"ours": {"ca": ours.ca}, "theirs": {"ca": theirs.ca}, "system": True}[trust]
    message = failure(tmp_path, port=port, tls=tls, **LOGIN)
    assert "is not trusted" in message
    assert cause in message
    assert "calibrair-record" not in (tmp_path / "mosquitto.log").read_text()


def test_each_mismatch_with_the_listener_has_its_cure(tmp_path, guarded, ours, theirs):
    broker = guarded(ours.listener(port := free_port(), mutual=True) + "allow_anonymous true\n")
    trust = {"ca": ours.ca}
    assert "set mqtt.tls if" in failure(tmp_path, port=port)
    assert "mqtt.port and mqtt.tls" in failure(tmp_path, port=broker.port, tls=trust)
    assert "set mqtt.tls.certificate" in failure(tmp_path, port=port, tls=trust)
    for identity in (theirs.issue("stranger"), ours.issue("expired", days=-1)):
        assert "trusts the issuer of mqtt.tls.certificate" in failure(tmp_path, port=port, tls=trust | identity)


def test_a_refused_login_is_reported_kept_secret_and_cured_by_a_reload(tmp_path, guarded, sensors):
    broker = guarded(f"listener {(port := free_port())} 127.0.0.1\n{passwords(tmp_path)}")
    assert "refused the login" in failure(tmp_path, port=port)
    file = tmp_path / "password"
    file.write_text("hunter2 is wrong\n")
    with Gateway(tmp_path, port, mqtt={"username": "calibrair", "password_file": file}, sensors=sensors) as gateway:
        gateway.start(connected=False).await_log("refused the login (not authorized; check mqtt.username")
        assert gateway.metric("broker_connected") == 0

        file.write_text(f"{SECRET}\n")
        gateway.reload()
        client = broker.client("#")
        eventually(lambda: client.messages)
        client.send("air/roof", reading(0, 10))
        client.await_values(1)

        shown = [gateway.get("/metrics"), gateway.get("/status"), command("check", "--config", gateway.config).output]
        gateway.stop()
        left = [*(path.read_bytes() for path in (tmp_path / "state").iterdir()), *(m.payload for m in client.messages)]
        assert "hunter2" not in repr([gateway.log(), shown, left])


def test_the_documented_permissions_suffice_and_a_refused_value_is_reported(tmp_path, guarded, sensors):
    manual = Path(__file__).parents[3].joinpath("docs/security.md").read_text()
    rules = "user calibrair" + manual.partition("```\nuser calibrair")[2].partition("```")[0]
    (tmp_path / "acl").write_text(rules.replace("sensors/#", "air/#"))
    broker = guarded(f"listener {(port := free_port())} 127.0.0.1\n{passwords(tmp_path)}acl_file {tmp_path}/acl\n")
    client = broker.client("calibrated/#", "homeassistant/#")
    with Gateway(tmp_path, port, mqtt=LOGIN, sensors=sensors, home_assistant=True) as gateway:
        gateway.start()
        client.send("air/roof", reading(0, 10))
        client.await_values(1)
        assert gateway.metric("broker_refused_messages_total") == 0

        gateway.configure(mqtt=LOGIN, sensors=sensors, output={"topic": "forbidden/{device}"})
        gateway.reload()
        client.send("air/roof", reading(1, 10))
        gateway.await_log("refused a message on 'forbidden/roof' (not authorized)")
        assert gateway.metric("broker_refused_messages_total") == 1


def test_a_refused_subscription_is_reported_and_the_others_are_served(tmp_path, guarded, sensors):
    """Mosquitto's acl_file grants every subscription and then delivers nothing. Its security plugin does refuse."""
    plugin = next(Path("/usr/lib").glob("*/mosquitto_dynamic_security.so"), None) or pytest.skip("needs mosquitto")
    denial = {"acltype": "subscribePattern", "topic": "private/#", "allow": False}
    rules = {
        "defaultACLAccess": dict.fromkeys(["publishClientSend", "publishClientReceive", "subscribe"], True),
        "roles": [{"rolename": "guest", "acls": [denial]}],
        "groups": [{"groupname": "guests", "roles": [{"rolename": "guest"}]}],
        "anonymousGroup": "guests",
    }
    (tmp_path / "rules.json").write_text(json.dumps(rules))
    security = f"allow_anonymous true\nplugin {plugin}\nplugin_opt_config_file {tmp_path}/rules.json\n"
    broker = guarded(f"listener {(port := free_port())} 127.0.0.1\n{security}")

    with Gateway(tmp_path, port, sensors=sensors | {"private": {"topic": "private/{device}"}}) as gateway:
        gateway.start().await_log("refused the subscription to 'private/+'; allow this user to read it")
        assert gateway.metric("broker_refused_subscriptions") == 1
        client = broker.client("calibrated/#")
        client.send("air/roof", reading(0, 10))
        client.await_values(1)
        recording = command("record", "--config", gateway.config, "--duration", 20)
        assert (recording.exit_code, "refused the subscription" in recording.output) == (1, True)


def test_metrics_listen_on_loopback_only(gateway):
    gateway.start()
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [local for _, local, _, state, *_ in sockets if state == "0A"]
    own = [local[:8] for local in listening if local.endswith(f":{gateway.metrics_port:04X}")]
    assert [socket.inet_ntoa(bytes.fromhex(address)[::-1]) for address in own] == ["127.0.0.1"]
