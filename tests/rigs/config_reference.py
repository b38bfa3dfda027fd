"""docs/configuration.md from the config's own classes. `python -m tests.rigs.config_reference` rewrites it."""

import ast
import inspect
from dataclasses import MISSING, fields
from itertools import pairwise
from pathlib import Path
from typing import get_args, get_origin

from gateway.config import Config
from gateway.core.settings import Section
from trainer.data.settings import Training

PAGE = Path(__file__).parents[2] / "docs/configuration.md"
TABLES_START = "<!-- The rest is written by `python -m tests.rigs.config_reference`. -->\n"


def page():
    return PAGE.read_text().partition(TABLES_START)[0] + TABLES_START + "".join(_tables(Config, "", {}))


def _tables(section, path, seen):
    seen[section] = path
    meanings, inner = _docstrings(section), []
    yield f"\n## {f'`{path}`' if path else 'Top level'}\n\n| Key | Default | Meaning |\n|---|---|---|\n"
    for field in fields(section):
        key = field.name
        meaning = " ".join(meanings[key].split()).replace("|", "\\|")
        for child, suffix in [(Training, "")] if key == "training" else _sections_in(field.type):
            if child not in seen:
                seen[child] = f"{path}.{key}{suffix}".lstrip(".")
                inner.append(child)
            meaning += f" See [below](#{seen[child].replace('.', '').lower()})."
        yield f"| `{key}` | {_default(field)} | {meaning} |\n"
    for child in inner:
        yield from _tables(child, seen[child], seen)


def _sections_in(annotation, suffix=""):
    if inspect.isclass(annotation) and issubclass(annotation, Section):
        yield annotation, suffix
    for part in get_args(annotation):
        yield from _sections_in(part, ".NAME" if get_origin(annotation) is dict else suffix)


def _docstrings(section):
    bodies = [ast.parse(inspect.getsource(base)).body[0].body for base in section.__mro__ if issubclass(base, Section)]
    return {
        line.target.id: following.value.value
        for body in reversed(bodies)
        for line, following in pairwise(body)
        if isinstance(line, ast.AnnAssign) and isinstance(following, ast.Expr)
    }


def _default(field):
    if field.default is MISSING and field.default_factory is MISSING:
        return "required"
    if isinstance(field.default, bool):
        return f"`{str(field.default).lower()}`"
    return f"`{field.default}`" if isinstance(field.default, int | float | str | Path) and field.default != "" else ""


if __name__ == "__main__":
    PAGE.write_text(page())
