"""All that is published about one fleet: its values, and retained news of which devices are there."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial

import numpy as np

from gateway.config import Config
from gateway.core.arrays import Ints
from gateway.core.entries import Results
from gateway.core.pipeline import Pipeline
from gateway.fleet import Fleet
from gateway.outputs import home_assistant
from gateway.outputs.messages import Message, value_payloads
from gateway.outputs.topics import OFFLINE, ONLINE, OwnTopics, value_topic


class FleetPublisher:
    """Remembers what the broker was told of each device, and says only what has changed."""

    def __init__(self, fleet: Fleet, pipeline: Pipeline, config: Config, topics: OwnTopics) -> None:
        self._fleet, self._pipeline, self._topics = fleet, pipeline, topics
        self._output, self._discovery = config.output, config.home_assistant
        self._value_topic = lru_cache(config.max_devices)(partial(value_topic, config.output.topic, fleet.name))
        self._retained_topics = partial(_retained_topics, config, topics, fleet.name)
        self._online: dict[str, bool] = {}

    def results(self, results: Results, now: float) -> list[Message]:
        """Announce devices that are new or back, then publish their values."""
        slots = self._fleet.devices.slots
        absent = {entry.device for entry in results.entries if not self._online.get(entry.device)} & slots.keys()
        news = self._update(np.array(sorted(slots[name] for name in absent), np.int64), now) if absent else []
        return [*news, *self._values(results, now)]

    def sweep(self, now: float) -> list[Message]:
        """Report devices that fell silent, and withdraw those that the fleet has forgotten."""
        gone = [device for device in self._online if device not in self._fleet.devices.slots]
        for device in gone:
            del self._online[device]
        withdrawn = _cleared(topic for device in gone for topic in self._retained_topics(device))
        return withdrawn + self._update(self._fleet.devices.known(), now)

    def everything(self, now: float) -> list[Message]:
        """Say it all again, for a broker or a Home Assistant that may have forgotten."""
        before = self.sweep(now)
        self._online = {name: False for name, device in self._fleet.sensor.devices.items() if device.ignore}
        withdrawn = [message for message in before if not message[1]]
        return withdrawn + self.sweep(now)

    def retained_topics(self) -> set[str]:
        """Return every topic on which the broker may hold something of this fleet's."""
        return {topic for device in self._online for topic in self._retained_topics(device)}

    def _values(self, results: Results, now: float) -> Iterator[Message]:
        """Retain only a current value, which is one that will be withdrawn when its device falls silent."""
        current = (results.newest & self._fleet.devices.live(results.slots, now)).tolist()
        qos, retain = self._output.qos, self._output.retain
        for row, payload in value_payloads(results, self._pipeline).items():
            device = results.entries[row].device
            yield self._value_topic(device), payload, qos, retain and current[row]
            if self._discovery and current[row]:
                yield self._topics.latest(self._fleet.name, device), payload, 1, True

    def _update(self, slots: Ints, now: float) -> list[Message]:
        devices, messages = self._fleet.devices, []
        slots = slots[devices.valued(slots)]
        for slot, live in zip(slots.tolist(), devices.live(slots, now).tolist(), strict=True):
            device = devices.names[slot]
            if (told := self._online.get(device)) == live:
                continue
            self._online[device] = live
            if told is None:
                messages += self._introduce(device)
            messages.append((self._topics.availability(self._fleet.name, device), ONLINE if live else OFFLINE, 1, True))
            if self._output.retain and not live:
                messages += _cleared([self._value_topic(device)])
        return messages

    def _introduce(self, device: str) -> list[Message]:
        if not self._discovery:
            return []
        sensor, expiry = self._fleet.name, max(self._fleet.sensor.silent_after or 0, home_assistant.EXPIRE_AFTER)
        configs = home_assistant.configs(
            self._pipeline,
            sensor,
            device,
            state=self._topics.latest(sensor, device),
            availability=[self._topics.status, self._topics.availability(sensor, device)],
            expire_after=expiry,
        )
        topics = home_assistant.config_topics(self._discovery, sensor, device)
        return [(topics[entity], config, 1, True) for entity, config in configs.items()]


def _retained_topics(config: Config, own: OwnTopics, sensor: str, device: str) -> list[str]:
    topics = [own.availability(sensor, device)]
    if config.home_assistant:
        topics += home_assistant.config_topics(config.home_assistant, sensor, device).values()
        topics.append(own.latest(sensor, device))
    return [*topics, value_topic(config.output.topic, sensor, device)] if config.output.retain else topics


def _cleared(topics: Iterable[str]) -> list[Message]:
    return [(topic, b"", 1, True) for topic in topics]


class Publisher:
    """The same for a whole network. A fleet that is only recorded publishes nothing."""

    def __init__(self, fleets: list[Fleet], config: Config, topics: OwnTopics) -> None:
        self._config, self._topics = config, topics
        self._own = {fleet: FleetPublisher(fleet, fleet.pipeline, config, topics) for fleet in fleets if fleet.pipeline}

    def results(self, fleet: Fleet, results: Results, now: float) -> list[Message]:
        """Return the messages for one batch."""
        return self._own[fleet].results(results, now) if fleet in self._own else []

    def sweep(self, now: float) -> list[Message]:
        """Return what the passing of time has changed."""
        return [message for own in self._own.values() for message in own.sweep(now)]

    def everything(self, now: float) -> list[Message]:
        """Return all retained news. The gateway's own comes last, so that no stale device looks live meanwhile."""
        return [*(message for own in self._own.values() for message in own.everything(now)), self._topics.greeting]

    def succeed(self, old: "Publisher", now: float) -> list[Message]:
        """Take over after a reload, and clear what only the old config published."""
        news = self.everything(now)
        return _cleared(sorted(old._retained() - self._retained())) + news

    def withdraw(self, devices: Mapping[str, Iterable[str]]) -> list[Message]:
        """Clear what an earlier run published for these sensor types' devices."""
        topics_of = partial(_retained_topics, self._config, self._topics)
        return _cleared(
            topic for sensor, names in devices.items() for name in names for topic in topics_of(sensor, name)
        )

    def _retained(self) -> set[str]:
        return {topic for own in self._own.values() for topic in own.retained_topics()}
