"""Captures: MQTT messages as JSON Lines, which `gateway record` writes and `replay` and `decode` read."""

import base64
import binascii
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import BinaryIO

import orjson

from gateway.core.errors import UserError
from gateway.core.spelling import iso, parse_moment
from gateway.feed import Delivery

MAX_LINE_BYTES = 128 << 20
_FORM = '{"received": "2026-03-14T09:30:00Z", "topic": "...", "payload": "..."}'


def read_capture(file: BinaryIO) -> Iterator[Delivery]:
    """Yield each line's message. A time without a zone is UTC, and a payload may be given as JSON instead of text."""
    for number, line in enumerate(iter(partial(file.readline, MAX_LINE_BYTES), b""), 1):
        if line := line.removeprefix(b"\xef\xbb\xbf").strip():
            try:
                yield _delivery(orjson.loads(line))
            except (ValueError, TypeError, KeyError, binascii.Error) as error:
                cause = f"it has no {error}" if isinstance(error, KeyError) else error
                raise UserError(
                    f"{file.name}, line {number}: not a captured message ({cause}); write {_FORM}"
                ) from None


def capture_line(delivery: Delivery) -> bytes:
    """Return a message as a line. A payload that is not UTF-8 is kept exactly, in `base64`."""
    text = delivery.payload.decode(errors="replace")
    line: dict[str, object] = {"received": iso(delivery.received), "topic": delivery.topic, "payload": text}
    if text.encode() != delivery.payload:
        line["base64"] = base64.b64encode(delivery.payload).decode()
    if delivery.retained:
        line["retained"] = True
    return json_line(line)


def json_line(line: object) -> bytes:
    """Return one line of JSON Lines."""
    return orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)


def _delivery(line: dict[str, object]) -> Delivery:
    topic, payload, received = line["topic"], line["payload"], line["received"]
    if not isinstance(topic, str) or not isinstance(received, str):
        raise TypeError("`topic` and `received` must be text")
    if "base64" in line:
        content = base64.b64decode(str(line["base64"]))
    else:
        content = payload.encode() if isinstance(payload, str) else orjson.dumps(payload)
    return Delivery(topic, content, _seconds(received), line.get("retained") is True)


@lru_cache(16)
def _seconds(received: str) -> float:
    try:
        return parse_moment(received)
    except ValueError as error:
        raise ValueError(f"`received` {error}") from None
