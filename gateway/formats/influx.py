"""Parse InfluxDB line protocol into the documents that Telegraf would have sent as JSON."""

import re

from gateway.formats.documents import Document, Parts
from gateway.formats.limits import MAX_READINGS
from gateway.formats.memo import Memo
from gateway.formats.skipped import Reason, Skipped

_NAME = r"(?:[^\\,= ]++|\\.)++"
_VALUE = r'"(?:[^"\\]++|\\.)*+"|[^", ]++'
_SERIES = re.compile(rf"((?:[^\\, ]++|\\.)++)((?:,{_NAME}={_NAME})*+)")
_FIELDS = rf"{_NAME}=(?:{_VALUE})(?:,{_NAME}=(?:{_VALUE}))*+"
_LINE = re.compile(rf"((?:[^\\ ]++|\\.)++) ++({_FIELDS})(?: ++(-?[0-9]++))?")
_TAG = re.compile(rf",({_NAME})=({_NAME})")
_FIELD = re.compile(rf"({_NAME})=({_VALUE})")
_ESCAPED = re.compile(r"\\([,= \\])")


def line_protocol(payload: bytes) -> Parts:
    """Read one point per line, passing over blank lines and comments."""
    if payload.count(b"\n") > MAX_READINGS:
        raise Skipped(Reason.TOO_LARGE, f"more than {MAX_READINGS} lines in one message")
    try:
        lines = payload.decode().split("\n")
    except UnicodeDecodeError:
        raise Skipped(Reason.MALFORMED, "not InfluxDB line protocol, which is UTF-8") from None
    return [
        _plain_point(line) or _point(line) or Skipped(Reason.MALFORMED, f"line {number} is not InfluxDB line protocol")
        for number, line in enumerate(lines, 1)
        if line.lstrip()[:1] not in ("", "#")
    ]


def _plain_point(line: str) -> Document | None:
    """Read the usual line, of numbers and a time, without the cost of the full grammar."""
    if '"' in line or "\\" in line:
        return None
    try:
        series, pairs, timestamp = line.split(" ")
        fields = {}
        for pair in pairs.split(","):
            key, value = pair.split("=")
            fields[key] = float(value.rstrip("iu"))
        return _with_series(series, fields, int(timestamp))
    except ValueError:
        return None


def _point(line: str) -> Document | None:
    """Read any line. Values stay text, without the quotes of a string or the suffix of an integer."""
    if not (found := _LINE.fullmatch(line.strip())):
        return None
    series, pairs, timestamp = found.groups()
    fields = {_unescaped(k): v[1:-1] if v[0] == '"' else v.rstrip("iu") for k, v in _FIELD.findall(pairs)}
    return _with_series(series, fields, timestamp)


def _with_series(text: str, fields: Document, timestamp: int | str | None) -> Document | None:
    series = _KNOWN_SERIES[text]
    return series and {"name": series[0], "tags": series[1], "fields": fields, "timestamp": timestamp}


def _series(text: str) -> tuple[str, dict[str, str]] | None:
    """Read the measurement's name and the tags, which a device repeats in every line."""
    if not (found := _SERIES.fullmatch(text)):
        return None
    return found[1], {_unescaped(key): _unescaped(value) for key, value in _TAG.findall(found[2])}


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(r"\1", text) if "\\" in text else text


_KNOWN_SERIES = Memo(_series, max_bytes=4 << 20)
