"""The `mqtt` section of the config."""

import os
import ssl
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from pydantic import BeforeValidator, Field, SecretStr, model_validator

from gateway.core.errors import UserError
from gateway.core.settings import ConfigPath, Name, Port, Section


class Tls(Section):
    """The broker's certificate and name are always verified."""

    ca: ConfigPath | None = None
    """The certificate authority's PEM file. Without it, the system's authorities are trusted."""
    certificate: ConfigPath | None = None
    """The gateway's own certificate, for a broker that asks for one."""
    key: ConfigPath | None = None
    """That certificate's private key, without a passphrase."""

    def context(self) -> ssl.SSLContext:
        """Load the files."""
        try:
            context = ssl.create_default_context(cafile=self.ca and _credential(self.ca))
        except OSError as error:
            raise UserError(f"mqtt.tls.ca: cannot use {self.ca} ({error.strerror}); name a PEM certificate") from None
        try:
            if self.certificate:
                context.load_cert_chain(_credential(self.certificate), self.key and _credential(self.key), password="")
        except OSError as error:
            files, cure = f"{self.certificate} and {self.key}", "name a PEM certificate and its unencrypted key"
            raise UserError(f"mqtt.tls.certificate: cannot use {files} ({error.strerror}); {cure}") from None
        return context

    @model_validator(mode="after")
    def _key_has_certificate(self) -> Self:
        if self.key and not self.certificate:
            raise ValueError("`key` needs `certificate` too")
        return self


class Broker(Section):
    """Where the broker is, and how to log in."""

    host: Annotated[str, Field(pattern=r"^[\w:-]{1,63}(\.[\w:-]{1,63})*\.?$")] = "127.0.0.1"
    """Name or address, without a scheme or port."""
    port: Port | None = None
    """1883, or 8883 with `tls`."""
    username: str | None = None
    """The login name."""
    password: SecretStr | None = None
    """Prefer `password_file`."""
    password_file: ConfigPath | None = None
    """A file that holds only the password."""
    tls: Annotated[Tls | None, BeforeValidator(lambda tls: {} if tls is True else None if tls is False else tls)] = None
    """`true`, or the files to use."""
    client_id: Name | None = None
    """Names this gateway's session and its status topics. The default is made once and kept in `state_dir`."""
    keepalive: Annotated[int, Field(ge=2, le=3600)] = 30
    """Seconds of quiet before a ping. A cut network is noticed within twice this."""

    @property
    def address(self) -> tuple[str, int]:
        """Host and port."""
        return self.host, self.port or (8883 if self.tls else 1883)

    def login(self) -> "Login":
        """Read the password and certificates."""
        return Login(self, self._password(), self.tls.context() if self.tls else None)

    def _password(self) -> str | None:
        if self.password_file is None:
            return self.password.get_secret_value() if self.password else None
        try:
            return _credential(self.password_file).read_text("utf-8-sig", "replace").rstrip("\r\n")
        except OSError as error:
            raise UserError(f"mqtt.password_file: cannot read {self.password_file} ({error.strerror})") from None

    @model_validator(mode="after")
    def _login_is_whole(self) -> Self:
        if self.password and self.password_file:
            raise ValueError("give `password` or `password_file`, not both")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs `username` too")
        return self


class Login(NamedTuple):
    """Broker settings, with the files that they name loaded. It prints as the broker's address alone."""

    broker: Broker
    password: str | None
    tls: ssl.SSLContext | None

    def __repr__(self) -> str:
        return "{}:{}".format(*self.broker.address)


def _credential(path: Path) -> Path:
    """Prefer systemd's copy: `LoadCredential` hands the service `secrets/NAME`, which only root may read."""
    folder = os.environ.get("CREDENTIALS_DIRECTORY")
    copy = Path(folder, f"{path.parent.name}_{path.name}") if folder else path
    return copy if copy.exists() else path
