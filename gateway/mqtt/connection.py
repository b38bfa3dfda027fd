"""One connection to the broker, driven from the caller's own loop."""

import select
import ssl
import time
from collections.abc import Callable, Sequence
from typing import Any, cast

from paho.mqtt.client import ConnectFlags, DisconnectFlags
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode
from paho.mqtt.subscribeoptions import SubscribeOptions

from gateway.core.arrays import parts
from gateway.core.errors import UnavailableError
from gateway.mqtt.client import BufferedSocket, LeanClient
from gateway.mqtt.receipts import MOST_UNSTORED
from gateway.mqtt.settings import Login, Tls
from gateway.outputs.messages import Message

HANDSHAKE_SECONDS = 5
SESSION_SECONDS = 30 * 24 * 3600
MAX_PACKET_BYTES = 16 << 20
RECEIVE_MAXIMUM = 2 * MOST_UNSTORED
ACKS_AT_ONCE = 256
"""In paho's queue each takes a hundred times the four bytes that it takes in the socket's buffer."""

_LOGIN = "check mqtt.username and the password, and what the broker allows that user"
_CLOSED = "connection closed; if this repeats while the broker runs, give each gateway its own mqtt.client_id"
"""Mosquitto gives no reason when another client takes the session over."""
_CURES = {
    "Bad user name or password": _LOGIN,
    "Not authorized": _LOGIN,
    "Session taken over": "another client uses this id; give each gateway its own mqtt.client_id",
}


class BrokerError(UnavailableError):
    """The broker cannot be used at the moment. The message says why, and holds no secret."""


class _NoAnswerError(BrokerError):
    """The broker took the connection but not its protocol version."""


