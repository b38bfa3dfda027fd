"""Acknowledgements that the gateway owes the broker, and when holding them starts to hold back readings."""

from collections import deque

MOST_UNSTORED = 4096
"""Half of the Receive Maximum that the gateway asks for, so that the broker keeps sending while it stores."""
USUAL_WINDOW = 20
"""What to assume under MQTT 3.1.1, which cannot ask: Mosquitto's default."""
SMALLEST_WINDOW = 10
BURST_SECONDS = 0.2


class Receipts:
    """Releases QoS 1 message ids in arrival order, once a reading is stored and its outputs are confirmed.

    Storing rarely spares the SD card, but a broker stops sending when its in-flight window is full, and it does not
    say how large that is. So the window is learned. The most ids ever owed may have filled it, and so may a number
    that is owed twice in a row, since some brokers overshoot at times. If paying brings an immediate burst, they did.
    """

    def __init__(self, *, speaks_5: bool) -> None:
        self.unstored: list[int] = []
        self._stored: deque[tuple[int, list[int]]] = deque()
        self._window = MOST_UNSTORED if speaks_5 else USUAL_WINDOW
        self._suspect = self._last_owed = 0
        self._probe_ends = 0.0

    @property
    def owed(self) -> int:
        """How many messages have not been acknowledged."""
        return len(self.unstored) + sum(len(ids) for _, ids in self._stored)

    def window_is_full(self, now: float) -> bool:
        """Tell whether the broker is probably waiting, so that it is time to store."""
        count = len(self.unstored)
        if now < self._probe_ends and count >= max(self._suspect / 2, 2):
            self._window = min(self._window, self._suspect)
        elif count > self._window:
            self._window = min(count, MOST_UNSTORED)
        return count >= self._window

    def stored(self, outputs: int) -> None:
        """Note that everything received is stored, and safe once this many outputs are confirmed."""
        if self.unstored:
            self._stored.append((outputs, self.unstored))
            self.unstored = []

    def release(self, confirmed: int, now: float) -> list[int]:
        """Return the ids that may now be acknowledged."""
        owed, ids = self.owed, []
        while self._stored and self._stored[0][0] <= confirmed:
            ids += self._stored.popleft()[1]
        if ids:
            if owed >= self._suspect or owed == self._last_owed >= SMALLEST_WINDOW:
                self._suspect, self._probe_ends = owed, now + BURST_SECONDS
            self._last_owed = owed
        return ids
