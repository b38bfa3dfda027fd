"""A TCP relay on loopback that stands for the network between the gateway and its broker."""

import select
import socket
import threading
from contextlib import suppress

_PROTOCOL_5 = b"\x00\x04MQTT\x05"
_UNACCEPTABLE_PROTOCOL = b"\x20\x02\x00\x01"


class Relay:
    """With `only_311`, it answers an MQTT 5 login as a broker from before that version does."""

    def __init__(self, broker_port, only_311=False):
        self.cut = False
        """While true, bytes vanish and no connection is closed, as when a cable is pulled."""
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]
        self._broker_port, self._only_311 = broker_port, only_311

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._server.accept()[:1], daemon=True).start()

    def _serve(self, near):
        with suppress(OSError), near, socket.create_connection(("127.0.0.1", self._broker_port)) as far:
            if self._only_311 and _PROTOCOL_5 in near.recv(16, socket.MSG_PEEK):
                near.recv(1 << 16)
                near.sendall(_UNACCEPTABLE_PROTOCOL)
                return
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            broken = False
            while data := (source := select.select([near, far], [], [])[0][0]).recv(1 << 16):
                broken |= self.cut
                if not broken:
                    (far if source is near else near).sendall(data)
