"""Turn one source's messages into readings.

The keys of messages repeat, so all that follows from them is worked out once. A caller may keep a topic's `Route`.
"""

import re
from collections.abc import Mapping
from itertools import islice
from types import MappingProxyType
from typing import Any, NamedTuple

from gateway.core.quality import Quality
from gateway.core.readings import Reading
from gateway.formats.documents import Document, Parts
from gateway.formats.fields import Fields, Pick
from gateway.formats.limits import MAX_DEVICE_LENGTH, MAX_KEYS, MAX_PAYLOAD_BYTES, MAX_READINGS
from gateway.formats.memo import Memo
from gateway.formats.numbers import number, says_missing
from gateway.formats.paths import Path
from gateway.formats.presets import FAMILIES
from gateway.formats.routes import Route, Router
from gateway.formats.skipped import Reason, Skipped
from gateway.formats.source import Source
from gateway.formats.times import Clock, zone_named

_NOTHING: Mapping[str, str | None] = MappingProxyType({})
_PRESENCE = re.compile(rb'\s*+"?(online|offline|connected|disconnected|)"?\s*+', re.IGNORECASE)
_DEVICE = re.compile(rf"(?!\s*$)[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{{1,{MAX_DEVICE_LENGTH}}}")
_CLOCK = Quality.CLOCK.value
_CHANNELS_DISAGREE = Quality.CHANNELS_DISAGREE.value


class _Layout(NamedTuple):
    """How to read all messages that have the same keys."""

    known: list[Pick]
    others: list[Pick]
    device: list[Path]
    time: list[Path]


