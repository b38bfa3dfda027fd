"""`gateway decode`: what each message becomes, or why it is skipped."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from gateway.assembly import load_feeds
from gateway.core.errors import InvalidError, UserError
from gateway.core.quality import words
from gateway.core.readings import Reading
from gateway.core.spelling import iso
from gateway.feed import Delivery, reader_of
from gateway.formats.decoder import Decoder
from gateway.formats.limits import MAX_ROUTE_BYTES
from gateway.formats.memo import Memo
from gateway.formats.routes import Route
from gateway.formats.skipped import Reason, Skipped
from gateway.formats.source import Source

Decoders = Callable[[str], Sequence[tuple[Decoder, Route]]]
"""Topic -> who reads it, and how."""


def decoders_of_format(family: str, timezone: str | None) -> Decoders:
    """Read every topic as one format."""
    try:
        decoder = Decoder(Source(format=family, timezone=timezone))
    except InvalidError as error:
        raise UserError(f"--{error}") from None
    return lambda topic: [(decoder, decoder.route(topic))]


def decoders_of_config(config_file: Path) -> Decoders:
    """Read each topic as the gateway would."""
    sensors = load_feeds(config_file)[1]
    return lambda topic: [(found[0].decoder, found[1]) for feeds in sensors if (found := reader_of(topic, feeds))]


def explain(decoders: Decoders, deliveries: Iterable[Delivery]) -> Iterator[dict[str, object]]:
    """Yield each reading as its decoder saw it, and why a message, or a part of one, held none."""
    readers = Memo(decoders, max_bytes=MAX_ROUTE_BYTES)
    for topic, payload, received, retained, _ in deliveries:
        if not readers[topic]:
            yield _skip(topic, Skipped(Reason.OTHER_TOPIC, "no sensor has this topic"))
        for decoder, route in readers[topic]:
            try:
                readings, faults = decoder.decode(route, payload, received)
            except Skipped as skipped:
                readings, faults = [], [skipped]
            yield from (_reading(reading, retained) for reading in readings)
            yield from (_skip(topic, fault) for fault in faults)


def _reading(reading: Reading, retained: bool) -> dict[str, object]:
    time = None if reading.time is None else iso(reading.time)
    notes = {"quality": words(reading.flags), "retained": retained, "needs_timezone": reading.zoneless}
    return {"device": reading.device, "time": time, "values": reading.values} | {k: v for k, v in notes.items() if v}


def _skip(topic: str, skipped: Skipped) -> dict[str, object]:
    return {"skipped": skipped.reason, "topic": topic, "detail": str(skipped)}
