"""Read numbers as any country writes them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gateway.core.arrays import Bools, Floats
from gateway.core.errors import UserError
from trainer.data.files.sheet import Sheet
from trainer.data.settings import Files
from trainer.data.text.cells import Cells, cast, distinct, fits, is_blank, label
from trainer.data.text.headers import folded

_EITHER = r"^\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*$"
"""A mark before three digits may end the thousands or begin the fraction."""
_ACCOUNTING = re.compile(r"^\((.+)\)$|^(.+)-$")
"""A spreadsheet can show -1 as `(1)` or `1-`."""
_SPELLINGS = {
    decimal: re.compile(
        rf"[-+]?(?:[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+(?:[{decimal}]\d*)?|\d*(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?)"
    )
    for decimal, group in (".,", ",.")
}


class Numbers(NamedTuple):
    """A column's values, with NaN for every cell that has none."""

    values: Floats
    unreadable: Bools | None = None
    """Cells that hold something other than a number or a word for none."""


class NumberReader:
    """Reads one sheet's numbers. Its decimal mark is the one that the numbers with only one reading use."""

    def __init__(self, sheet: Sheet, files: Files, missing: Iterable[str]) -> None:
        self._sheet, self._files = sheet, files
        self._mark: str | None = files.decimal
        self._words = set(map(folded, missing))

    def learn(self, columns: Iterable[Cells]) -> None:
        """Look for the decimal mark in some columns, if it is still unknown."""
        if self._mark:
            return
        votes: Counter[str] = Counter()
        beside_hundreds = []
        for texts in (pc.unique(cells) for cells in columns if pa.types.is_string(cells.type)):
            either = fits(texts, _EITHER)
            own = {
                mark: int((~either & fits(texts, rf"^\s*[-+]?[\d{other} ]*[{mark}]\d+\s*$")).sum())
                for mark, other in (".,", ",.")
            }
            votes.update(own)
            if either.any() and not any(own.values()) and fits(texts, r"^\s*[1-9]\d\d\s*$").any():
                beside_hundreds.append(texts[either.argmax()].as_py().strip())
        if votes.total():
            [(self._mark, _)] = votes.most_common(1)
        for text in beside_hundreds:  # 955 and 1,360 in one column are thousands, whatever the other columns say
            if (self._mark or ".") in text:
                raise self._doubt(text)

    def read(self, cells: Cells) -> Numbers:
        """Read a column."""
        textual = pa.types.is_string(cells.type)
        in_doubt = self._mark == "," or (self._mark is None and self._sheet.semicolons)
        if not (textual and in_doubt and fits(cells, r"\.").any()):
            pointed = pc.replace_substring(cells, ",", ".") if textual and self._mark == "," else cells
            if (values := cast(pointed, pa.float64())) is not None:
                return Numbers(values.to_numpy(zero_copy_only=False))
        texts, codes = distinct(cells)
        texts = pc.utf8_trim_whitespace(texts)
        plain = fits(texts, r"^-?\d+$" if in_doubt else r"^-?\d+(\.\d+)?$")
        values, unreadable = np.full(len(texts), np.nan), np.zeros(len(texts), np.bool_)
        values[plain] = texts.filter(plain).cast(pa.float64())
        for index, text in zip(np.flatnonzero(~plain), texts.filter(~plain).to_pylist(), strict=True):
            value = self._number(unicodedata.normalize("NFKC", label(text)).replace("\u2212", "-"))
            values[index], unreadable[index] = (np.nan, True) if value is None else (value, False)
        return Numbers(values[codes], unreadable[codes])

    def _number(self, text: str) -> float | None:
        if is_blank(text) or folded(text) in self._words:
            return np.nan
        text, readings = _ACCOUNTING.sub(r"-\1\2", text.removesuffix("%").rstrip()), {}
        for mark, spelling in _SPELLINGS.items():
            if spelling.fullmatch(text) and re.match(r"[-+]?[.,]?\d", text):
                readings[mark] = float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))
        if len(set(readings.values())) < 2:
            return next(iter(readings.values()), None)
        if self._mark is None and ("," in text or self._sheet.semicolons):
            raise self._doubt(text)
        return readings[self._mark or "."]

    def _doubt(self, text: str) -> UserError:
        return UserError(
            f"{self._sheet.name}: {text} can mean {re.sub('[.,]', '', text)} or {text.replace(',', '.')}; "
            f"set {self._files.cure('decimal')} to the file's decimal mark, `.` or `,`"
        )
