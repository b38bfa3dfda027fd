"""`gateway decode`: what each message becomes, or why it is skipped."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from gateway.assembly import load_feeds
from gateway.core.errors import InvalidError, UserError
from gateway.core.quality import words
from gateway.core.spelling import iso
from gateway.feed import Delivery, reader_of
from gateway.formats.decoder import Decoder
from gateway.formats.skipped import Reason, Skipped
from gateway.formats.source import Source

Decoders = Callable[[str], Sequence[Decoder]]
"""Topic -> who reads it."""


def decoders_of_format(family: str, timezone: str | None) -> Decoders:
    """Read every topic as one format."""
    try:
        decoders = [Decoder(Source(format=family, timezone=timezone))]
    except InvalidError as error:
        raise UserError(f"--{error}") from None
    return lambda _: decoders


def decoders_of_config(config_file: Path) -> Decoders:
    """Read each topic as the gateway would."""
    sensors = load_feeds(config_file)[1]
    return lambda topic: [feed.decoder for feeds in sensors if (feed := reader_of(topic, feeds))]


def explain(decoders: Decoders, deliveries: Iterable[Delivery]) -> Iterator[dict[str, object]]:
    """Yield each reading as its decoder saw it, or why a message held none."""
    for delivery in deliveries:
        if not (readers := decoders(delivery.topic)):
            yield {"skipped": Reason.OTHER_TOPIC, "topic": delivery.topic, "detail": "no sensor has this topic"}
        for decoder in readers:
            try:
                readings = decoder.decode(delivery.topic, delivery.payload, delivery.received)
            except Skipped as skipped:
                yield {"skipped": skipped.reason, "topic": delivery.topic, "detail": str(skipped)}
                continue
            for reading in readings:
                time = None if reading.time is None else iso(reading.time)
                notes = {
                    "quality": words(reading.flags),
                    "retained": delivery.retained,
                    "needs_timezone": reading.zoneless,
                }
                yield {"device": reading.device, "time": time, "values": reading.values} | {
                    key: note for key, note in notes.items() if note
                }
