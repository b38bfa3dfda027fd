"""Read the YAML config file that both commands share."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from gateway.core.errors import UserError

MAX_BYTES = 2 << 20
MAX_NODES = 500_000

_PROBLEMS = {
    "found character '\\t'": "a tab",
    "found character '`'": "a backtick, as in a pasted ``` fence",
    "could not find expected ':'": "a line without `key: value`, here or just above",
    "expected ',' or": "a bracket that is not closed",
    "expected <block end>": "an indent that matches no line above",
}


class _Loader(yaml.SafeLoader):
    """Keeps keys as typed (a device `0042`, a gas `no`), and refuses a key given twice, which YAML would drop."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)

    def construct_number(self, node: yaml.ScalarNode) -> object:
        """Leave as text what would not be spelled the same again. `0123`, `1.10` and `12:30` may be names."""
        number = yaml.SafeLoader.yaml_constructors[node.tag](self, node)
        return number if str(number) == node.value else node.value


for _kind in ("int", "float"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_kind}", _Loader.construct_number)


def read_yaml(path: Path) -> dict[str, Any]:
    """Return the file's top-level mapping. Errors give a line number but never quote it: it may hold a password."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than {MAX_BYTES >> 20} MB; is it the config file?")
        document = yaml.load(path.read_bytes(), _Loader)  # noqa: S506 - a SafeLoader
    except OSError as error:
        raise UserError(f"cannot read {path} ({error.strerror}); give --config, or run `gateway init`") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        problem = _in_plain_words(error.problem or "")
        raise UserError(f"{path}{line}: not valid YAML ({problem}); indent with spaces, and quote odd text") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError):
        raise UserError(f"{path} is not valid YAML; save it as UTF-8, and check its dates, tags and nesting") from None
    if not isinstance(document, dict):
        raise UserError(f"{path} holds no `key: value` settings; `gateway init` writes a starter config")
    if _too_large(document):
        raise UserError(f"{path} expands to more than {MAX_NODES:,} values; remove the nested aliases")
    return document


def _in_plain_words(problem: str) -> str:
    """Reword the usual problems. Any other is cut where it starts to quote the file."""
    usual = (words for start, words in _PROBLEMS.items() if problem.startswith(start))
    return next(usual, problem.split("'")[0].strip(" ,"))


def _too_large(document: object) -> bool:
    nodes = [document]
    for node in nodes:
        nodes.extend(node.values() if isinstance(node, dict) else node if isinstance(node, list) else ())
        if len(nodes) > MAX_NODES:
            return True
    return False
