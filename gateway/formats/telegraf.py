"""A Telegraf metric, in JSON or line protocol: `name`, `tags`, `fields` and `timestamp`."""

from gateway.formats.documents import Document
from gateway.formats.names import DEVICE_KEYS
from gateway.formats.skipped import Reason, Skipped

_ABOUT_THE_HOST = ("cpu", "disk", "diskio", "kernel", "mem", "net", "netstat", "processes", "swap", "system", "temp")


def fields(document: Document) -> object:
    """Return a metric's fields, or the document itself if it is no metric."""
    if type(found := document.get("fields")) is not dict:
        return document
    if document.get("name") in _ABOUT_THE_HOST:
        raise Skipped(Reason.STRANGER, "a metric about Telegraf's own computer")
    return found


def name(document: Document) -> str | None:
    """Name a series by a tag such as `node`, or else by all its tags, so that two never merge.

    The host counts only if it is the one tag.
    """
    tags = document.get("tags")
    if type(tags) is not dict:
        return None
    for key in DEVICE_KEYS:
        if key in tags:
            return str(tags[key])
    return "-".join(str(tags[key]) for key in sorted(tags.keys() - {"host"} or tags)) or None
