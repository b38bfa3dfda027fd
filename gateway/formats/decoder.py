"""Turn one source's messages into readings.

Topics and the keys of messages repeat, so all that follows from them is worked out once and remembered.
"""

import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from gateway.core.quality import Quality
from gateway.core.readings import Reading
from gateway.formats.documents import Document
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
_PRESENCE = re.compile(rb'\s*"?(online|offline|connected|disconnected|)"?\s*', re.IGNORECASE)
_DEVICE = re.compile(rf"(?!\s*$)[^\x00-\x1f\x7f-\x9f\ud800-\udfff]{{1,{MAX_DEVICE_LENGTH}}}")
_CLOCK = Quality.CLOCK.value


class _Layout(NamedTuple):
    """How to read all messages that have the same keys."""

    main: list[Pick]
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
        router = Router(family, source.topic, self._fields)
        self.subscriptions = router.subscriptions
        """MQTT filters. Empty where neither the config nor the format gives a topic."""
        self._clock = Clock(zone_named(source.timezone) if source.timezone else family.zone, source.time_format)
        self._given_device = [Path(text) for text in source.device]
        self._usual_device = [Path(text) for text in family.device]
        self._time = [Path(text) for text in ((source.time,) if source.time else family.time)]
        self._uses_time = source.time is not False
        self._paths = list(self._fields.paths.values())
        # Whoever names the channel to use has settled which one is right.
        self._channels_disagree = None if {"pm25", "pm25_cf1"} & set(self._fields.paths) else family.channels_disagree
        self._routes = Memo(router.route, max_bytes=20 << 20)
        self._layouts = Memo(self._layout, max_bytes=4 << 20)
        self._names = Memo(_checked_name, max_bytes=6 << 20)

    def supplies(self, field: str) -> bool:
        """Tell whether this source can deliver a field."""
        return self._fields.supplies(field)

    def matches(self, topic: str) -> bool:
        """Tell whether a topic is one of this source's."""
        return self._routes[topic].subscribed

    def decode(self, topic: str, payload: bytes, received: float | None) -> list[Reading]:
        """Return the message's readings, at least one, or raise Skipped. `received` is in epoch seconds."""
        route = self._routes[topic]
        if route.skip:
            raise Skipped(*route.skip)
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise Skipped(Reason.TOO_LARGE, f"a payload of more than {MAX_PAYLOAD_BYTES >> 10} KiB")
        try:
            documents = self._family.parse(payload)
            if len(documents) == 1:
                return [self._reading(documents[0], route, received)]
            return self._batch(documents, route, received)
        except Skipped:
            if _PRESENCE.fullmatch(payload):
                raise Skipped(Reason.STATUS, "an availability or empty message") from None
            raise

    def _batch(self, documents: list[Document], route: Route, received: float | None) -> list[Reading]:
        """Keep the good readings of a message. If there is none, raise its worst reason."""
        if len(documents) > MAX_READINGS:
            raise Skipped(Reason.TOO_LARGE, f"more than {MAX_READINGS} readings in one message")
        readings = []
        reason, detail = Reason.NO_VALUE, "an empty batch"
        for document in documents:
            try:
                readings.append(self._reading(document, route, received))
            except Skipped as skipped:
                if not reason.is_error:
                    reason, detail = skipped.reason, str(skipped)
        if not readings:
            raise Skipped(reason, detail)
        return readings

    def _reading(self, document: Document, route: Route, received: float | None) -> Reading:
        family = self._family
        if route.key is None and family.body is None and not self._paths:
            body, shape = document, tuple(document)
        else:
            body = self._body(document, route)
            shape = self._shape(document, body)
        main, others, device_paths, time_paths = self._layouts[shape]

        values = _values(body, main)
        if not values:
            raise _no_value(body, main)
        if others:
            values |= _values(body, others)

        device: Any = route.device
        if self._given_device:
            device = self._joined_name(document)
        elif device_paths and not route.device_is_certain:
            device = _first(document, device_paths, device)
        if type(device) is not str:
            device = _as_name(device)

        time, flags = None, 0
        if time_paths and (stamp := _first(document, time_paths, None)) is not None:
            try:
                time = self._clock.read(stamp, received)
            except ValueError:
                flags = _CLOCK
        if self._channels_disagree and self._channels_disagree(document):
            flags |= Quality.CHANNELS_DISAGREE.value
        return Reading(self._names[device], time, values, flags)

    def _body(self, document: Document, route: Route) -> Document:
        """Gather a document's values in one flat object."""
        found = self._family.body(document) if self._family.body else document
        body = found if type(found) is dict else {}
        if route.key is not None and "value" in body:
            body = {route.key: body["value"]}
        for path in self._paths:
            if path.text in body:
                continue
            if (value := path.find(body)) is not None or (value := path.find(document)) is not None:
                body = {**body, path.text: value}
        return body

    def _shape(self, document: Document, body: Document) -> tuple[Any, ...]:
        if body is document and not self._family.unit_keys:
            return tuple(body)
        units = [str(document.get(key, "")) for key in self._family.unit_keys.values()]
        return (*body, None, *document, *units)

    def _layout(self, shape: tuple[Any, ...]) -> _Layout:
        """Plan for a shape: the body's keys and, if they differ, None, the document's keys and the stated units."""
        keys = outer = shape
        units = {}
        if None in shape:
            keys, outer = shape[: shape.index(None)], shape[shape.index(None) + 1 :]
            units = dict(zip(reversed(list(self._family.unit_keys)), reversed(outer), strict=False))
        if len(keys) > MAX_KEYS:
            raise Skipped(Reason.TOO_LARGE, f"more than {MAX_KEYS} keys in one reading")
        device, time = (_present(paths, outer) for paths in (self._usual_device, self._time))
        labels = {path.text for path in (*device, *self._given_device, *time)} - set(self._fields.named)
        main, others = self._fields.picks((key for key in keys if key not in labels), units)
        return _Layout(main, others, device, time if self._uses_time else [])

    def _joined_name(self, document: Document) -> str:
        parts = []
        for path in self._given_device:
            if (part := path.find(document)) is None:
                raise Skipped(Reason.BAD_DEVICE, f"no device name at {path.text}")
            parts.append(_as_name(part))
        return "-".join(parts)


