"""`gateway replay`: a capture through the real network, with no broker and no disk."""

from collections.abc import Iterable, Iterator

from gateway.assembly import Assembly
from gateway.core.readings import HOUR
from gateway.feed import Delivery
from gateway.fleet import BATCH_ROWS
from gateway.outputs.messages import Message
from gateway.outputs.publisher import Publisher
from gateway.outputs.topics import OwnTopics


def replay(assembly: Assembly, deliveries: Iterable[Delivery]) -> Iterator[Message]:
    """Yield what the daemon would publish for these deliveries. Silence is checked once in each hour that has any."""
    network, config = assembly.network, assembly.config
    publisher = Publisher(network.fleets, config, OwnTopics(config.mqtt.client_id or "calibrair"))

    def flush(now: float) -> list[Message]:
        return [message for fleet, results in network.flush() for message in publisher.results(fleet, results, now)]

    now = 0.0
    for delivery in deliveries:
        if network.pending >= BATCH_ROWS:
            yield from flush(now)
        if delivery.received // HOUR != now // HOUR:
            yield from flush(now)
            network.tidy(delivery.received)
            yield from publisher.sweep(delivery.received)
        now = delivery.received
        network.receive(delivery)
    yield from flush(now)
