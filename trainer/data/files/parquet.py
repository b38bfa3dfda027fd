"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from gateway.core.errors import UserError
from trainer.data.files.sheet import HEAD_ROWS, Chunk, Sheet
from trainer.data.text.cells import text_of
from trainer.data.text.headers import Header

SUFFIXES = (".parquet", ".pq")
CHUNK_ROWS = 250_000


def open_parquet(path: Path) -> Sheet:
    """Read a file's column names and first rows. Columns of lists, records and bytes are passed over."""
    with _opened(path) as file:
        names = [field.name for field in file.schema_arrow if _is_flat(field.type)]
        head = next(file.iter_batches(HEAD_ROWS, columns=names), None)
        sample = tuple(tuple(text_of(head[name]).fill_null("").to_pylist()) if head else () for name in names)
    return Sheet(path.name, tuple(map(Header.of, names)), sample, partial(_chunks, path, names))


def _is_flat(kind: pa.DataType) -> bool:
    return not (pa.types.is_nested(kind) or "binary" in str(kind) or "extension" in str(kind))


def _chunks(path: Path, names: Sequence[str], indices: Sequence[int]) -> Iterator[Chunk]:
    with _opened(path) as file:
        first = 1
        for batch in file.iter_batches(CHUNK_ROWS, columns=[names[index] for index in indices], use_threads=False):
            yield Chunk(first, {index: batch[names[index]] for index in indices})
            first += len(batch)


@contextmanager
def _opened(path: Path) -> Iterator[pyarrow.parquet.ParquetFile]:
    with path.open("rb") as file:
        try:
            yield pyarrow.parquet.ParquetFile(file, pre_buffer=False)
        except (pa.ArrowException, OSError, KeyError):
            raise UserError(f"{path} is damaged or no Parquet file; write it again") from None
