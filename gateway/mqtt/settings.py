"""The `mqtt` section of the config."""

import os
import re
import ssl
from contextlib import suppress
from dataclasses import field, fields
from ipaddress import IPv6Address
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from voluptuous import Range

from gateway.core.errors import UserError
from gateway.core.records import Before
from gateway.core.settings import Name, Port, Section

PLAIN_PORT, TLS_PORT = 1883, 8883
MAX_LOGIN_BYTES = 65_535
"""What MQTT can carry, for a name or a password."""


def _host(host: str) -> str:
    with suppress(ValueError):
        return str(IPv6Address(host))
    if not re.fullmatch(r"[\w-]{1,63}(\.[\w-]{1,63})*\.?", host):
        raise ValueError("must be a name or an address alone; use `port`, `tls` and `username` for the rest")
    return host


def _as_typed(given: Any) -> str:
    text = str(given) if type(given) in (int, float) else given
    if not isinstance(text, str):  # YAML reads `yes` as a boolean, and `#abc` as nothing
        raise ValueError("must be text; put it in quotes")
    if not text.isprintable() or len(text.encode()) > MAX_LOGIN_BYTES:
        raise ValueError(f"must be one line of printable text, of at most {MAX_LOGIN_BYTES:,} bytes")
    return text


def _switched(tls: Any) -> Any:
    if not isinstance(tls, bool | dict | Tls):  # above all an empty `tls:`, which must not pass for "off"
        raise ValueError("must be true, false, or a section with `ca`, `certificate` and `key`")
    return {} if tls is True else None if tls is False else tls


class Tls(Section):
    """The broker's certificate and name are always verified."""

    ca: Path | None = None
    """The certificate authority's PEM file. Without it, the system's authorities are trusted."""
    certificate: Path | None = None
    """The gateway's own certificate, for a broker that asks for one."""
    key: Path | None = None
    """That certificate's private key, without a passphrase."""

    def context(self) -> ssl.SSLContext:
        """Load the files."""
        try:
            context = ssl.create_default_context(cafile=self.ca and _credential(self.ca))
        except OSError as error:
            raise _unusable("tls.ca", self.ca, error, "name a PEM certificate") from None
        # Python 3.13 turns this on, and then refuses the authorities that `openssl req -x509` makes.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        try:
            if self.certificate:
                context.load_cert_chain(_credential(self.certificate), self.key and _credential(self.key), password="")
        except OSError as error:
            files = f"{self.certificate} and {self.key}" if self.key else self.certificate
            raise _unusable("tls.certificate", files, error, "name a PEM certificate and its unencrypted key") from None
        return context

    def check(self) -> None:
        """Refuse a key without its certificate."""
        if self.key and not self.certificate:
            raise ValueError("`key` needs `certificate` too")


class Broker(Section):
    """Where the broker is, and how to log in."""

    host: Annotated[str, _host] = "127.0.0.1"
    """Name or address, without a scheme or port."""
    port: Port | None = None
    """1883, or 8883 with `tls`."""
    username: Annotated[str | None, Before(_as_typed)] = None
    """The login name."""
    password: Annotated[str | None, Before(_as_typed)] = field(default=None, repr=False)
    """Prefer `password_file`."""
    password_file: Path | None = None
    """A file that holds only the password."""
    tls: Annotated[Tls | None, Before(_switched)] = None
    """`true`, or the files to use."""
    client_id: Name | None = None
    """Names this gateway's session and its status topics. The default is made once and kept in `state_dir`."""
    keepalive: Annotated[int, Range(2, 3600)] = 30
    """Seconds of quiet before a ping. A cut network is noticed within twice this."""

    @property
    def address(self) -> tuple[str, int]:
        """Host and port."""
        return self.host, self.port or (TLS_PORT if self.tls else PLAIN_PORT)

    def login(self) -> "Login":
        """Read the password and certificates."""
        return Login(self, self._password(), self.tls.context() if self.tls else None)

    def _password(self) -> str | None:
        if self.password_file is None:
            return self.password or None
        try:
            with _credential(self.password_file).open(encoding="utf-8-sig") as file:
                password = _as_typed(file.read(2 * MAX_LOGIN_BYTES).strip("\n"))
        except OSError as error:
            raise _unusable("password_file", self.password_file, error, "name a file that holds it") from None
        except ValueError:
            password = ""
        if not password:
            raise UserError(f"mqtt.password_file: {self.password_file} must hold the password alone, as UTF-8")
        return password

    def check(self) -> None:
        """Refuse a login that is incomplete, or that would be sent in the clear by mistake."""
        if self.password and self.password_file:
            raise ValueError("give `password` or `password_file`, not both")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs `username` too")
        if self.port == TLS_PORT and "tls" not in self.given:  # the password would go out in the clear
            raise ValueError(f"port {TLS_PORT} is for TLS; add `tls: true`, or `tls: false` if yours is not")


def without_stray_words(keys: Any) -> Any:
    """Keep `{password:abc}` and `{password: a,bc}` from being reported as unknown keys, which quotes them."""
    known = {each.name for each in fields(Broker)}
    if isinstance(keys, dict) and any(keys[key] is None for key in keys.keys() - known):
        raise ValueError("holds a word without a value; put a space after each colon, and the password in quotes")
    return keys


class Login(NamedTuple):
    """Broker settings, with the files that they name loaded. It prints as the broker's address alone."""

    broker: Broker
    password: str | None
    tls: ssl.SSLContext | None

    def __repr__(self) -> str:
        return "{}:{}".format(*self.broker.address)


def _credential(path: Path) -> Path:
    """Prefer systemd's copy. Only root may read `secrets/a/b`, so `LoadCredential` hands it over as `secrets_a_b`."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    if not folder or "secrets" not in path.parts:
        return path
    name = "_".join(path.parts[path.parts.index("secrets") :])
    return next((copy for copy in Path(folder).glob("*") if copy.name == name), path)


def _unusable(key: str, files: object, error: OSError, cure: str) -> UserError:
    if isinstance(error, PermissionError):
        cure = "the service reads files in secrets/ when it starts, so put a copy there, not a link, and restart it"
    cause = "wrong content" if isinstance(error, ssl.SSLError) else error.strerror
    return UserError(f"mqtt.{key}: cannot use {files} ({cause}); {cure}")
