import ssl

import pytest

from gateway.assembly import load_config
from tests.rigs.certificates import Authority, openssl
from tests.rigs.gateway import command

SECRET = "hunter2"


@pytest.fixture
def config(tmp_path):
    def write(mqtt):
        path = tmp_path / "config.yaml"
        path.write_text(f"mqtt: {mqtt}\nsensors:\n  air:\n    topic: air/{{device}}\n")
        return path

    return write


def refusal(path):
    result = command("check", "--config", path)
    assert result.exit_code == 78
    assert SECRET not in result.output
    return result.output


@pytest.mark.parametrize(
    ("mqtt", "expected"),
    [
        ("{username: u, password: yes}", "mqtt.password: must be text; put it in quotes"),
        ("{username: u, password: {hunter2}}", "put it in quotes"),
        ("\n  username: u\n  password: #hunter2", "put it in quotes"),
        ("\n  username: u\n  password: &hunter2", "put it in quotes"),
        ("\n  username: u\n  password: *hunter2", "line 3"),
        ("\n  username: u\n  password: !hunter2", "line 3"),
        ("\n  username: u\n  password: @hunter2", "line 3"),
        ("{username: u, password:hunter2}", "put a space after each colon"),
        ("{username: u, password: a,hunter2}", "the password in quotes"),
        ("{username: u, pasword: hunter2}", "mqtt.pasword: unknown key"),
        ('{username: u, password: "hunter2\\ud800"}', "printable text"),
        pytest.param(f"{{username: u, password: {SECRET * 10_000}}}", "65,535 bytes", id="long"),
        ("{password: hunter2}", "needs `username`"),
        ("{username: u, password: hunter2, password_file: p}", "not both"),
        ("{username: u, password_file: absent}", "absent (No such file or directory)"),
        ("{host: 'mqtts://u:hunter2@localhost'}", "mqtt.host: must be a name or an address alone"),
        ("{host: 'localhost:1883'}", "use `port`"),
        ("{username: u, password: hunter2, port: 8883}", "add `tls: true`"),
        ("\n  tls:\n    # ca: ca.pem", "mqtt.tls: must be true, false"),
        ("{tls: {insecure: true}}", "mqtt.tls.insecure: unknown key"),
        ("{tls: {key: k.pem}}", "`key` needs `certificate`"),
        ("{tls: {ca: config.yaml}}", "(wrong content); name a PEM certificate"),
    ],
)
def test_a_mistake_is_named_and_the_password_is_not(config, mqtt, expected):
    assert expected in refusal(config(mqtt))


@pytest.mark.parametrize(
    ("mqtt", "address"),
    [
        ("{}", ("127.0.0.1", 1883)),
        ("{host: '::1', tls: true}", ("::1", 8883)),
        ("{host: my_pi.local, port: 8883, tls: false}", ("my_pi.local", 8883)),
    ],
)
def test_the_address(config, mqtt, address):
    assert load_config(config(mqtt)).mqtt.address == address


@pytest.mark.parametrize("typed", ["1234", "0123", "1.10", "1_000", "12:30"])
def test_a_login_that_looks_like_a_number_stays_as_typed(config, typed):
    login = load_config(config(f"\n  username: {typed}\n  password: {typed}")).mqtt.login()
    assert (login.broker.username, login.password) == (typed, typed)


@pytest.mark.parametrize("saved", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n\r\n", "\n{}\n"])
def test_a_password_file_is_read_as_editors_save_it(tmp_path, config, saved):
    (tmp_path / "password").write_bytes(saved.format(" pä ss#").encode())
    assert load_config(config("{username: u, password_file: password}")).mqtt.login().password == " pä ss#"


@pytest.mark.parametrize("saved", [b"", b"\n", b"u\nhunter2\n", SECRET.encode("utf-16"), b"hunter2\xe4"])
def test_a_password_file_with_anything_else_is_refused(tmp_path, config, saved):
    (tmp_path / "password").write_bytes(saved)
    assert "must hold the password alone" in refusal(config("{username: u, password_file: password}"))


def test_a_key_that_is_locked_or_anothers_is_refused_without_a_prompt(tmp_path, config):
    authority = Authority(tmp_path / "ca")
    own, other, locked = authority.issue("own"), authority.issue("other"), tmp_path / "locked.key"
    openssl("pkey", "-in", own["key"], "-aes128", "-passout", f"pass:{SECRET}", "-out", locked)
    for key in (locked, other["key"]):
        assert "its unencrypted key" in refusal(config(f"{{tls: {{certificate: {own['certificate']}, key: {key}}}}}"))


def test_tls_verifies_and_a_login_prints_no_password(config):
    loaded = load_config(config("{username: u, password: hunter2, tls: true}"))
    login = loaded.mqtt.login()
    assert (login.tls.verify_mode, login.tls.check_hostname) == (ssl.CERT_REQUIRED, True)
    assert login.tls.minimum_version >= ssl.TLSVersion.TLSv1_2
    assert SECRET not in f"{loaded} {loaded!r} {login} {login!r}"
