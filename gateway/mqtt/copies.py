"""Under MQTT 5, a broker may deliver a message once for each subscription that it matches."""

import time
from collections.abc import Collection

from gateway.core.topics import overlap

TOGETHER_SECONDS = 1.0


class Copies:
    """Recognizes the extra ones, which follow at once. Without a time of their own, they would count as readings."""

    def __init__(self, filters: Collection[str]) -> None:
        self._filters = [one for one in filters if any(overlap(one, other) for other in filters if other != one)]
        self._last, self._repeats, self._until = ("", b""), 0, 0.0

    def is_copy(self, topic: str, payload: bytes) -> bool:
        """Take the next message."""
        if not self._filters:
            return False
        now = time.monotonic()
        if (topic, payload) == self._last and now < self._until:
            self._repeats += 1
            if self._repeats < sum(overlap(topic, one) for one in self._filters):
                return True
        self._last, self._repeats, self._until = (topic, payload), 0, now + TOGETHER_SECONDS
        return False
