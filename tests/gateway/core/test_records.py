from dataclasses import FrozenInstanceError, field
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import orjson
import pytest
from voluptuous import Range

from gateway.core.errors import InvalidError
from gateway.core.records import Before, Record
from gateway.core.settings import Listed, Name, Port, Section


class Span(Record):
    low: float
    high: float = 1

    def check(self):
        if self.low > self.high:
            raise ValueError("low must not exceed high")


class Station(Section):
    name: Annotated[str, Before(lambda given: given or "nameless"), str.upper] = "A"
    port: Port | None = None
    on: bool = False
    qos: Literal[0, 1] = 0
    folder: Path = Path("state")
    spans: Listed[Span] = ()
    gains: dict[Name, Annotated[float, Range(0)]] = field(default_factory=dict)


@pytest.mark.parametrize(
    ("key", "given", "kept"),
    [
        ("name", 7, "7"),
        ("name", None, "NAMELESS"),
        ("port", "01883", 1883),
        ("port", np.float32(80), 80),
        ("port", None, None),
        ("on", "Yes", True),
        ("on", 0, False),
        ("qos", "1", 1),
        ("folder", "K\udcfcche", Path("K\udcfcche")),
        ("spans", {"low": "0.5", "colour": "red"}, (Span(low=0.5),)),
    ],
)
def test_a_value_is_brought_to_its_type(key, given, kept):
    value = getattr(Station(**{key: given}), key)
    assert (value, type(value)) == (kept, type(kept))


@pytest.mark.parametrize(
    ("key", "given", "mistake"),
    [
        ("name", True, "name: must be text; put it in quotes"),
        ("name", "\ud800", "name: must be valid Unicode"),
        ("port", True, "port: must be a number"),
        ("port", 10**400, "port: must be a number"),
        ("port", 1.5, "port: must be a whole number"),
        ("port", 70_000, "port: value must be at most 65535"),
        ("on", None, "on: must be true or false"),
        ("qos", True, "qos: must be one of `0`, `1`"),
        ("folder", "\ud800", "folder: is not a path"),
        ("folder", "a\0", "folder: is not a path"),
        ("spans", {"low": "nan"}, "spans.0.low: must be a number"),
        ("spans", {"low": 2}, "spans.0: low must not exceed high"),
        ("spans", ["wide"], "spans.0: must be a section of `key: value` settings"),
        ("gains", {"a b": 1}, "gains.a b: may hold up to 64 letters, digits, `_`, `-` and `.`"),
        ("colour", "red", "colour: unknown key; remove it or check its spelling"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_a_mistake_is_named_by_its_key(key, given, mistake):
    with pytest.raises(InvalidError) as raised:
        Station(**{key: given})
    assert raised.value.mistakes == [mistake]


def test_every_mistake_is_found_at_once():
    with pytest.raises(InvalidError) as raised:
        Station(port=0, spans=[{}, {"low": "x"}], gains={"a": -1, "b": -1})
    keys = [mistake.split(":")[0] for mistake in raised.value.mistakes]
    assert keys == ["port", "spans.0.low", "spans.1.low", "gains.a", "gains.b"]


def test_paths_and_their_defaults_lie_in_the_documents_folder():
    assert Station.read({}, Path("/etc")).folder == Path("/etc/state")
    assert Station.read({"folder": "/srv"}, Path("/etc")).folder == Path("/srv")
    assert Station.read({"folder": "a"}, Path("b")).replace(on=True).folder == Path("b/a")


def test_a_record_changes_only_by_a_checked_copy():
    span = Span(low=0)
    assert (span.replace(high="2"), span.given) == (Span(low=0, high=2), {"low": 0})
    with pytest.raises(InvalidError, match="must not exceed"):
        span.replace(low=2)
    with pytest.raises(FrozenInstanceError):
        span.low = 2


def test_its_json_holds_every_field_and_nothing_else():
    assert orjson.loads(Span(low=0.25).to_json()) == {"low": 0.25, "high": 1}
