"""Learn from a topic whether it carries readings, and of which device and field."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from gateway.core.topics import Pattern
from gateway.formats.documents import bare_value
from gateway.formats.family import Family
from gateway.formats.fields import Fields
from gateway.formats.limits import MAX_DEVICE_LENGTH, MAX_FIELD_LENGTH, MAX_TOPIC_LENGTH
from gateway.formats.names import is_derived, meaning_of, split_label
from gateway.formats.skipped import Reason

_STATUS = r"(?i:/(status|availability|online|lwt|debug|logs?|config|info|[gs]et|cmd|command|[$][^/]*))$"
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
    """Reads a topic by the config's patterns, then by the family's, and guesses what neither names."""

    def __init__(self, family: Family, patterns: Sequence[str], fields: Fields) -> None:
        self._given = [Pattern(text) for text in patterns]
        self._usual = [Pattern(text) for text in family.topics]
        self._status = re.compile(f"{_STATUS}|{family.status}" if family.status else _STATUS)
        self._one_value = family.parse is bare_value
        self._fields = fields
        self.subscriptions = tuple(dict.fromkeys(pattern.filter for pattern in self._given or self._usual))

    def route(self, topic: str) -> Route:
        """Read one topic. With no pattern in the config, any topic is read as well as it can be."""
        pattern, given = _first_match(self._given, topic[:MAX_TOPIC_LENGTH])
        usual_pattern, usual = _first_match(self._usual, topic[:MAX_TOPIC_LENGTH])
        if self._given and not pattern:
            return Route(False, (Reason.OTHER_TOPIC, "not a topic of this source"))
        pattern = pattern or usual_pattern
        subscribed = pattern is not None
        if len(topic) > MAX_TOPIC_LENGTH:
            return Route(subscribed, (Reason.TOO_LARGE, f"a topic of more than {MAX_TOPIC_LENGTH} characters"))
        ends_open = not pattern or pattern.filter.endswith(("+", "#"))
        if ends_open and self._status.search(topic):
            return Route(subscribed, (Reason.STATUS, "a status topic"))

        parts = usual | given
        levels = [level for level in topic.split("/") if level not in _FILLER] or [topic]
        varying = _under_wildcards(pattern, topic) if pattern else []
        if pattern and "{device}_{field}" in pattern.text:  # Either name may hold underscores.
            parts = self._split(f"{parts['device']}_{parts['field']}") or parts
        elif self._one_value and "field" not in parts:
            parts = self._guess(levels, varying, parts.get("device")) | parts
        key = self._key(parts["field"]) if "field" in parts else None
        others = [level for level in varying if level != parts.get("field")]
        device = parts.get("device") or "/".join(others) or levels[0 if key else -1]
        return Route(subscribed, None, device, "device" in given, key)

    def _guess(self, levels: list[str], varying: list[str], device: str | None) -> dict[str, str]:
        """Find the field of a bare value: `.../porch/pm25`, `.../porch_pm25`, or the signal for `.../porch`."""
        *before, last = levels
        fields = self._fields
        if len(self._given) == 1 and not {"+", "#"} & set(self._given[0].text.split("/")):
            # Each device has this one topic. If that is fixed, or names no field, it can only carry the signal.
            is_named = varying and (fields.is_asked_for(last) or split_label(last) or self._split(last))
            if fields.signal_key and not is_named:
                return {"device": last, "field": fields.signal_key}
        if not self._usual and len(varying) < 2 and (split := self._split(last)):
            return split
        if last == device:
            return {"field": "value"}
        return {"field": last} if set(varying) - {last} else {"device": (before or levels)[-1], "field": last}

    def _split(self, label: str) -> dict[str, str] | None:
        """Split `back_porch_pm_2_5` into a device and a field."""
        if len(label) > MAX_DEVICE_LENGTH + MAX_FIELD_LENGTH:
            return None
        for found in re.finditer("(?<=.)_", label):
            device, field = label[: found.start()], label[found.end() :]
            if self._fields.is_asked_for(field) and not is_derived(device):
                return {"device": device, "field": field}
        split = split_label(label)
        return {"device": split[0], "field": split[1]} if split and split[0] else None

    def _key(self, label: str) -> str:
        """Drop the owner's words from a field's name, unless the config tells such names apart."""
        split = None if self._fields.is_asked_for(label) else split_label(label)
        meaning = meaning_of(split[1]) if split else None
        return split[1] if split and meaning and meaning.field not in self._fields.paths else label


def _first_match(patterns: list[Pattern], topic: str) -> tuple[Pattern | None, dict[str, str]]:
    for pattern in patterns:
        if (parts := pattern.match(topic)) is not None:
            return pattern, parts
    return None, {}


def _under_wildcards(pattern: Pattern, topic: str) -> list[str]:
    """Return the levels in which the pattern's topics differ, and which so tell its devices apart."""
    pairs = zip_longest(topic.split("/"), pattern.filter.split("/"))
    return [
        level
        for level, wanted in pairs
        if level and (wanted == "+" or (wanted in ("#", None) and level not in _FILLER))
    ]