class Decoder:
    """Reads one source. Raises UserError, starting with the key at fault, for a source that cannot work.

    `wanted` maps a model's inputs to their units, the signal first. `quantities` says what a field measures where
    its name does not, as for `reference`.
    """

    def __init__(
        self,
        source: Source,
        wanted: Mapping[str, str | None] = _NOTHING,
        quantities: Mapping[str, str | None] = _NOTHING,
    ) -> None:
        family = self._family = FAMILIES[source.format]
        self._fields = Fields(family, source.fields, wanted, quantities)
        self._router = Router(family, source.topic, self._fields)
        self.subscriptions = self._router.subscriptions
        """MQTT filters. Empty where neither the config nor the format gives a topic."""
        self._clock = Clock(zone_named(source.timezone) if source.timezone else family.zone, source.time_format)
        self._given_device = [Path(text) for text in source.device]
        self._usual_device = [Path(text) for text in family.device]
        self._time = [Path(text) for text in ((source.time,) if source.time else family.time)]
        self._uses_time = source.time is not False
        self._unit_keys = tuple(family.unit_keys.values())
        self._paths = list(self._fields.paths.values())
        # Whoever names the channel to use has settled which one is right.
        self._channels_disagree = None if {"pm25", "pm25_cf1"} & set(self._fields.paths) else family.channels_disagree
        self._layouts = Memo(self._layout, max_bytes=4 << 20)

    def supplies(self, field: str) -> bool:
        """Tell whether this source can deliver a field."""
        return self._fields.supplies(field)

    def route(self, topic: str) -> Route:
        """Work out what a topic says, and whether it is one of this source's."""
        return self._router.route(topic)

    def decode(self, route: Route, payload: bytes, received: float) -> tuple[list[Reading], list[Skipped]]:
        """Return the message's readings, and the faults of its other parts. Raises Skipped if it has no reading."""
        if route.skip:
            raise Skipped(*route.skip)
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise Skipped(Reason.TOO_LARGE, f"a payload of more than {MAX_PAYLOAD_BYTES >> 10} KiB")
        try:
            documents = self._family.parse(payload)
            if len(documents) == 1 and type(only := documents[0]) is dict:
                return [self._reading(only, route, received)], []
            return self._batch(documents, route, received)
        except Skipped:
            if _PRESENCE.fullmatch(payload):
                raise Skipped(Reason.STATUS, "an availability or empty message") from None
            raise

    def _batch(self, parts: Parts, route: Route, received: float) -> tuple[list[Reading], list[Skipped]]:
        """Keep the good parts of a message. If there is none, raise the worst reason."""
        if len(parts) > MAX_READINGS:
            raise Skipped(Reason.TOO_LARGE, f"more than {MAX_READINGS} readings in one message")
        readings, skips = [], []
        for part in parts:
            if isinstance(part, Skipped):
                skips.append(part)
                continue
            try:
                readings.append(self._reading(part, route, received))
            except Skipped as skipped:
                skips.append(skipped.with_traceback(None))
        faults = [skipped for skipped in skips if skipped.reason.is_error]
        if not readings:
            raise next(iter(faults or skips[-1:]), Skipped(Reason.NO_VALUE, "an empty batch"))
        return readings, faults

    def _reading(self, document: Document, route: Route, received: float) -> Reading:
        family = self._family
        body: Any = family.body(document) if family.body else document
        if route.key or self._paths or type(body) is not dict:
            body = self._gathered(body, document, route.key)
        shape = tuple(body) if body is document else (*body, None, *document)
        for key in self._unit_keys:
            shape += (str(document.get(key) or ""),)
        known, others, device_paths, time_paths = self._layouts[shape]

        values = _values(body, known)
        if others and (values or not self._fields.named):
            values |= _values(body, others)
        if not values:
            raise self._no_value(body, known)

        device = route.device
        if self._given_device or not route.device_is_certain:
            device = self._device(document, device_paths) or device
        time, flags = None, 0
        if (stamp := _first(document, time_paths)) is not None:
            try:
                time = self._clock.read(stamp, received)
            except ValueError:
                flags = _CLOCK
        if self._channels_disagree and self._channels_disagree(document):
            flags |= _CHANNELS_DISAGREE
        if not _DEVICE.fullmatch(device):
            raise Skipped(Reason.BAD_DEVICE, f"a device's name must have 1 to {MAX_DEVICE_LENGTH} printable characters")
        return Reading(device, time, values, flags, stamp is not None and time is None and not flags & _CLOCK)

    def _gathered(self, found: object, document: Document, key: str | None) -> Document:
        """Put in one flat object the values that the family found, that the topic names and that paths lead to."""
        body = found if type(found) is dict else {}
        if key and "value" in body:
            body = {key: body["value"]}
        for path in self._paths:
            if path.text in body:
                continue
            if (value := path.find(body)) is not None or (value := path.find(document)) is not None:
                body = {**body, path.text: value}
        return body

    def _layout(self, shape: tuple[Any, ...]) -> _Layout:
        """Plan for a shape: the body's keys, then None and the document's if they differ, then the stated units."""
        end = len(shape) - len(self._unit_keys)
        units = dict(zip(self._family.unit_keys, shape[end:], strict=True))
        keys = outer = shape[:end]
        if None in keys:
            keys, outer = keys[: keys.index(None)], keys[keys.index(None) + 1 :]
        if len(keys) > MAX_KEYS:
            raise Skipped(Reason.TOO_LARGE, f"more than {MAX_KEYS} keys in one reading")
        device, time = (_present(paths, outer) for paths in (self._usual_device, self._time))
        labels = {path.text for path in (*device, *self._given_device, *time)} - set(self._fields.named)
        known, others = self._fields.picks((key for key in keys if key not in labels), units)
        return _Layout(known, others, device, time if self._uses_time else [])

    def _device(self, document: Document, usual: list[Path]) -> str | None:
        """Return the name that the payload gives, if any."""
        if self._given_device:
            return "-".join(_as_name(path.find(document), path) for path in self._given_device)
        for path in usual:
            if type(found := path.find(document)) in (str, int) and found != "":
                return str(found)
        return self._family.name(document) if self._family.name else None

    def _no_value(self, body: Document, picks: list[Pick]) -> Skipped:
        for pick in picks:
            if not says_missing(body[pick.key]):
                return Skipped(Reason.BAD_VALUE, f"{pick.field} is not a usable number")
        if picks:
            return Skipped(Reason.NO_VALUE, f"no value for {', '.join(pick.field for pick in picks[:4])}")
        if self._family.overhears:
            return Skipped(Reason.STRANGER, "not an air quality sensor")
        seen = ", ".join(repr(key[:24]) for key in islice(body, 6))
        return Skipped(Reason.NO_VALUE, f"no known field among {seen}" if seen else "no fields")


def _present(paths: list[Path], keys: tuple[str, ...]) -> list[Path]:
    """Keep the paths that can lead somewhere in a document with these keys. `device_id` also finds `deviceId`."""
    spelled = {key.lower().replace("_", ""): key for key in keys}
    starts = {*keys, *(key.partition(".")[0] for key in keys)}
    found = []
    for path in paths:
        if path.steps[0] in starts:
            found.append(path)
        elif path.text.isidentifier() and (key := spelled.get(path.text.lower().replace("_", ""))):
            found.append(Path(key))
    return found


def _first(document: Document, paths: list[Path]) -> object:
    for path in paths:
        if (found := path.find(document)) is not None:
            return found
    return None


def _values(body: Document, picks: list[Pick]) -> dict[str, float]:
    values = {}
    for key, field, gain, offset, low, high, codes in picks:
        value = body[key]
        if type(value) is not float and type(value) is not int and (value := number(value)) is None:
            continue
        if low <= value <= high and value not in codes:
            values[field] = value * gain + offset
    return values


def _as_name(value: object, path: Path) -> str:
    if type(value) not in (str, int) or value == "":
        raise Skipped(Reason.BAD_DEVICE, f"no device name at {path.text}")
    return str(value)
