"""Parse JSON payloads and bare values into documents: one object per reading."""

import re
from collections.abc import Sequence
from typing import Any

import orjson

from gateway.formats.limits import MAX_DEPTH
from gateway.formats.skipped import Reason, Skipped

Document = dict[str, Any]
Parts = Sequence[Document | Skipped]
"""What a payload holds: a document for each reading, or why that part could not be parsed."""

_STRING_OR_NAN = re.compile(rb'("(?:[^"\\]|\\.)*+"?)|-?\b(?:nan|inf|infinity)\b', re.IGNORECASE)


def json_objects(payload: bytes) -> list[Document]:
    """Read an object, a list of objects, or Telegraf's batch of `metrics`."""
    try:
        parsed = orjson.loads(payload)
    except orjson.JSONDecodeError:
        parsed = _mended(payload)
    if payload.count(b"{") + payload.count(b"[") > MAX_DEPTH:
        _check_depth(parsed)
    if type(parsed) is dict:
        if type(parsed.get("metrics")) is not list:
            return [parsed]
        parsed = parsed["metrics"]
    if type(parsed) is not list or any(type(item) is not dict for item in parsed):
        raise Skipped(Reason.MALFORMED, "not a JSON object; for bare numbers use `format: value`")
    return parsed


def json_objects_only(payload: bytes) -> list[Document]:
    """Read JSON from topics that also carry bare states, which are no error."""
    if not payload.lstrip().startswith(b"{"):
        raise Skipped(Reason.STATUS, "a single attribute")
    return json_objects(payload)


def bare_value(payload: bytes) -> list[Document]:
    """Read a payload that is one number, or one word for a missing number."""
    return [{"value": payload.decode(errors="replace").strip('"\0')}]


def _mended(payload: bytes) -> Any:
    """Forgive what firmware adds to JSON: a bare `nan` for a failed probe, and the zero byte that ends a C string."""
    try:
        return orjson.loads(_STRING_OR_NAN.sub(lambda found: found[1] or b"null", payload.rstrip(b"\0")))
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg or "recursion" in error.msg:
            raise _too_deep() from None
        raise Skipped(Reason.MALFORMED, f"not valid JSON near character {error.pos + 1}") from None


def _check_depth(parsed: Any) -> None:
    level = [parsed] if type(parsed) in (dict, list) else []
    for _ in range(MAX_DEPTH):
        children = (node.values() if type(node) is dict else node for node in level)
        level = [child for group in children for child in group if type(child) in (dict, list)]
    if level:
        raise _too_deep()


def _too_deep() -> Skipped:
    return Skipped(Reason.TOO_DEEP, f"JSON nested deeper than {MAX_DEPTH} levels")
