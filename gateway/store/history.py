"""Readings and their calibrated values in SQLite, as compressed blocks that are only ever appended.

A row per reading would write three times as much to the SD card, and an index several times more again.
"""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import nan
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

from gateway.core.entries import Entry, Handling, Results, has
from gateway.core.errors import UserError, refuse_newer
from gateway.core.units import Measure, conversion

HISTORY_FILE = "history.sqlite"
FORMAT_VERSION = 1

_GIVEN = ("device", "time", "heard", "flags", "values")
_PUBLISHED = ("quality", "value", "lower", "upper")
_SCHEMA = f"""
    PRAGMA page_size = 1024;
    PRAGMA auto_vacuum = INCREMENTAL;
    PRAGMA journal_mode = WAL;
    BEGIN;
    CREATE TABLE blocks (
        id INTEGER PRIMARY KEY, sensor TEXT NOT NULL, written REAL NOT NULL, rows INTEGER NOT NULL, data BLOB NOT NULL
    );
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


class Block(NamedTuple):
    """One sensor type's entries between two commits.

    `data` is zlib-compressed JSON: `parts`, each a set of columns, and the `unit` of published values and references,
    which a later model may change.
    """

    sensor: str
    written: float
    rows: int
    data: bytes


class Part(NamedTuple):
    """Stored entries, and what was published for each: None where nothing was."""

    entries: list[Entry]
    quality: list[int]
    value: list[float | None]
    lower: list[float | None]
    upper: list[float | None]


class BlockBuilder:
    """Compresses results as they come, so that a commit has little to hold and little to do."""

    def __init__(self, unit: str | None) -> None:
        self.rows = 0
        self._compressor = zlib.compressobj(1)
        self._data = bytearray(self._compressor.compress(b'{"unit":%b,"parts":[' % orjson.dumps(unit)))

    def add(self, results: Results) -> None:
        """Keep all entries but duplicates."""
        rows = np.flatnonzero(~has(results.flags, Handling.DUPLICATE))
        if len(rows):
            given = zip(*(results.entries[row] for row in rows.tolist()), strict=True)
            published = (column[rows] for column in (results.flags, results.value, results.lower, results.upper))
            columns = dict(zip((*_GIVEN, *_PUBLISHED), (*given, *published), strict=True))
            text = orjson.dumps(columns, option=orjson.OPT_SERIALIZE_NUMPY)
            self._data += self._compressor.compress(b"," + text if self.rows else text)
            self.rows += len(rows)

    def finish(self, sensor: str, now: float) -> Block:
        """Return the block."""
        ending = self._compressor.compress(b"]}") + self._compressor.flush()
        return Block(sensor, now, self.rows, bytes(self._data + ending))


def _unpack(data: bytes) -> tuple[Part, str | None]:
    whole, block = Part([], [], [], [], []), orjson.loads(zlib.decompress(data))
    for part in block["parts"]:
        whole.entries.extend(map(Entry, *(part[name] for name in _GIVEN)))
        for name in _PUBLISHED:
            getattr(whole, name).extend(part[name])
    return whole, block["unit"]


def _convert(part: Part, unit: str, measure: Measure) -> None:
    """Bring values and references from the unit that they were stored in to today's. They vanish if that cannot be."""
    try:
        gain, offset = conversion(unit, measure.unit or unit, measure.quantity)
    except UserError:
        gain = offset = nan
    for column in (part.value, part.lower, part.upper):
        column[:] = [None if number is None else number * gain + offset for number in column]
    for entry in part.entries:
        if entry.flags & Handling.REFERENCE.value:
            entry.values["reference"] = entry.values["reference"] * gain + offset


class History:
    """The database. Methods raise `sqlite3.Error` when the disk or the file fails."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.unreadable = 0
        """How many blocks failed their checksum and were passed over."""
        self._db = sqlite3.connect(f"{path.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}", 1, uri=True)
        try:
            version = self._number("PRAGMA user_version")
            refuse_newer(path, version, FORMAT_VERSION)
            if not version:
                self._db.executescript(_SCHEMA)
            self._db.executescript(
                "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 8388608; PRAGMA cache_size = 64"
            )
            self.last_id = self._number("SELECT coalesce(max(id), 0) FROM blocks")
        except BaseException:
            self._db.close()
            raise

    def append(self, blocks: Sequence[Block], after: int = 0) -> None:
        """Write blocks durably, with ids above all others and above `after`."""
        rows = [(number, *block) for number, block in enumerate(blocks, max(self.last_id, after) + 1)]
        with self._db:
            self._db.executemany("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", rows)
        self.last_id = rows[-1][0]

    def read(self, sensor: str, measure: Measure, after: int = 0, through: int | None = None) -> Iterator[Part]:
        """Yield a sensor type's blocks in order. Short queries, so that a slow reader never holds up the writer."""
        query = "SELECT id, data FROM blocks WHERE id > ? AND id <= ? AND sensor = ? ORDER BY id LIMIT 64"
        through = self.last_id if through is None else through
        while page := self._db.execute(query, (after, through, sensor)).fetchall():
            for _, data in page:
                try:
                    part, unit = _unpack(data)
                except (zlib.error, TypeError):
                    self.unreadable += 1
                    continue
                if unit and unit != measure.unit:
                    _convert(part, unit, measure)
                yield part
            after = page[-1][0]

    def last_unit(self, sensor: str) -> str | None:
        """Return the unit of a sensor type's newest block."""
        row = self._db.execute(
            "SELECT data FROM blocks WHERE sensor = ? ORDER BY id DESC LIMIT 1", (sensor,)
        ).fetchone()
        with suppress(zlib.error, TypeError):
            return _unpack(row[0])[1]
        return None

    def last_before(self, time: float) -> int:
        """Return the id of the last block that was written before `time`, or 0."""
        return self._number("SELECT id FROM blocks WHERE written < ? ORDER BY id DESC LIMIT 1", time)

    def last_beyond(self, rows: int, after: int) -> int:
        """Return the id after which the latest `rows` entries lie, or `after` if there are fewer since then."""
        for block, size in self._db.execute("SELECT id, rows FROM blocks WHERE id > ? ORDER BY id DESC", (after,)):
            if (rows := rows - size) < 0:
                return int(block)
        return after

    def size(self) -> int:
        """Return the bytes in use."""
        pages = self._number("PRAGMA page_count") - self._number("PRAGMA freelist_count")
        return pages * self._number("PRAGMA page_size")

    def prune(self, before: float, most_expired: int, max_bytes: int) -> None:
        """Delete the oldest blocks: up to `most_expired` written before a time, and all that exceed the size."""
        oldest = "DELETE FROM blocks WHERE id IN (SELECT id FROM blocks ORDER BY id LIMIT ?)"
        with self._db:
            self._db.execute(f"{oldest} AND written < ?", (most_expired, before))
            while self.size() > max_bytes and self._db.execute(oldest, (1,)).rowcount:
                pass
        if self._number("PRAGMA page_count") * self._number("PRAGMA page_size") > 1.1 * max_bytes:
            self._db.executescript("PRAGMA incremental_vacuum")  # the cap was lowered

    def close(self) -> None:
        """Close the file."""
        self._db.close()

    def _number(self, query: str, *parameters: float) -> int:
        row = self._db.execute(query, parameters).fetchone()
        return int(row[0]) if row else 0
