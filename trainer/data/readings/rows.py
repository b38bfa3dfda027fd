"""Read the chosen columns of one sheet, and account for every row."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gateway.core.arrays import Bools, Floats, Ints
from gateway.core.errors import UserError
from trainer.data.files.columns import Filters
from trainer.data.files.sheet import OVERLONG, Chunk, Sheet
from trainer.data.ledger import Ledger
from trainer.data.settings import DateOrder, Files
from trainer.data.text.cells import Cells, Kind, label, labels, text_of
from trainer.data.text.numbers import NumberReader
from trainer.data.text.times import MICROS, NO_TIME, joined, read_stamps
from trainer.data.text.zones import stated_zone, to_utc

MAX_DEVICES = 20_000
MAX_FAULTY = 0.05
"""A larger share of rows that cannot be read is no accident, but a file that is being misread."""
MAX_WORDS = 0.2
"""Likewise, of the filled cells in a column of numbers."""
FEW = 3
"""So many faults are allowed however short the file, for a row of totals or a footer."""

_CLOCK_SET = 315_964_800 * MICROS
"""1980. An earlier time is that of a clock that had not been set."""
_UNTIMED = "without a readable time"


@dataclass(frozen=True)
class Choice:
    """The columns to read from a sheet."""

    time: tuple[int, ...]
    device: int | None
    numbers: Mapping[int, str]
    """With the name under which each is reported."""


@dataclass(frozen=True, eq=False)
class Rows:
    """A sheet's usable rows, in the file's order."""

    times: Ints
    devices: list[str]
    """Empty without a device column."""
    codes: NDArray[np.int16]
    """Each row's place in `devices`."""
    values: dict[int, Floats]

    def members(self) -> list[Ints]:
        """Return the numbers of each device's rows."""
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(np.bincount(self.codes))[:-1])


