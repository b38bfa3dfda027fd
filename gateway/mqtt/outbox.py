"""Messages on their way to the broker, kept until it has confirmed them."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

from paho.mqtt.reasoncodes import ReasonCode

from gateway.mqtt.connection import Connection
from gateway.outputs.messages import Message

MAX_IN_FLIGHT = 512


class Outbox:
    """Outlives connections: what one left unconfirmed goes first on the next."""

    def __init__(self, on_refused: Callable[[str, str], None]) -> None:
        self.submitted = 0
        """How many messages were ever put in."""
        self._waiting: deque[tuple[int, Message]] = deque()
        self._in_flight: dict[int, tuple[int, Message]] = {}
        self._on_refused = on_refused

    def __len__(self) -> int:
        return len(self._waiting) + len(self._in_flight)

    @property
    def confirmed(self) -> int:
        """How many messages, counted from the first without a gap, the broker has taken."""
        oldest = next(iter(self._in_flight.values() or self._waiting), None)
        return oldest[0] if oldest else self.submitted

    def put(self, messages: Sequence[Message]) -> None:
        """Queue messages."""
        self._waiting.extend(enumerate(messages, self.submitted))
        self.submitted += len(messages)

    def attach(self, connection: Connection) -> None:
        """Start over on a new connection."""
        self._waiting.extendleft(reversed(self._in_flight.values()))
        self._in_flight.clear()
        connection.client.on_publish = self._on_publish

    def send(self, connection: Connection) -> None:
        """Publish as many as the broker takes at a time."""
        publish, in_flight, waiting = connection.client.publish, self._in_flight, self._waiting
        for _ in range(min(len(waiting), min(connection.send_maximum, MAX_IN_FLIGHT) - len(in_flight))):
            numbered = waiting.popleft()
            in_flight[publish(*numbered[1]).mid] = numbered

    def _on_publish(self, _client: Any, _data: Any, mid: int, reason: ReasonCode, _properties: Any) -> None:
        _, message = self._in_flight.pop(mid)
        if reason.is_failure:  # sending it again would only stall everything behind it
            self._on_refused(message[0], str(reason).lower())