class Connection:
    """Speaks MQTT 5 where the broker does, else 3.1.1. Once it has raised `BrokerError`, make a new one."""

    def __init__(self, login: Login, client_id: str, *, durable: bool = False, will: Message | None = None) -> None:
        self._login, self._client_id, self._durable, self._will = login, client_id, durable, will
        try:
            self._open(MQTTProtocolVersion.MQTTv5)
        except _NoAnswerError:
            self._open(MQTTProtocolVersion.MQTTv311)

    def read(self, enough: Callable[[], bool] = bool) -> None:
        """Hand waiting packets to the client's callbacks, until there are no more or the caller has `enough`."""
        while self.client.loop_read() == 0 and not (self._socket.starved or self._ended or enough()):
            pass
        self._check()

    def subscribe(self, topic: str) -> int | None:
        """Ask for a filter at QoS 1, and return the request's id. MQTT 5 spares a resumed session what is retained."""
        options = SubscribeOptions(qos=1, retainHandling=SubscribeOptions.RETAIN_SEND_IF_NEW_SUB)
        return (self.client.subscribe(topic, options=options) if self.speaks_5 else self.client.subscribe(topic, 1))[1]

    def acknowledge(self, ids: list[int]) -> None:
        """Confirm QoS 1 messages at the next `write`."""
        for part in parts(len(ids), ACKS_AT_ONCE):
            for mid in ids[part]:
                self.client.ack(mid, 1)
            self.client.loop_write()

    def write(self) -> None:
        """Send what is queued, and keep the connection alive."""
        self.client.loop_misc()
        self.client.loop_write()
        self._check()
        try:
            self._socket.flush()
        except OSError as error:
            raise BrokerError(f"lost the broker at {self._login} ({error.strerror})") from None

    def close(self, *, cleanly: bool) -> None:
        """Disconnect. Unless it is done `cleanly`, the broker publishes the will."""
        if cleanly:
            self.client.disconnect()
            self.client.loop_write()
        self._socket.close()

    def _open(self, protocol: MQTTProtocolVersion) -> None:
        self.speaks_5 = protocol == MQTTProtocolVersion.MQTTv5
        self._ended: str | None = None
        self._answer: tuple[ConnectFlags, ReasonCode, Properties | None] | None = None
        self.client = self._new_client(protocol)
        self._dial()
        self._socket = cast(BufferedSocket, self.client.socket())
        try:
            self._await_answer()
        except BrokerError:
            self._socket.close()
            raise

    def _new_client(self, protocol: MQTTProtocolVersion) -> LeanClient:
        client = LeanClient(
            CallbackAPIVersion.VERSION2,
            self._client_id,
            clean_session=None if self.speaks_5 else not self._durable,
            protocol=protocol,
            reconnect_on_failure=False,
            manual_ack=self._durable,
        )
        client.connect_timeout = HANDSHAKE_SECONDS
        client.max_inflight_messages = 0  # the outbox keeps this limit; paho would search its queue on every ack
        client.on_socket_register_write = lambda *_: None  # with this set, paho queues instead of writing at once
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.username_pw_set(self._login.broker.username, self._login.password)
        if self._login.tls:
            client.tls_set_context(self._login.tls)
        if self._will:
            client.will_set(*self._will)
        return client

    def _dial(self) -> None:
        options: dict[str, Any] = {}
        if self.speaks_5:
            properties = Properties(PacketTypes.CONNECT)
            properties.ReceiveMaximum, properties.MaximumPacketSize = RECEIVE_MAXIMUM, MAX_PACKET_BYTES
            properties.SessionExpiryInterval = SESSION_SECONDS if self._durable else 0
            options = {"clean_start": not self._durable, "properties": properties}
        try:
            self.client.connect(*self._login.broker.address, keepalive=self._login.broker.keepalive, **options)
        except ssl.SSLCertVerificationError as error:
            cure = "check mqtt.tls.ca, that mqtt.host is a name on the certificate, and this machine's clock"
            raise BrokerError(
                f"the certificate of {self._login} is not trusted ({error.verify_message}); {cure}"
            ) from None
        except OSError as error:
            cure = "check that it runs, and mqtt.host, mqtt.port and mqtt.tls"
            raise BrokerError(f"cannot reach the broker at {self._login} ({error.strerror or error}); {cure}") from None

    def _await_answer(self) -> None:
        deadline = time.monotonic() + HANDSHAKE_SECONDS
        while self._answer is None and self._ended is None and time.monotonic() < deadline:
            try:
                self.write()
            except BrokerError:
                break
            wait([self], deadline - time.monotonic())
            self.client.loop_read()  # one packet only: queued messages follow at once, and need their callback first
        if self._answer is None or self._answer[1] == "Unsupported protocol version":
            cure = _why_no_answer(self._login.broker.tls)
            raise _NoAnswerError(f"the broker at {self._login} did not answer the login; {cure}")
        flags, reason, properties = self._answer
        if reason.is_failure:
            raise BrokerError(f"the broker at {self._login} refused the login ({_explain(reason)})")
        self.resumed = flags.session_present
        self.send_maximum: int = getattr(properties, "ReceiveMaximum", RECEIVE_MAXIMUM)

    def _check(self) -> None:
        if self._ended is not None or self.client.socket() is None:
            raise BrokerError(f"lost the broker at {self._login} ({self._ended or _CLOSED})")

    def _on_connect(self, _client: Any, _data: Any, flags: ConnectFlags, reason: ReasonCode, properties: Any) -> None:
        self._answer = flags, reason, properties

    def _on_disconnect(self, _client: Any, _data: Any, flags: DisconnectFlags, reason: ReasonCode, _: Any) -> None:
        told = flags.is_disconnect_packet_from_server or reason == "Keep alive timeout"
        self._ended = _explain(reason) if told else _CLOSED

    def fileno(self) -> int:
        """Let `select` watch this connection."""
        return cast(int, self._socket.fileno())

    @property
    def may_have_input(self) -> bool:
        """Whether to read even though `select` shows nothing."""
        return not self._socket.starved

    @property
    def has_output(self) -> bool:
        """Whether bytes wait for room in the socket."""
        return bool(self._socket.unsent)


def wait(readers: Sequence[Connection], seconds: float, writers: Sequence[Connection] = (), wake: Any = None) -> None:
    """Sleep until a reader has input, a writer has room, `wake` is readable, or the time is up."""
    if not any(connection.may_have_input for connection in readers):
        blocked = [connection for connection in (*readers, *writers) if connection.has_output]
        select.select([*readers, wake] if wake else readers, blocked, [], max(seconds, 0))


def _why_no_answer(tls: Tls | None) -> str:
    """Under TLS 1.3 a broker refuses a client's certificate only after the handshake, by hanging up."""
    if tls is None:
        return "check mqtt.port, and set mqtt.tls if that port speaks TLS"
    if tls.certificate is None:
        return "check mqtt.port, and set mqtt.tls.certificate if it asks for a client certificate"
    return "check that it trusts the issuer of mqtt.tls.certificate, and that this has not expired"


def _explain(reason: ReasonCode) -> str:
    name = str(reason)
    return f"{name.lower()}; {_CURES[name]}" if name in _CURES else name.lower()
