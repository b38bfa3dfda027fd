"""Parse InfluxDB line protocol into the documents that Telegraf would have sent as JSON."""

import re
from contextlib import suppress

from gateway.formats.documents import Document
from gateway.formats.limits import MAX_READINGS
from gateway.formats.skipped import Reason, Skipped

_NAME = r"(?:[^\\,= ]++|\\.)++"
_VALUE = r'"(?:[^"\\]++|\\.)*+"|[^", ]++'
_PAIR = re.compile(rf"({_NAME})=({_VALUE})")
_TAG = re.compile(rf",({_NAME})=({_NAME})")
_FIELD = rf"{_NAME}=(?:{_VALUE})"
_LINE = re.compile(rf"((?:[^\\, ]++|\\.)++)((?:,{_NAME}={_NAME})*+) ++({_FIELD}(?:,{_FIELD})*+)(?: ++(-?[0-9]++))?")
_ESCAPED = re.compile(r"\\([,= \\])")


def line_protocol(payload: bytes) -> list[Document]:
    """Read one point per line. A faulty line does not spoil the others."""
    if payload.count(b"\n") > MAX_READINGS:
        raise Skipped(Reason.TOO_LARGE, f"more than {MAX_READINGS} lines in one message")
    points = []
    with suppress(UnicodeDecodeError):
        for line in payload.decode().split("\n"):
            if (found := _LINE.fullmatch(line.strip())) and not found[1].startswith("#"):
                points.append(_point(*found.groups()))
    if not points:
        raise Skipped(Reason.MALFORMED, "not InfluxDB line protocol")
    return points


def _point(name: str, tags: str, fields: str, timestamp: str | None) -> Document:
    """Values stay text, without the quotes of a string or the suffix of an integer."""
    return {
        "name": name,
        "tags": _unescaped(dict(_TAG.findall(tags)), tags),
        "fields": _unescaped(
            {key: value[1:-1] if value[0] == '"' else value.rstrip("iu") for key, value in _PAIR.findall(fields)},
            fields,
        ),
        "timestamp": timestamp,
    }


def _unescaped(pairs: dict[str, str], source: str) -> dict[str, str]:
    if "\\" not in source:
        return pairs
    return {_ESCAPED.sub(r"\1", key): _ESCAPED.sub(r"\1", value) for key, value in pairs.items()}
