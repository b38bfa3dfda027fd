"""The keys of the config file. `gateway.assembly` reads one."""

import re
from dataclasses import field
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, Literal

from voluptuous import Length, Range

from gateway.core.records import Before
from gateway.core.settings import DeviceSettings, Duration, Listed, Name, Port, Section
from gateway.core.topics import Pattern
from gateway.drift.settings import Colocated, Watch
from gateway.formats.source import Source
from gateway.mqtt.settings import Broker, without_stray_words


def _one_topic(template: str) -> str:
    if re.search(r"[+#{}]", re.sub(r"\{(sensor|device)\}", "", template)) or template.startswith("$"):
        raise ValueError("may hold {sensor} and {device}, but no other braces, no + or #, and no leading $")
    Pattern(template.replace("{sensor}", "sensor"))
    return template


def _per_device(template: str) -> str:
    if "{device}" not in template:
        raise ValueError("must hold {device}, or all devices would share one topic")
    return template


def _switched(value: Any) -> Any:
    return {"true": "homeassistant", "false": None}.get(str(value).lower(), value)


class Metrics(Section):
    """The HTTP server for `/metrics` and `gateway status`. It has no login."""

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: Port = 19725
    """The port to listen on."""
    max_devices: Annotated[int, Range(0)] = 500
    """How many devices get their own series. Those that need attention come first."""


class Output(Section):
    """How calibrated values are published."""

    topic: Annotated[str, Length(max=512), _one_topic, _per_device] = "calibrated/{sensor}/{device}"
    """With `{device}`, and with `{sensor}` if there are several sensor types."""
    qos: Literal[0, 1, 2] = 1
    """With 0, a value can be lost on its way to the broker."""
    retain: bool = False
    """Keep each device's latest value on the broker, until the device falls silent."""


class Retention(Section):
    """The oldest history goes when either limit is reached."""

    days: Annotated[float, Range(0, 100_000, min_included=False)] = 400
    """How long readings are kept."""
    max_megabytes: Annotated[float, Range(1, 1e9)] = 2000
    """How large the database may grow."""


class Reference(Colocated, Source):
    """A reference instrument that publishes on MQTT."""


class Sensor(Watch, Source):
    """A sensor type: one model, any number of devices."""

    bundle: Path | None = None
    """The folder that `trainer export` wrote. Without it, readings are only recorded."""
    devices: dict[str, DeviceSettings] = field(default_factory=dict)
    """Settings of single units, by name."""
    silent_after: Annotated[Duration, Range(1)] | None = None
    """How long until a device is silent, such as `30min`. Default: three of its usual pauses, at least 15 minutes."""
    reference: Listed[Reference] = ()
    """One reference instrument, or a list of them."""
    training: dict[str, Any] | None = None
    """The trainer's settings, which the gateway ignores."""


class Config(Section):
    """The whole file. Paths are relative to it."""

    mqtt: Annotated[Broker, Before(without_stray_words)] = Broker()
    """The broker."""
    metrics: Metrics = Metrics()
    """The metrics server."""
    state_dir: Path = Path("state")
    """Where history and state are kept. Each gateway needs its own."""
    history: Retention = Retention()
    """How much history is kept."""
    output: Output = Output()
    """How values are published."""
    home_assistant: Annotated[Name | None, Before(_switched)] = None
    """`true` announces each device to Home Assistant. Give its discovery prefix instead, if you changed that."""
    max_devices: Annotated[int, Range(1, 200_000)] = 20_000
    """For each sensor type. When it is reached, a new device can only replace a short-lived or long-silent one."""
    sensors: Annotated[dict[Name, Sensor], Length(1, 256)]
    """Sensor types, by name."""

    def needs_restart(self, running: "Config") -> list[str]:
        """Name the changed keys that a reload cannot apply."""
        keys = ("state_dir", "metrics", "mqtt.client_id")
        return [key for key in keys if attrgetter(key)(self) != attrgetter(key)(running)]
