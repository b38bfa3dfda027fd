"""Paths into a JSON document, such as `PMS5003."PM2.5"`, `data[0].pm` or `values[type=P2].value`."""

import re
from typing import Any, NamedTuple

_MAX_STEPS = 32
_STEP = re.compile(
    r"""(?:^|(?<=.)\.) (?P<key> "[^"]*" | '[^']*' | [^.\[\]"']+ )
      | \[ (?P<quoted> "[^"]*" | '[^']*' ) \]
      | \[ (?P<index> -?[0-9]{1,9} ) \]
      | \[ (?P<where> [^=\]]+ ) = (?P<equals> [^\]]+ ) \]
    """,
    re.VERBOSE,
)


class _Where(NamedTuple):
    """The first object in a list whose `key` reads `value`."""

    key: str
    value: str


_Step = str | int | _Where


class Path:
    """Raises ValueError for text that is no path."""

    def __init__(self, text: str) -> None:
        found = list(_STEP.finditer(text))
        if not 0 < len(found) <= _MAX_STEPS or "".join(step[0] for step in found) != text or not text.isprintable():
            raise ValueError(f'{text!r} is not a path; write one like a.b, a."PM2.5", a[0].b or a[name=x].b')
        self.text = text
        self.steps = tuple(map(_step, found))

    @property
    def last_key(self) -> str:
        """The name that says most about the value: `PM2.5` in `a.PM2.5`, and `P2` in `a[type=P2].value`."""
        names = [step.value if isinstance(step, _Where) else step for step in self.steps if not isinstance(step, int)]
        names = [name for name in names if name != "value"] or [self.text]
        return ".".join(names[-2:]) if names[-1][:1].isdigit() else names[-1]

    def find(self, document: Any) -> Any:
        """Return the value at this path, or None."""
        if len(self.steps) == 1 and type(document) is dict:
            return document.get(self.steps[0])
        return _follow(document, self.steps)


def _step(found: re.Match[str]) -> _Step:
    if found["index"]:
        return int(found["index"])
    if found["where"]:
        return _Where(_unquoted(found["where"].strip()), _unquoted(found["equals"].strip()))
    return _unquoted(found["key"] or found["quoted"])


def _unquoted(text: str) -> str:
    return text[1:-1] if text.startswith(('"', "'")) else text


def _follow(node: Any, steps: tuple[_Step, ...]) -> Any:
    unread = ""  # The start of a key that has dots but no quotes.
    for step in steps:
        if type(node) is dict and type(step) is str:
            key = unread + step
            node, unread = (node[key], "") if key in node else (node, f"{key}.")
        elif type(node) is list and isinstance(step, int):
            node = node[step] if -len(node) <= step < len(node) else None
        elif type(node) is list and isinstance(step, _Where):
            node = next((item for item in node if type(item) is dict and str(item.get(step.key)) == step.value), None)
        else:
            return None
    return None if unread else node
