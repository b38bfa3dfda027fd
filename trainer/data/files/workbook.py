"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from gateway.core.errors import UserError
from trainer.data.files.sheet import HEAD_ROWS, Chunk, Row, Sheet, columns_of, find_head, sample_of
from trainer.data.text.headers import folded

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_BYTES = 500 << 20
CHUNK_ROWS = 50_000


def open_workbook(path: Path, only: str | None) -> list[Sheet]:
    """Return the sheet of the given name, or else every sheet that holds a table."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than {MAX_BYTES >> 20} MB; save its data as CSV or Parquet")
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            names = [name for name in book.sheet_names if only is None or folded(name) == folded(only)]
            if not names:
                raise UserError(f"{path} has no sheet {only}; set `sheet` to one of {', '.join(book.sheet_names)}")
            pages = [book.get_sheet_by_name(name, load_merged_cells=False) for name in names]
            several = len(book.sheet_names) > 1
    except CalamineError:
        raise UserError(f"{path} is damaged, locked with a password or no workbook; save it again as .xlsx") from None

    sheets = []
    for page in pages:
        rows = list(islice(_rows(page), HEAD_ROWS))
        if head := find_head(rows):
            name = f"{path.name} [{page.name}]" if several else path.name
            sample = sample_of(rows[head.rows :], len(head.headers))
            sheets.append(Sheet(name, head.headers, sample, partial(_chunks, page, head.rows), head.title))
    if not sheets:
        raise UserError(f"{path} has no row of column names in the first {HEAD_ROWS} rows of a sheet; add one")
    return sheets


def _chunks(page: CalamineSheet, skipped: int, indices: Sequence[int]) -> Iterator[Chunk]:
    rows, first = islice(_rows(page), skipped, None), skipped + 1
    while some := list(islice(rows, CHUNK_ROWS)):
        yield Chunk(first, columns_of(some, indices))
        first += len(some)


def _rows(page: CalamineSheet) -> Iterator[Row]:
    return ([_text(cell) for cell in row] for row in (page.iter_rows() if page.height else ()))


def _text(cell: object) -> str:
    """Spell a cell so that it has one reading: with an exponent, the number 1.234 cannot pass for a thousand."""
    if isinstance(cell, float):
        text = str(int(cell)) if cell.is_integer() else repr(cell)
        return f"{text}e0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
