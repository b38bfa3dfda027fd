"""When to write. Each commit costs the card some 20 kB beyond its content, however little that is."""

SHORTEST_SECONDS = 2.0
SUSTAINED_SECONDS = 25.0
BURST = 8


class Pace:
    """Lets a quiet gateway store its readings at once, and holds a busy one to a rate that an SD card bears."""

    def __init__(self, now: float) -> None:
        self._last, self._earned_at = now, now - BURST * SUSTAINED_SECONDS

    def is_due(self, now: float) -> bool:
        """Tell whether it is time to commit."""
        return now >= max(self._last + SHORTEST_SECONDS, self._earned_at)

    def committed(self, now: float, *, wrote: bool) -> None:
        """Note a commit. One that had nothing to write costs nothing."""
        self._last = now
        if wrote:
            self._earned_at = min(max(self._earned_at, now - BURST * SUSTAINED_SECONDS), now) + SUSTAINED_SECONDS
