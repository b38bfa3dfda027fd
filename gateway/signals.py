"""Signals as flags that a `select` loop can wait on."""

import signal
import socket
from contextlib import suppress


class Signals:
    """SIGTERM and SIGINT ask for a stop, SIGHUP for a reload."""

    def __init__(self) -> None:
        self.stop = self.reload = False
        self._reader, self._writer = socket.socketpair()
        self._reader.setblocking(False)
        self._writer.setblocking(False)
        signal.set_wakeup_fd(self._writer.fileno())
        for number, flag in ((signal.SIGTERM, "stop"), (signal.SIGINT, "stop"), (signal.SIGHUP, "reload")):
            signal.signal(number, lambda *_, flag=flag: setattr(self, flag, True))

    def fileno(self) -> int:
        """Return a descriptor that is readable after a signal."""
        return self._reader.fileno()

    def take_reload(self) -> bool:
        """Tell whether a reload was asked for since the last call."""
        if not self.reload:
            return False
        self.reload = False
        with suppress(BlockingIOError):
            self._reader.recv(4096)
        return True
