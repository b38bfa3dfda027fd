"""A cache for what senders control, and so bounded by size and not by count."""

from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")

_BYTES_PER_ENTRY = 250


class Memo(dict[K, V]):
    """`memo[key]` is `compute(key)`. A hit costs one dict lookup; a full memo starts again."""

    def __init__(self, compute: Callable[[K], V], *, max_bytes: int) -> None:
        self._compute = compute
        self._max_bytes = max_bytes
        self._bytes = 0

    def __missing__(self, key: K) -> V:
        value = self._compute(key)
        size = len(ascii(key)) + _BYTES_PER_ENTRY * (len(key) if isinstance(key, tuple) else 1)
        if self._bytes + size > self._max_bytes:
            self.clear()
        self._bytes += size
        self[key] = value
        return value

    def clear(self) -> None:
        """Start again."""
        super().clear()
        self._bytes = 0
