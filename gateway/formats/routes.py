"""Learn from a topic whether it carries readings, and of which device and field."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gateway.core.topics import Pattern
from gateway.formats.documents import bare_value
from gateway.formats.family import Family
from gateway.formats.fields import Fields
from gateway.formats.limits import MAX_FIELD_LENGTH, MAX_TOPIC_LENGTH
from gateway.formats.names import split_label
from gateway.formats.skipped import Reason

_STATUS = r"(?i:/(status|availability|online|lwt|will|debug|logs?|config|info|[gs]et|cmd|command|[$][^/]*))$"
_FILLER = ("", "state", "value", "sensor", "SENSOR", "tele", "data", "json", "up", "telemetry", "readings")
"""Levels that name neither a device nor a field."""


class Route(NamedTuple):
    """What a topic says."""

    subscribed: bool
    skip: tuple[Reason, str] | None = None
    device: str = ""
    device_is_certain: bool = False
    """Whether the config puts `{device}` here, so that the payload has no say."""
    key: str | None = None
    """The name of the message's one value, where each field has its own topic."""


class Router:
    """Reads topics by the config's patterns, then by the family's, and failing both by their last levels."""

    def __init__(self, family: Family, patterns: Sequence[str], fields: Fields) -> None:
        self._given = [Pattern(text) for text in patterns]
        self._usual = [Pattern(text) for text in family.topics]
        self._status = re.compile(f"{_STATUS}|{family.status}" if family.status else _STATUS)
        self._one_value = family.parse is bare_value
        self._fields = fields
        self.subscriptions = tuple(dict.fromkeys(pattern.filter for pattern in self._given or self._usual))

    def route(self, topic: str) -> Route:
        """Read one topic. With no pattern in the config, any topic is read as well as it can be."""
        if len(topic) > MAX_TOPIC_LENGTH:
            return Route(True, (Reason.TOO_LARGE, f"a topic of more than {MAX_TOPIC_LENGTH} characters"))
        pattern, given = _first_match(self._given, topic)
        usual_pattern, usual = _first_match(self._usual, topic)
        if self._given and not pattern:
            return Route(False, (Reason.OTHER_TOPIC, "not a topic of this source"))
        subscribed = bool(pattern or usual_pattern)
        status = self._status.search(topic)
        if status and not (pattern and status[0] in pattern.text):  # A status topic counts where it is spelled out.
            return Route(subscribed, (Reason.STATUS, "a status topic"))

        parts = usual | given
        levels = [level for level in topic.split("/") if level not in _FILLER] or [topic]
        if not self._one_value and "field" not in parts:
            return Route(subscribed, None, parts.get("device", levels[-1]), "device" in given)
        if pattern and "{device}_{field}" in pattern.text:  # Either name may hold underscores.
            parts = self._split(f"{parts['device']}_{parts['field']}") or parts
        elif "field" not in parts:
            parts = self._guess(levels, pattern) | parts
        key = self._key(parts["field"])
        return Route(subscribed, None, parts.get("device", levels[0]), "device" in given, key)

    def _guess(self, levels: list[str], pattern: Pattern | None) -> dict[str, str]:
        """Take `.../porch/pm25` or `.../porch_pm25`; a last level that names no field may be the device's."""
        *before, last = levels
        if split := self._split(last):
            return split
        fields = self._fields
        is_named = fields.is_asked_for(last) or split_label(last)
        if not is_named and pattern and fields.named and _has_one_field(pattern, self._given):
            sole = fields.named[0]
            return {"device": last, "field": fields.paths[sole].text if sole in fields.paths else sole}
        return {"device": before[-1] if before else last, "field": last}

    def _split(self, label: str) -> dict[str, str] | None:
        for found in re.finditer("_", label):
            if found.start() and self._fields.is_asked_for(label[found.end() :]):
                return {"device": label[: found.start()], "field": label[found.end() :]}
        split = split_label(label)
        return {"device": split[0], "field": split[1]} if split and split[0] else None

    def _key(self, label: str) -> str:
        if self._fields.is_asked_for(label) or len(label) > MAX_FIELD_LENGTH:
            return label
        split = split_label(label)
        return split[1] if split else label


def _first_match(patterns: list[Pattern], topic: str) -> tuple[Pattern | None, dict[str, str]]:
    for pattern in patterns:
        if (parts := pattern.match(topic)) is not None:
            return pattern, parts
    return None, {}


def _has_one_field(pattern: Pattern, patterns: list[Pattern]) -> bool:
    """Tell whether a source has room for only one topic per device, which then carries the signal."""
    return len(patterns) == 1 and not {"+", "#"} & set(pattern.text.split("/"))
