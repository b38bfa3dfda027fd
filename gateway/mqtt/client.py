"""The one place that overrides paho's internals; pyproject.toml pins the versions that it is tested on.

paho makes three system calls to read a packet and one to write it, and builds MQTT 5 property objects for each even
where there are none. Together that costs more than the rest of the gateway. The protocol itself stays paho's.
"""

import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

OnDelivery = Callable[[bytes, bytes, bool, int], None]
"""Topic, payload, whether it was retained, and its id, which is 0 where no acknowledgement is due."""

CHUNK = 1 << 16
WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)

_SUCCESS = ReasonCode(PacketTypes.PUBACK), Properties(PacketTypes.PUBACK)
_PLAIN_SUCCESS = (b"", b"\x00", b"\x10", b"\x00\x00", b"\x10\x00")  # 0x10: accepted, though nobody subscribes


class BufferedSocket:
    """Reads in chunks, and holds writes until `flush`."""

    def __init__(self, raw: socket.socket) -> None:
        raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.unsent = bytearray()
        self.starved = True
        """The last read found nothing. Until then bytes may wait here or inside TLS, where `select` misses them."""
        self._raw, self._unread, self._at = raw, b"", 0

    def recv(self, size: int) -> bytes:
        """Return up to `size` bytes."""
        at = self._at
        if at >= len(self._unread):
            self.starved = True
            self._unread, at, self.starved = self._raw.recv(max(size, CHUNK)), 0, False
        self._at = at + size
        return self._unread[at : at + size]

    def send(self, data: bytes) -> int:
        """Queue bytes."""
        self.unsent += data
        return len(data)

    def flush(self) -> None:
        """Write as much as the socket takes."""
        with suppress(*WOULD_BLOCK):
            while self.unsent:
                del self.unsent[: self._raw.send(self.unsent)]

    def close(self) -> None:
        """Close, after a last try to write."""
        with suppress(OSError):
            self.flush()
        self._raw.close()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._raw, name)


class LeanClient(Client):
    """paho on a `BufferedSocket`, with shortcuts for the two packets that each reading brings. Others go paho's way."""

    on_delivery: OnDelivery
    """Takes the place of `on_message`, for subscriptions at QoS 0 or 1."""

    def _create_socket(self) -> Any:
        raw: Any = super()._create_socket()
        return BufferedSocket(raw)

    def _handle_publish(self) -> MQTTErrorCode:
        header, packet = self._in_packet["command"], bytes(self._in_packet["packet"])
        topic_end = 2 + int.from_bytes(packet[:2])
        id_end = topic_end + 2 * (qos := header >> 1 & 3)
        start = id_end + (self._protocol is MQTTv5)
        if qos > 1 or start > len(packet) or any(packet[id_end:start]):  # the last: it has properties
            return super()._handle_publish()
        mid = int.from_bytes(packet[topic_end:id_end])
        self.on_delivery(packet[2:topic_end], packet[start:], bool(header & 1), mid)
        return self._send_puback(mid) if qos and not self._manual_ack else MQTTErrorCode.MQTT_ERR_SUCCESS

    def _handle_on_message(self, message: MQTTMessage) -> None:
        self.on_delivery(message._topic, bytes(message.payload), message.retain, message.mid if message.qos == 1 else 0)

    def _handle_pubackcomp(self, cmd: Literal["PUBACK", "PUBCOMP"]) -> MQTTErrorCode:
        packet = self._in_packet["packet"]
        mid = int.from_bytes(packet[:2])
        if packet[2:] in _PLAIN_SUCCESS and mid in self._out_messages:
            return self._do_on_publish(mid, *_SUCCESS)
        return super()._handle_pubackcomp(cmd)
