"""MQTT topics: patterns that name their parts, filters that overlap, and names made safe as a level."""

import re
from itertools import zip_longest
from urllib.parse import quote

_NON_CHARACTERS = "\ufdd0-\ufdef" + "".join(chr(plane << 16 | end) for plane in range(17) for end in (0xFFFE, 0xFFFF))
_REFUSED = f"\x00-\x1f\x7f-\x9f\ud800-\udfff{_NON_CHARACTERS}"
"""A broker may drop the connection over any of these."""
_UNSAFE = re.compile(f"^[$]|[/+#%{_REFUSED}]")
_PLACEHOLDERS = {"{device}": "(?P<device>[^/]+?)", "{field}": "(?P<field>[^/]+?)", "{device#}": "(?P<device>.+)"}


class Pattern:
    """An MQTT filter in which `{device}` and `{field}` stand for a level, or a part of one.

    `{device#}` takes all remaining levels, for names that hold slashes. Raises ValueError for a faulty pattern.
    """

    def __init__(self, text: str) -> None:
        if not text or re.search(f"[{_REFUSED}]", text):
            raise ValueError("a topic must not be empty or hold control characters")
        if text.startswith(("$share/", "$queue/")):
            raise ValueError("a shared subscription would split a device's readings; remove the prefix")
        if text.count("{device") > 1 or text.count("{field") > 1:
            raise ValueError("a topic may hold {device} and {field} once each")
        levels = text.split("/")
        if any("#" in level for level in levels[:-1]):
            raise ValueError("# must be the last level of a topic")
        self.text = text
        self.filter = "/".join("#" if "#" in level else "+" if "{" in level else level for level in levels)
        expression = "/".join(map(_expression, levels)).replace("/.*", "(?:/.*)?")
        self._regex = re.compile(expression if text[0] == "$" else f"(?![$]){expression}", re.DOTALL)

    def match(self, topic: str) -> dict[str, str] | None:
        """Return the named parts of a topic, or None if it does not fit."""
        found = self._regex.fullmatch(topic)
        return found.groupdict() if found else None


def _expression(level: str) -> str:
    if whole := {"+": "[^/]*", "#": ".*", **_PLACEHOLDERS}.get(level):
        return whole
    parts = re.split(r"(\{device\}|\{field\})", level)
    literal = "".join(parts[::2])
    if "{" in literal or "}" in literal:
        raise ValueError(f"{level!r} has an unknown placeholder; use {{device}} or {{field}}")
    if "+" in literal or "#" in literal:
        raise ValueError(f"+ and # must fill a whole level, unlike in {level!r}")
    return "".join(_PLACEHOLDERS.get(part) or re.escape(part) for part in parts)


def overlap(filter_a: str, filter_b: str) -> bool:
    """Tell whether some topic matches both MQTT filters."""
    if filter_a.startswith("$") != filter_b.startswith("$"):
        return False
    for a, b in zip_longest(filter_a.split("/"), filter_b.split("/")):
        if "#" in (a, b):
            return True
        if a is None or b is None or (a != b and "+" not in (a, b)):
            return False
    return True


def covers(wide: str, narrow: str) -> bool:
    """Tell whether every topic that matches one MQTT filter also matches a wider one."""
    for a, b in zip_longest(wide.split("/"), narrow.split("/")):
        if a == "#":
            break
        if b in (None, "#") or a not in (b, "+"):
            return False
    return overlap(wide, narrow)


def escape(name: str) -> str:
    """Make any name one topic level, by percent-encoding what is special there. Different names stay different."""
    return _UNSAFE.sub(lambda found: quote(found[0], safe="", errors="surrogatepass"), name) or "%"
