"""Tell systemd how the service is doing (sd_notify). Outside systemd this does nothing."""

import os
import socket
import time
from contextlib import suppress
from pathlib import Path

from gateway.files import replacing


class Notifier:
    """Sends state changes, and proof that the main loop still turns."""

    def __init__(self) -> None:
        self._address = os.environ.get("NOTIFY_SOCKET", "")
        self._folder = os.environ.get("RUNTIME_DIRECTORY")
        self.interval = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 / 4 or float("inf")
        """Seconds between signs of life."""
        self._fed_at = 0.0

    def send(self, *assignments: str) -> None:
        """Send lines such as `READY=1`. That one is also left in a file, which the unit's `ExecReload` waits for."""
        message = "\n".join(assignments).encode()
        if self._address:
            address = "\0" + self._address[1:] if self._address.startswith("@") else self._address
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto(message, socket.MSG_DONTWAIT, address)
        if self._folder and "READY=1" in assignments:
            with suppress(OSError), replacing(Path(self._folder, "ready")) as file:
                file.write(message)

    def reloading(self) -> None:
        """Report that a reload has begun; `READY=1` ends it."""
        self.send("RELOADING=1", f"MONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def progress(self) -> None:
        """Feed the watchdog. Only the main loop calls this, so a loop that hangs gets the service restarted."""
        if (now := time.monotonic()) - self._fed_at >= self.interval:
            self._fed_at = now
            self.send("WATCHDOG=1")
