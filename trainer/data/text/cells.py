"""Columns of cells as Arrow arrays: their text, their kind, and the labels in them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gateway.core.arrays import Bools, Ints
from gateway.formats.numbers import number, says_missing
from trainer.data.text.headers import folded

Cells: TypeAlias = Any
"""A `pyarrow.Array`. Text files and workbooks give strings, Parquet its own types. Null is an empty cell."""

_DIGITS = r"(?=[.,]?\d)[\d.,' \u00a0\u202f]+"
_NUMBER = re.compile(rf"[-+\u2212]?{_DIGITS}(?:e[-+]?\d+)?|\({_DIGITS}\)|{_DIGITS}-", re.IGNORECASE)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(?:[a-z]+\W+)?(?:\d{{1,4}}([-/.])\d\d?\1(?:\d{{4}}|\d\d?)(?!\d)|\d+[-/. ]+{_MONTH}[-/., ]+\d+"
    rf"|{_MONTH}[-/ ]\d+[-/, ]+\d+|\d{{8}}(?=[t_ ]\d))",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"\d\d?(?::\d\d.*|\.\d\d\.\d\d| ?[ap]m)", re.IGNORECASE)
_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_SPREADSHEET_GUARD = re.compile(r"^'(?=[=+@-])")


class Kind(Enum):
    """What a cell, or most of a column, holds."""

    EMPTY = auto()
    NUMBER = auto()
    STAMP = auto()
    DATE = auto()
    CLOCK = auto()
    TEXT = auto()


TIMES = (Kind.STAMP, Kind.DATE, Kind.CLOCK)


def kind_of(cell: str) -> Kind:
    """Tell what one cell holds."""
    cell = cell.strip()
    if _CLOCK.fullmatch(cell):
        return Kind.CLOCK
    if date := _DATE.match(cell):
        return Kind.DATE if date.end() == len(cell) else Kind.STAMP
    if _NUMBER.fullmatch(cell):
        return Kind.NUMBER
    return Kind.EMPTY if is_blank(cell) else Kind.TEXT


def is_blank(cell: str) -> bool:
    """Tell whether a cell is a usual way to write that there is no value, and is no number."""
    if (value := number(cell)) is not None:
        return math.isnan(value)
    return says_missing(cell) or cell.strip().lower() == "#n/a"


def text_of(cells: Cells) -> Cells:
    """Return any column as text."""
    return cells if pa.types.is_string(cells.type) else cells.cast(pa.string())


def distinct(cells: Cells) -> tuple[Cells, Ints]:
    """Return a column's different texts, and which of them each cell holds. An empty cell holds the empty text."""
    encoded = text_of(cells).fill_null("").dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy().astype(np.int64)


def label(cell: str) -> str:
    """Clean a name of the padding, quotes and control codes that exports leave around it."""
    text = " ".join(_UNPRINTABLE.sub("", unicodedata.normalize("NFC", cell)).split())
    return _SPREADSHEET_GUARD.sub("", text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text)


def labels(cells: Cells) -> tuple[list[str], Ints]:
    """Return a column's cleaned labels, and which of them each cell holds."""
    texts, codes = distinct(cells)
    return [label(text) for text in texts.to_pylist()], codes


def holds(cells: Cells, values: Iterable[str]) -> Bools:
    """Mark the cells that hold one of the values, in any letter case. `1` and `1.0` are the same."""
    wanted = set(map(_comparable, values))
    names, codes = labels(cells)
    return np.array([_comparable(name) in wanted for name in names], np.bool_)[codes]


def _comparable(text: str) -> str | float:
    return float(text.replace(",", ".")) if re.fullmatch(r"-?\d{1,15}([.,]\d+)?(e0)?", text) else folded(text)


def cast(cells: Cells, kind: pa.DataType) -> Cells | None:
    """Convert a column strictly and quickly, or return None if a cell does not fit."""
    try:
        return cells.cast(kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def fits(texts: Cells, pattern: str) -> Bools:
    """Mark the texts in which a regular expression is found."""
    found: Bools = pc.match_substring_regex(texts, pattern).fill_null(False).to_numpy(zero_copy_only=False)
    return found
