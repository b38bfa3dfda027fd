"""Find the columns that place a row: its time, its device, and those that filters look at."""

import re
from collections.abc import Iterator

import numpy as np

from gateway.core.arrays import Bools
from gateway.core.errors import UserError
from gateway.formats.names import plain
from trainer.data.files.sheet import Chunk, Sheet
from trainer.data.settings import ONE_DEVICE, Files
from trainer.data.text.cells import Kind, holds
from trainer.data.text.headers import matches, unit_in

_CALENDAR = ("year", "month", "day", "hour", "minute", "second")
_EPOCH = re.compile(r"(?:unix_?|epoch_?|date_?)?(?:time(?:_?stamp)?|date|epoch|ts)(?:_(?:utc|gmt|unix|m?s))?")
_OWNER = "(?:device|sensor|unit|node|box|monitor|station|site|location)"
_SURELY_DEVICE = re.compile(rf"device|serial(?:_(?:number|no|id))?|{_OWNER}_?(?:id|name|index|number|no)")
_PERHAPS_DEVICE = re.compile(f"id|name|{_OWNER}")
_PLACE = re.compile("station|site|location")


def column(sheet: Sheet, wanted: str, setting: str) -> int:
    """Find the one column that a setting names."""
    found = matches(wanted, sheet.headers).get(None)
    if not found:
        raise UserError(f"{sheet.name} has no column {wanted}, which {setting} names.{sheet.listing}")
    return only(sheet, found, wanted, setting)


def only(sheet: Sheet, found: list[int], wanted: str, setting: str) -> int:
    """Refuse a name that fits more than one column."""
    if len(found) > 1:
        fitting = " and ".join(
            f"{header.text} ({header.unit})" if header.unit and header.text == header.name else header.text
            for header in (sheet.headers[index] for index in found[:5])
        )
        raise UserError(
            f"{sheet.name}: {wanted} fits {fitting}; name one of them in {setting}. "
            "If each is a unit of its own, `trainer inspect` proposes a config that reads them all."
        )
    return found[0]


def time_columns(sheet: Sheet, files: Files) -> tuple[int, ...]:
    """Return the columns that give a row's time when read in turn, or none.

    UTC is preferred to local time, and the start of an interval to its end.
    """
    if files.time:
        found = [matches(wanted, sheet.headers).get(None, [])[:1] for wanted in files.time]
        return tuple(index for [index] in found) if all(found) else ()

    names = [plain(header.text) for header in sheet.headers]

    def in_utc(index: int) -> bool:
        return bool(re.search("utc|gmt", names[index]))

    def rank(index: int) -> tuple[bool, ...]:
        name = names[index]
        return name != "time", not in_utc(index), not re.search("start|begin", name), not sheet.headers[index].is_time

    def of_kind(*kinds: Kind) -> list[int]:
        return sorted((index for index, kind in enumerate(sheet.kinds) if kind in kinds), key=rank)

    stamps, dates = of_kind(Kind.STAMP), of_kind(Kind.DATE)
    hours = [index for index in of_kind(Kind.NUMBER) if re.fullmatch("time|hour|hr|hora|heure", names[index])]
    clocks = of_kind(Kind.CLOCK) or hours
    if stamps:
        return (stamps[0],)
    if dates and clocks:
        return dates[0], min(clocks, key=lambda index: in_utc(index) != in_utc(dates[0]))
    if set(_CALENDAR[:3]) <= set(names):
        return tuple(names.index(part) for part in _CALENDAR if part in names)
    named = [index for index in of_kind(*Kind) if _EPOCH.fullmatch(names[index]) and index not in of_kind(Kind.CLOCK)]
    if clocks and "date" in names and names.index("date") not in clocks:
        return names.index("date"), clocks[0]
    return tuple((dates or named)[:1])


def untimed(sheet: Sheet, files: Files) -> UserError:
    """Say that a sheet has no time column."""
    wanted = f"column {' or '.join(files.time)}" if files.time else "column of dates and times"
    return UserError(f"{sheet.name} has no {wanted}; name it in {files.cure('time')}.{sheet.listing}")


def device_column(sheet: Sheet, wanted: str | None, setting: str) -> int | None:
    """Return the column that names each row's device, if there is one."""
    if wanted := wanted or sheet.publisher.device:
        return None if wanted.lower() == ONE_DEVICE else column(sheet, wanted, setting)
    found = []
    for index, header in enumerate(sheet.headers):
        name, kind, values = plain(header.text), sheet.kinds[index], set(sheet.sample[index])
        repeats = len(values) <= len(sheet.sample[index]) / 2
        if _SURELY_DEVICE.fullmatch(name) and any(map(str.strip, values)):
            found.append((name != "device", bool(_PLACE.match(name)), index))
        elif _PERHAPS_DEVICE.fullmatch(name) and kind is Kind.TEXT and repeats and not any(map(unit_in, values)):
            found.append((True, bool(_PLACE.match(name)), index))
    return min(found)[-1] if found else None


class Filters:
    """The `where` setting, laid over the publisher's own marks of validity and applied to one sheet."""

    def __init__(self, sheet: Sheet, files: Files) -> None:
        where = {**sheet.publisher.valid, **files.where}
        self._tests = {column(sheet, name, files.cure("where")): (name, values) for name, values in where.items()}
        self.columns = list(self._tests)

    def failing(self, chunk: Chunk) -> Iterator[tuple[str, Bools]]:
        """Yield each filter as a reason to leave rows out, with the rows that fail it."""
        for index, (name, values) in self._tests.items():
            yield f"where {name} is not {' or '.join(values)}", ~holds(chunk.cells[index], values)

    def passing(self, chunk: Chunk) -> Bools:
        """Mark the rows that pass every filter."""
        kept = np.ones(len(next(iter(chunk.cells.values()))), np.bool_)
        for _, failed in self.failing(chunk):
            kept &= ~failed
        return kept