def _present(paths: list[Path], keys: tuple[str, ...]) -> list[Path]:
    """Keep the paths that can lead somewhere in a document with these keys."""
    starts = {*keys, *(key.partition(".")[0] for key in keys)}
    return [path for path in paths if path.steps[0] in starts]


def _first(document: Document, paths: list[Path], default: Any) -> Any:
    for path in paths:
        if (found := path.find(document)) is not None and found != "":
            return found
    return default


def _values(body: Document, picks: list[Pick]) -> dict[str, float]:
    values = {}
    for key, field, gain, offset, low, high, codes in picks:
        value = body[key]
        if type(value) is not float and type(value) is not int and (value := number(value)) is None:
            continue
        if low <= value <= high and value not in codes:
            values[field] = value * gain + offset
    return values


def _no_value(body: Document, picks: list[Pick]) -> Skipped:
    for pick in picks:
        if not says_missing(body[pick.key]):
            return Skipped(Reason.BAD_VALUE, f"{pick.field} is not a usable number")
    if picks:
        return Skipped(Reason.NO_VALUE, f"no value for {', '.join(pick.field for pick in picks[:4])}")
    seen = ", ".join(repr(key[:24]) for key in list(body)[:6])
    return Skipped(Reason.NO_VALUE, f"no known field among {seen}" if seen else "no fields")


def _as_name(value: object) -> str:
    if type(value) is not str and type(value) is not int:
        raise Skipped(Reason.BAD_DEVICE, "the device's name is neither text nor a whole number")
    return str(value)


def _checked_name(name: str) -> str:
    if not _DEVICE.fullmatch(name):
        raise Skipped(Reason.BAD_DEVICE, f"a device's name must have 1 to {MAX_DEVICE_LENGTH} printable characters")
    return name
