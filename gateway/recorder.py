"""`gateway record`: save what the broker delivers."""

import secrets
import time
from collections.abc import Collection
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from paho.mqtt.reasoncodes import ReasonCode

from gateway.assembly import load_feeds
from gateway.capture import capture_line
from gateway.core.errors import UserError
from gateway.core.topics import Pattern
from gateway.feed import Delivery, filters_of
from gateway.mqtt.connection import BrokerError, Connection, wait


class Recorder:
    """Has a throwaway session of its own, so it never disturbs a running gateway."""

    def __init__(self, config_file: Path, topics: Collection[str]) -> None:
        self.count = 0
        config, feeds = load_feeds(config_file)
        try:
            self._filters = sorted({Pattern(topic).filter for topic in topics} or filters_of(chain(*feeds)))
        except ValueError as error:
            raise UserError(f"--topic: {error}") from None
        if not self._filters:
            raise UserError(f"{config_file} names no topic; give --topic")
        self._connection = Connection(config.mqtt.login(), f"calibrair-record-{secrets.token_hex(3)}")
        self._connection.client.on_subscribe = self._on_subscribe

    def record(self, file: BinaryIO, *, seconds: float, count: float) -> None:
        """Write messages until either limit is reached."""
        connection, deadline = self._connection, time.monotonic() + seconds
        connection.client.on_delivery = partial(self._on_delivery, file)
        connection.client.subscribe([(topic, 1) for topic in self._filters])
        try:
            while self.count < count and (left := deadline - time.monotonic()) > 0:
                connection.write()
                wait([connection], min(left, 1))
                connection.read(lambda: self.count >= count or time.monotonic() > deadline)
                file.flush()
        finally:
            connection.close(cleanly=True)

    def _on_subscribe(self, _client: Any, _data: Any, _mid: int, reasons: list[ReasonCode], _: Any) -> None:
        for topic, reason in zip(self._filters, reasons, strict=False):
            if reason.is_failure:
                raise BrokerError(f"the broker refused the subscription to {topic!r}; allow this user to read it")

    def _on_delivery(self, file: BinaryIO, topic: bytes, payload: bytes, retained: bool, _mid: int) -> None:
        file.write(capture_line(Delivery(topic.decode(errors="replace"), payload, time.time(), retained)))
        self.count += 1
