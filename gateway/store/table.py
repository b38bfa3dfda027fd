"""One sensor type's history as a tidy table, which `trainer export` reads as it is."""

import csv
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from math import inf
from typing import Any, TextIO

from gateway.core.entries import Handling
from gateway.core.errors import UserError
from gateway.core.quality import Quality, words
from gateway.core.spelling import iso
from gateway.csvtext import inert
from gateway.store.history import Part

MAX_COLUMNS = 500
COMPLETENESS = 0.75
"""The share of a step that reference periods must cover to give it a mean."""

_USUAL_FIRST = ("pm25", "pm25_cf1", "pm10")
_USUAL_LAST = ("temperature", "humidity", "pressure")


@dataclass(frozen=True)
class Selection:
    """What to export. Times are seconds since the epoch."""

    step: float | None = None
    start: float = -inf
    end: float = inf
    devices: Collection[str] = ()
    fields: Sequence[str] = ()
    """Exactly these columns. By default all that were recorded, with `first` in front."""
    first: Sequence[str] = ()
    calibrated: bool = False


class Table:
    """Sorts and averages in a temporary database, which spills to disk, so memory does not grow with the history."""

    def __init__(self, parts: Iterable[Part], selection: Selection) -> None:
        self.readings = self.untimed = 0
        self._selection = selection
        self._columns: dict[str, str] = {}
        """Field name -> column name. Field names come from the network, so they never appear in SQL."""
        self._db = sqlite3.connect("")
        self._db.executescript("""
            PRAGMA journal_mode = OFF;
            CREATE TABLE readings (time, device, quality, value, lower, upper, reference, period);
            CREATE TABLE refs (time, device, reference, period, PRIMARY KEY (time, device));
        """)
        for part in parts:
            for names, rows in groupby(self._rows(part), key=lambda row: row[0]):
                columns = ", ".join(["time, device, quality, value, lower, upper", *map(self._column, names)])
                marks = ", ".join("?" * (6 + len(names)))
                self._db.executemany(f"INSERT INTO readings ({columns}) VALUES ({marks})", [row for _, row in rows])
        self._db.execute("INSERT INTO readings (time, device, reference, period) SELECT * FROM refs")

    def write(self, file: TextIO, unit: str | None) -> int:
        """Write CSV, ordered by time and device, and return the number of rows. `unit` heads the reference."""
        fields, step, calibrated = self._fields(), self._selection.step, self._selection.calibrated
        means = [f"avg({self._columns[name]})" for name in fields]
        means.append(f"CASE WHEN sum(period) >= {COMPLETENESS * (step or 0)} THEN avg(reference) END")
        if calibrated:
            means += [
                "avg(value), avg(lower), avg(upper)",
                " | ".join(f"max(quality & {bit.value})" for bit in Quality),
            ]
        moment = "CAST(time / :step AS INTEGER) * :step" if step else "time"
        query = f"SELECT {moment}, device, {', '.join(means)} FROM readings GROUP BY 1, 2 ORDER BY 1, 2"

        writer, spell, count = csv.writer(file, lineterminator="\n"), lru_cache(1)(iso), 0
        header = ["time", "device", *map(inert, fields), f"reference ({unit})" if unit else "reference"]
        writer.writerow([*header, "value", "lower", "upper", "quality"] if calibrated else header)
        for time, device, *numbers in self._db.execute(query, {"step": step} if step else {}):
            quality = [" ".join(words(numbers.pop() or 0))] if calibrated else []
            cells = ["" if number is None else f"{number:.10g}" for number in numbers]
            writer.writerow([spell(time), inert(device), *cells, *quality])
            count += 1
        return count

    def close(self) -> None:
        """Delete the temporary database."""
        self._db.close()

    def _rows(self, part: Part) -> Iterator[tuple[tuple[str, ...], tuple[Any, ...]]]:
        """Yield the chosen readings with their field names. References go to their own table, where the last counts."""
        chosen = self._selection
        for (device, time, _, flags, values), *published in zip(*part, strict=True):
            if not chosen.start <= time < chosen.end or (chosen.devices and device not in chosen.devices):
                continue
            if flags & Handling.UNPLACED.value:
                self.untimed += 1
            elif flags & Handling.REFERENCE.value:
                row = time, device, values["reference"], values["period"]
                self._db.execute("INSERT OR REPLACE INTO refs VALUES (?, ?, ?, ?)", row)
            else:
                self.readings += 1
                kept = {name: values[name] for name in chosen.fields if name in values} if chosen.fields else values
                yield tuple(kept), (time, device, *published, *kept.values())

    def _column(self, field: str) -> str:
        if field not in self._columns:
            if len(self._columns) == MAX_COLUMNS:
                raise UserError(
                    f"the history holds more than {MAX_COLUMNS} different fields; choose some with --fields"
                )
            self._columns[field] = f"field{len(self._columns)}"
            self._db.execute(f"ALTER TABLE readings ADD COLUMN {self._columns[field]}")
        return self._columns[field]

    def _fields(self) -> list[str]:
        if lacking := [name for name in self._selection.fields if name not in self._columns]:
            raise UserError(f"--fields: {', '.join(lacking)} was never recorded; leave the flag out to see what was")
        recorded = sorted(self._columns, key=lambda name: name in _USUAL_LAST)
        order = self._selection.fields or [*self._selection.first, *_USUAL_FIRST, *recorded]
        return [name for name in dict.fromkeys(order) if name in self._columns]
