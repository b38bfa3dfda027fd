"""Frozen dataclasses that check their values against their annotations: config sections, manifests, the identity.

voluptuous does the checking. pydantic would need no glue, but takes 10 MB, a seventh of all that the gateway uses.
"""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from functools import cache, partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, Union, dataclass_transform, get_args, get_origin

import orjson
import voluptuous as vol

from gateway.core.errors import InvalidError

Rule = Callable[[Any], Any]
"""Returns the value to keep, or raises ValueError. In `Annotated`, it sees a value that already has its type."""


class Before(NamedTuple):
    """In `Annotated`, a rule that sees the value as it was given."""

    rule: Rule


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
class Record:
    """Each way to make one converts the values to their types, or raises `InvalidError` with every mistake."""

    refuses_unknown_keys: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        dataclass(init=False, frozen=True, kw_only=True)(cls)

    def __init__(self, **keys: Any) -> None:
        vars(self).update(vars(self.read(keys)))

    @classmethod
    def read(cls, document: object, folder: Path = Path()) -> Self:
        """Make one from parsed YAML or JSON, in which paths are relative to `folder`."""
        record: Self = _apply(_schema(cls, folder), document)
        return record

    def replace(self, **changes: Any) -> Self:
        """Return a copy with other values for some keys."""
        keys = vol.Schema({each.name: _schema(each.type, Path()) for each in _fields(self) if each.name in changes})
        record: Self = _apply(_chain(keys, self.given.__or__, self._of), changes)
        return record

    @property
    def given(self) -> dict[str, Any]:
        """The keys that were not left to their defaults, with their values."""
        return dict(vars(self)["_given"])

    def to_json(self) -> bytes:
        """Return what `read` takes, once it is parsed."""
        return orjson.dumps(self, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY)

    def check(self) -> None:
        """Raise ValueError if values that are each sound do not fit together."""

    @classmethod
    def _of(cls, given: dict[str, Any]) -> Self:
        record = object.__new__(cls)
        vars(record).update({each.name: _default(each) for each in _fields(cls)} | given, _given=given)
        record.check()
        return record


def _apply(schema: Rule, value: object) -> Any:
    try:
        return schema(value)
    except vol.MultipleInvalid as invalid:  # it names no value, since one may be a secret
        places = ((".".join(map(str, error.path)), error.msg) for error in invalid.errors)
        raise InvalidError([f"{key}: {problem}" if key else problem for key, problem in places]) from None


def _schema(kind: Any, folder: Path) -> Rule:
    """Translate an annotation."""
    origin, parts = get_origin(kind), get_args(kind)
    inner = partial(_schema, folder=folder)
    if origin is Annotated:
        befores = [note.rule for note in reversed(parts[1:]) if isinstance(note, Before)]
        return _chain(*befores, inner(parts[0]), *(note for note in parts[1:] if not isinstance(note, Before)))
    if origin in (Union, UnionType):
        either = vol.Schema(vol.Any(*(inner(part) for part in parts if part is not NoneType)))
        return lambda value: None if value is None and NoneType in parts else either(value)
    if origin is Literal:
        return _chain(partial(_choice, {str(part): part for part in parts}))
    if origin is tuple:  # by position, since voluptuous would stop at a list's first faulty section
        return _chain(_numbered, vol.Schema({int: inner(parts[0])}), dict.values, tuple)
    if origin is dict:
        return _chain(_section, vol.Schema({vol.All(inner(parts[0])): inner(parts[1])}))
    if kind is Path:
        return _chain(_path, folder.joinpath)
    return _chain(_SCALARS[kind]) if kind in _SCALARS else _record(kind, folder)


@cache
def _record(kind: type[Record], folder: Path) -> Rule:
    keys: dict[Any, Rule] = {_key(each): _schema(each.type, folder) for each in _fields(kind)}
    if kind.refuses_unknown_keys:
        keys[object] = _unknown
    build = _chain(_section, vol.Schema(keys, extra=vol.REMOVE_EXTRA), kind._of)
    return lambda value: value if isinstance(value, kind) else build(value)


def _fields(record: Any) -> tuple[Field[Any], ...]:
    return fields(record)


def _default(of: Field[Any]) -> Any:
    return of.default if of.default_factory is MISSING else of.default_factory()


def _key(of: Field[Any]) -> object:
    default = _default(of)
    if default is MISSING:
        return vol.Required(of.name, "is required; add it")
    return vol.Optional(of.name, default=default) if isinstance(default, Path) else of.name  # which needs its folder


def _chain(*rules: Rule) -> Rule:
    def apply(value: Any) -> Any:
        try:
            for rule in rules:
                value = rule(value)
        except ValueError as error:  # voluptuous would drop its text
            raise vol.Invalid(str(error)) from None
        return value

    return vol.Schema(apply)


def _unknown(_: object) -> None:
    raise vol.Invalid("unknown key; remove it or check its spelling")


def _section(value: object) -> dict[Any, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("must be a section of `key: value` settings")
    return dict(value)


def _numbered(value: object) -> dict[int, Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise ValueError("must be a list")
    return dict(enumerate(value))


def _choice(options: dict[str, Any], value: object) -> Any:
    if str(value) not in options:
        raise ValueError(f"must be one of {', '.join(f'`{option}`' for option in options)}")
    return options[str(value)]


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("must be text; put it in quotes")
    if (text := str(value)).encode(errors="ignore").decode() != text:
        raise ValueError("must be valid Unicode")
    return text


def _path(value: object) -> str | Path:
    if not isinstance(value, str | Path) or re.search("[\0\ud800-\udc7f\udd00-\udfff]", str(value)):
        raise ValueError("is not a path")  # the other surrogates stand for the bytes of a name that is not UTF-8
    return value


def _number(value: Any) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError("must be a number")
    return number


def _whole(value: object) -> int:
    if not (number := _number(value)).is_integer():
        raise ValueError("must be a whole number")
    return int(number)


_SCALARS: dict[object, Rule] = {
    Any: lambda value: value,
    str: _text,
    float: _number,
    int: _whole,
    bool: vol.All(vol.Coerce(str), vol.Boolean("must be true or false")),
}
