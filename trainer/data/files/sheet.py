"""One table of a file, whatever the file's format, and how to find its header among title rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, zip_longest
from typing import NamedTuple

import pyarrow as pa

from gateway.core.arrays import Bools
from trainer.data.files.publishers import UNKNOWN, Publisher
from trainer.data.ledger import listed
from trainer.data.text.cells import TIMES, Cells, Kind, kind_of, label
from trainer.data.text.headers import Header, names_time, unit_in

HEAD_ROWS = 400
"""The rows in which the header is sought, and from which each column's kind is judged."""
MAX_COLUMNS = 20_000
OVERLONG = "with more cells than the header"

Row = Sequence[str]


class Chunk(NamedTuple):
    """Consecutive rows of some columns."""

    first: int
    """The number of the first row, as an editor or a spreadsheet shows it."""
    cells: dict[int, Cells]
    unusable: tuple[tuple[str, Bools], ...] = ()
    """Rows whose cells cannot be trusted, under each reason."""


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table whose first rows have been looked at. The rest is read on demand."""

    name: str
    """For messages."""
    headers: tuple[Header, ...]
    sample: tuple[tuple[str, ...], ...]
    """The first cells of each column."""
    chunks: Callable[[Sequence[int]], Iterator[Chunk]]
    """Reads the given columns."""
    title: str = ""
    semicolons: bool = False
    parameters: int = 0
    """How many of the last columns are the parameters of a long file."""
    publisher: Publisher = UNKNOWN

    @property
    def measures(self) -> range:
        """The columns that can hold measurements."""
        return range(len(self.headers) - self.parameters if self.parameters else 0, len(self.headers))

    @cached_property
    def kinds(self) -> tuple[Kind, ...]:
        """What each column holds. A few words among numbers or times do not make a column text."""
        return tuple(map(_kind_of_column, self.sample))

    @property
    def listing(self) -> str:
        """The headers, as the last line of a message."""
        texts = [header.text for header in self.headers if header.text]
        return f"\nIts columns are {listed(texts, 40)}. `trainer inspect` shows what they hold, and proposes a config."


def _kind_of_column(cells: Sequence[str]) -> Kind:
    counts = Counter(map(kind_of, set(cells)))
    del counts[Kind.EMPTY]
    words = counts.pop(Kind.TEXT, 0)
    if not counts or words > 4 * counts.total():
        return Kind.TEXT if words else Kind.EMPTY
    kind = counts.most_common(1)[0][0]
    return Kind.STAMP if kind is Kind.DATE and counts[Kind.STAMP] else kind  # midnight is often left unwritten


class Head(NamedTuple):
    """What stands above the data."""

    headers: tuple[Header, ...]
    title: str
    rows: int


def find_head(rows: Sequence[Row]) -> Head | None:
    """Find the fullest row of names that data follows, with any rows of groups above it and of units below it."""
    best, block = (0, [0], 0), []
    for number, row in enumerate(rows):
        kinds = Counter(map(kind_of, row))
        dated = any(kinds[kind] for kind in TIMES)
        if not dated and (not kinds[Kind.NUMBER] or any(map(names_time, row))):
            if _filled(row) > 1:
                block.append(number)
        elif block:
            best, block = max(best, _scored(rows, block, number), key=lambda found: found[0]), []
    if block and not best[0]:
        best = _scored(rows, block, block[-1] + 1)
    score, block, start = best
    if not score:
        return None

    at = max(block, key=lambda number: (_weight(rows[number]), number))
    if at + 1 in block and any(_is_name(below) and not cell for cell, below in zip(*rows[at : at + 2], strict=False)):
        at += 1  # its blanks are merged cells, so it holds the groups
    names = [label(cell) for cell in rows[at]]
    if at - 1 in block:
        names = _grouped(names, [label(cell) for cell in rows[at - 1]])
    units = rows[at + 1] if at + 1 < start else ()
    headers = tuple(Header.of(name, unit_in(unit)) for name, unit in zip_longest(names, units, fillvalue=""))
    return Head(headers, "\n".join(" ".join(row) for row in rows[:at]), min(start, block[-1] + 1))


def _scored(rows: Sequence[Row], block: list[int], start: int) -> tuple[int, list[int], int]:
    return max(_weight(rows[number]) for number in block), block, start


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_name(cell: str) -> bool:
    return kind_of(cell) is not Kind.EMPTY and not unit_in(cell)


def _weight(row: Row) -> int:
    """Rate a row as a header: by its cells that are neither units nor dashes, twice over if one names the time."""
    names = sum(map(_is_name, row))
    return names * (2 if any(map(names_time, row)) else 1)


def _grouped(names: list[str], groups: list[str]) -> list[str]:
    """Tell repeated names apart by the group above them, which a merged cell gives only for its first column."""
    groups = [*groups, *[""] * (len(names) - len(groups))]
    counts = Counter(names)
    spread: Iterator[str] = accumulate(groups, lambda old, new: new or old)
    return [
        f"{group} {name}" if name and counts[name] > 1 else name or above
        for name, above, group in zip(names, groups, spread, strict=False)
    ]


def sample_of(rows: Sequence[Row], width: int) -> tuple[tuple[str, ...], ...]:
    """Turn rows of any length into columns."""
    return tuple(tuple(row[index] if index < len(row) else "" for row in rows) for index in range(width))


def columns_of(rows: Sequence[Row], indices: Sequence[int]) -> dict[int, Cells]:
    """Pick columns from rows of any length."""
    return {
        index: pa.array([row[index] or None if index < len(row) else None for row in rows], pa.string())
        for index in indices
    }
