"""What the broker's session knows this gateway by: its client id and its subscriptions."""

import hashlib
import secrets
import socket
from contextlib import suppress
from pathlib import Path

import orjson

from gateway.core.errors import InvalidError
from gateway.core.records import Record
from gateway.core.settings import Name
from gateway.files import replacing

IDENTITY_FILE = "identity.json"


class Identity(Record):
    """Kept so that a restart resumes the session, and cancels subscriptions that the config no longer has."""

    format_version: int = 1
    client_id: Name
    filters: tuple[str, ...] = ()

    def save(self, folder: Path) -> None:
        """Write the file."""
        with replacing(folder / IDENTITY_FILE) as file:
            file.write(self.to_json())


def load_identity(folder: Path) -> Identity:
    """Read the identity, or make one. Where it cannot be saved, it is derived from things that outlast a restart."""
    with suppress(OSError, orjson.JSONDecodeError, InvalidError):
        return Identity.read(orjson.loads((folder / IDENTITY_FILE).read_bytes()))
    with suppress(OSError):
        identity = Identity(client_id=f"calibrair-{secrets.token_hex(4)}")
        identity.save(folder)
        return identity
    machine = [path.read_bytes() for path in Path("/etc").glob("machine-id")]
    digest = hashlib.sha256(repr((machine, socket.gethostname(), folder.absolute())).encode()).hexdigest()
    return Identity(client_id=f"calibrair-{digest[:8]}")