class RowReader:
    """Reads one sheet a chunk at a time, so that only numbers are held and never the whole text."""

    def __init__(
        self, sheet: Sheet, choice: Choice, files: Files, missing: Sequence[str], order: Callable[[], DateOrder]
    ) -> None:
        self._sheet, self._choice, self._files, self._order = sheet, choice, files, order
        self._filters, self._numbers = Filters(sheet, files), NumberReader(sheet, files, missing)
        self._devices: dict[str, int] = {}
        self._parts: defaultdict[str | int, bytearray] = defaultdict(bytearray)
        """Each column so far. A bytearray grows in place, where joining arrays would hold everything twice."""
        self._count = 0
        self._faults: Counter[str | int] = Counter()
        """Rows by the reason that they were left out, and unreadable cells by their column."""
        self._examples: dict[str | int, str] = {}

    def read(self, ledger: Ledger) -> Rows:
        """Read the sheet, or stop if so much of it is unreadable that a setting must be wrong."""
        choice = self._choice
        placing = (*choice.time, *self._filters.columns, *(() if choice.device is None else (choice.device,)))
        for chunk in self._sheet.chunks(sorted({*placing, *choice.numbers})):
            self._take(chunk)
        times, local = self._whole("times", np.int64), self._whole("local", np.bool_)
        codes = self._whole("codes", np.int16)
        values = {index: self._whole(index, np.float64) for index in choice.numbers}
        self._refuse_misreading(len(times), values)

        ledger.rows[self._sheet.name] += self._count
        for fault, count in self._faults.items():
            if isinstance(fault, int):
                ledger.blank(choice.numbers[fault], count, "not being numbers", self._examples[fault])
            else:
                ledger.leave_out(count, fault, self._examples.get(fault, ""))
        if local.any():
            zone = self._zone(ledger)
            times[local] = to_utc(times[local], zone, self._series(codes, values)[local])
            reason = f"at times that {zone} skips in spring (for a clock that never changes, give an offset like UTC-5)"
            ledger.leave_out(np.count_nonzero(times == NO_TIME), reason)
        kept = times != NO_TIME
        if (early := kept & (times < _CLOCK_SET)).sum() < kept.sum() / 2:
            ledger.leave_out(np.count_nonzero(early), "dated before 1980, by a clock that had not been set")
            kept &= ~early
        if not kept.all():
            times, codes = times[kept], codes[kept]
            values = {index: values.pop(index)[kept] for index in list(values)}
        return Rows(times, list(self._devices), codes, values)

    def _take(self, chunk: Chunk) -> None:
        written = joined([chunk.cells[index] for index in self._choice.time])
        stamps = read_stamps(written, self._files, self._order)
        self._numbers.learn(chunk.cells[index] for index in self._choice.numbers)
        numbers = {index: self._numbers.read(chunk.cells[index]) for index in self._choice.numbers}
        codes, untimed = self._device_codes(chunk), stamps.micros == NO_TIME

        kept = np.ones(len(codes), np.bool_)
        for reason, failing, shown in self._reasons(chunk, written, untimed, codes):
            self._note(reason, failing & kept, chunk, shown)
            kept &= ~failing
        self._count += len(kept)
        for index, (values, unreadable) in numbers.items():
            self._parts[index].extend(values[kept].data)
            if unreadable is not None:
                self._note(index, unreadable & kept, chunk, chunk.cells[index])
        for name, column in {"times": stamps.micros, "local": stamps.local, "codes": codes}.items():
            self._parts[name].extend(column[kept].data)

    def _reasons(
        self, chunk: Chunk, written: Cells, untimed: Bools, codes: NDArray[np.int16]
    ) -> Iterator[tuple[str, Bools, Cells | None]]:
        """Yield each reason to leave rows out, the rows that it applies to, and the cells to quote."""
        if untimed.any():
            empty = untimed.copy()
            for cells in chunk.cells.values():
                names, which = labels(cells.filter(empty))
                empty[empty] = np.array([not name for name in names], np.bool_)[which]
            yield "with nothing filled in", empty, None
        yield from ((reason, failing, written) for reason, failing in chunk.unusable)
        yield from ((reason, failing, None) for reason, failing in self._filters.failing(chunk))
        yield _UNTIMED, untimed, written
        yield "naming no device", codes < 0, written

    def _note(self, fault: str | int, rows: Bools, chunk: Chunk, shown: Cells | None) -> None:
        if rows.any():
            self._faults[fault] += int(rows.sum())
            if shown is not None and fault not in self._examples:
                at = int(rows.argmax())
                text = label(text_of(shown[at : at + 1])[0].as_py() or "")[:60]
                self._examples[fault] = f'"{text}" in row {chunk.first + at} of {self._sheet.name}'

    def _device_codes(self, chunk: Chunk) -> NDArray[np.int16]:
        if self._choice.device is None:
            return np.zeros(len(chunk.cells[self._choice.time[0]]), np.int16)
        names, which = labels(chunk.cells[self._choice.device])
        codes = [self._devices.setdefault(name, len(self._devices)) if name else -1 for name in names]
        if len(self._devices) > MAX_DEVICES:
            header = self._sheet.headers[self._choice.device].text
            raise UserError(f"{self._sheet.name}: {header} names over {MAX_DEVICES:,} devices; is it the right column?")
        return np.array(codes, np.int16)[which]

    def _whole(self, key: str | int, kind: type[np.generic]) -> NDArray[Any]:
        return np.frombuffer(self._parts.pop(key, bytearray()), kind)

    def _refuse_misreading(self, usable: int, values: Mapping[int, Floats]) -> None:
        cure = self._files.cure
        cures = {
            OVERLONG: "give every column a name, and put quotes around cells that hold the separator",
            _UNTIMED: f"check {cure('time')} and {cure('date_order')}, or give the spelling in {cure('time_format')}",
        }
        for reason, advice in cures.items():
            count = self._faults[reason]
            if count > (max(FEW, MAX_FAULTY * (usable + count)) if usable else 0):
                raise UserError(f"{count:,} rows are {reason}, such as {self._examples[reason]}; {advice}")
        for index, column in values.items():
            count, header = self._faults[index], self._sheet.headers[index]
            expected = header.field or self._sheet.kinds[index] is not Kind.EMPTY
            if expected and count > max(FEW, MAX_WORDS * (count + np.count_nonzero(~np.isnan(column)))):
                raise UserError(
                    f"{count:,} cells of {header.text} are not numbers, such as {self._examples[index]}; "
                    f"correct them, or list words that mean no value in {cure('missing')}"
                )

    def _zone(self, ledger: Ledger) -> str | None:
        """Take the zone from the time column's header or the publisher, else the settings, else the title."""
        headers = " ".join(self._sheet.headers[index].text for index in self._choice.time)
        own = stated_zone(headers) or self._sheet.publisher.zone
        if own or self._files.timezone:
            return own or self._files.timezone
        if titled := stated_zone(self._sheet.title):
            ledger.remark(f"Took times as {titled}, as the title says; {self._files.cure('timezone')} overrides that.")
        else:
            ledger.assumed_utc = True
            ledger.remark(f"Took times without an offset as UTC; {self._files.cure('timezone')} changes that.")
        return titled

    def _series(self, codes: NDArray[np.int16], values: Mapping[int, Floats]) -> Ints:
        """Tell apart the series that the sheet interleaves: its devices and, if it is long, their parameters."""
        series = codes.astype(np.int64)
        for index, column in values.items() if self._sheet.parameters else ():
            series[~np.isnan(column)] += (index + 1) * MAX_DEVICES
        return series
