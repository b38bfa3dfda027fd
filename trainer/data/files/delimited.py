"""CSV and TSV files, plain or gzipped, read a few megabytes at a time."""

import csv
import gzip
import io
import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TextIO

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.csv

from gateway.core.errors import UserError
from trainer.data.files.sheet import (
    HEAD_ROWS,
    MAX_COLUMNS,
    OVERLONG,
    Chunk,
    Row,
    Sheet,
    columns_of,
    find_head,
    sample_of,
)

CHUNK_CHARACTERS = 4 << 20
MAX_LINE = 1 << 20

_SEPARATORS = "\t;|,"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""In order of preference. Among all encodings, a header's lone `°` or `µ` would pass for a letter of many."""


def open_delimited(path: Path, encoding: str | None) -> Sheet:
    """Find a text file's separator and header."""
    encoding = encoding or _encoding_of(path)
    with _text(path, encoding) as file:
        lines = list(islice(iter(partial(_line, file, path), ""), HEAD_ROWS))
    separator = max(_SEPARATORS, key=lambda separator: _fitness(lines, separator))
    rows, ends = _split(lines, separator)
    head = find_head(rows)
    if head is None:
        raise UserError(
            f"{path} has no row of column names in its first {HEAD_ROWS} lines; "
            "it needs one, with commas, semicolons or tabs between the names"
        )
    width = len(head.headers)
    if width > MAX_COLUMNS:
        raise UserError(f"{path} has more than {MAX_COLUMNS:,} columns; is it a table with one row per time?")
    body, skipped = rows[head.rows :], ends[head.rows - 1]
    usual_width = max(width, len(body[len(body) // 2]) if body else 0)

    def chunks(indices: Sequence[int]) -> Iterator[Chunk]:
        first = skipped + 1
        for text in _blocks(path, encoding, skipped):
            yield _quickly(text, first, separator, indices, width, usual_width) or _patiently(
                text, first, separator, indices, width, path
            )
            first += text.count("\n")

    return Sheet(path.name, head.headers, sample_of(body, width), chunks, head.title, semicolons=separator == ";")


@contextmanager
def _bytes(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    try:
        with gzip.GzipFile(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise UserError(f"{path} is damaged or cut short; copy it again") from None


@contextmanager
def _text(path: Path, encoding: str) -> Iterator[TextIO]:
    with _bytes(path) as file:
        yield io.TextIOWrapper(file, encoding, errors="replace")


def _encoding_of(path: Path) -> str:
    with _bytes(path) as file:
        start = file.read(1 << 16).rstrip(bytes(range(128, 256)))  # without a character that the cut has halved
    found = charset_normalizer.from_bytes(start, cp_isolation=_ENCODINGS, threshold=math.inf)
    if not found:
        raise UserError(f"{path} is no text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8, or set `encoding`")
    return min((name for match in found for name in match.could_be_from_charset), key=_ENCODINGS.index)


def _line(file: TextIO, path: Path) -> str:
    line = file.readline(MAX_LINE)
    if len(line) == MAX_LINE:
        raise UserError(f"{path} has a line of more than {MAX_LINE:,} characters; is it a CSV file?")
    return line.replace("\0", " ").removeprefix("\ufeff")


def _split(lines: Sequence[str], separator: str) -> tuple[list[Row], list[int]]:
    """Return the rows, and the line on which each ends. Faults are left for the full reading to report."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    ends = []
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass
    return rows, ends


def _fitness(lines: Sequence[str], separator: str) -> float:
    """Rate a separator by the columns that it gives both the header and the data. Decimal commas give only the data."""
    if not any(separator in line for line in lines):
        return 0
    rows, _ = _split(lines, separator)
    head = find_head(rows)
    if head is None:
        return 0
    widths = [len(row) for row in rows[head.rows :] if len(row) > 1]
    return min(len(head.headers), float(np.median(widths))) if widths else 1


def _blocks(path: Path, encoding: str, skipped: int) -> Iterator[str]:
    """Yield the text below the header in whole rows."""
    with _text(path, encoding) as file:
        for _ in range(skipped):
            _line(file, path)
        while text := file.read(CHUNK_CHARACTERS):
            parts = [text, _line(file, path)]
            quotes = sum(part.count('"') for part in parts)
            while quotes % 2 and len(parts) < 100 and (line := _line(file, path)):  # a line break inside a cell
                parts.append(line)
                quotes += line.count('"')
            text = "".join(parts).replace("\0", "")
            yield text if text.endswith("\n") else f"{text}\n"


def _quickly(text: str, first: int, separator: str, indices: Sequence[int], width: int, usual: int) -> Chunk | None:
    """Read a block in which every line is one row of the usual width, with nothing beyond the header's."""
    names, extra = [str(index) for index in range(usual)], range(width, usual)
    read = [names[index] for index in (*indices, *extra)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(use_threads=False, column_names=names, block_size=8 * CHUNK_CHARACTERS),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(read, pa.string()),
                include_columns=read,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != text.count("\n") or f'{separator} "' in text:
        return None
    if any(table[names[index]].null_count < len(table) for index in extra):
        return None
    return Chunk(first, {index: table[names[index]].combine_chunks() for index in indices})


def _patiently(text: str, first: int, separator: str, indices: Sequence[int], width: int, path: Path) -> Chunk:
    """Read a block with rows of any length."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    try:
        rows.extend(reader)
    except csv.Error:
        raise UserError(f"{path}, line {first + len(rows)}: a quotation mark is not closed; remove it") from None
    overlong = np.array([any(map(str.strip, row[width:])) for row in rows], np.bool_)
    return Chunk(first, columns_of(rows, indices), ((OVERLONG, overlong),))
