"""Read dates and times as any country writes them, into microseconds since the epoch."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gateway.core.arrays import Bools, Floats, Ints
from gateway.core.errors import UserError
from gateway.core.readings import DAY, HOUR
from trainer.data.settings import DateOrder, Files
from trainer.data.text.cells import Cells, cast, distinct, fits, text_of

MICROS = 1_000_000
NO_TIME = np.iinfo(np.int64).min

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+)?"
    r"(?P<a>\d{1,4}|[a-z]{3})[a-z]*[-/., ]+(?P<b>\d\d?|[a-z]{3})[a-z]*[-/., ]+(?P<c>\d{4}|\d\d?)"
)
_CLOCK = (
    r"(?:[t ,_-]+(?P<hour>\d\d?)(?:[:.h -]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?)?"
    r" ?(?P<half>[ap]m)? ?(?P<zone>[a-z]{1,5})? ?(?:(?P<east>[-+]\d\d?):?(?P<extra>\d\d)?)?)?$"
)
_COMPACT = r"^(20\d\d)(0[1-9]|1[0-2])([0-3]\d)[t _]?((?:[012]\d.*)?)$"
_UNIVERSAL = ("z", "utc", "gmt")
_SERIAL_EPOCH = 25_569
"""The spreadsheet serial number of 1 January 1970."""
_POSITIONS: dict[DateOrder, tuple[int, int, int]] = {"dmy": (2, 1, 0), "mdy": (2, 0, 1), "ymd": (0, 1, 2)}
"""Where each order puts the year, the month and the day."""


class Stamps(NamedTuple):
    """A column's times. One that could not be read is `NO_TIME`."""

    micros: Ints
    local: Bools
    """Times without an offset, which still have to be put in their zone."""


def joined(columns: Sequence[Cells]) -> Cells:
    """Make one column of a date and a time, or of a year, month, day, hour, minute and second."""
    if len(columns) == 1:
        return columns[0]
    texts = [pc.utf8_trim_whitespace(text_of(cells)) for cells in columns]
    if len(texts) == 2:
        texts = [_date_alone(texts[0]), _clock_alone(texts[1])]
    clock = [pc.utf8_lpad(text, 2, "0") for text in texts[3:]]
    parts = [*texts[:3], *([pc.binary_join_element_wise(*clock, ":")] if clock else [])]
    return pc.binary_join_element_wise(*parts, " ")


def _date_alone(texts: Cells) -> Cells:
    """Undo what a spreadsheet does to a date: it adds a midnight, or shows a serial number."""
    if (serial := fits(texts, r"^\d{5}$")).any():
        days = pc.subtract(pc.if_else(serial, texts, None).cast(pa.int32()), pa.scalar(_SERIAL_EPOCH, pa.int32()))
        texts = pc.if_else(serial, text_of(days.cast(pa.date32())), texts)
    return pc.replace_substring_regex(texts, r"[ T]00:00(:00(\.0+)?)?$", "")


def _clock_alone(texts: Cells) -> Cells:
    """Undo what a spreadsheet does to a time: it adds a day in 1899 or 1900, or drops the zeros of 0015."""
    if fits(texts, r"^\d{3,4}$").any():
        return pc.utf8_lpad(texts, 6 if fits(texts, r"^\d{5,6}$").any() else 4, "0")
    return pc.replace_substring_regex(texts, r"^1(899|900|904)-\d\d-\d\d ", "")


def read_stamps(cells: Cells, files: Files, order: Callable[[], DateOrder]) -> Stamps:
    """Read a column. `order` is asked only if a date allows several."""
    if pa.types.is_timestamp(cells.type):
        return _from_timestamps(cells)
    texts, codes = distinct(cells)
    if files.time_format:
        found = _by_format(texts, files)
    else:
        found = _from_iso(texts) or _from_any(_normal(texts), files, order)
    return Stamps(found.micros[codes], found.local[codes])


def _from_timestamps(cells: Cells) -> Stamps:
    micros = cells.cast(pa.timestamp("us", cells.type.tz), safe=False).cast(pa.int64()).fill_null(NO_TIME)
    return Stamps(micros.to_numpy(), np.full(len(cells), cells.type.tz is None))


def _from_iso(texts: Cells) -> Stamps | None:
    present = pc.if_else(pc.equal(texts, ""), None, texts)
    for kind in (pa.timestamp("us", "UTC"), pa.timestamp("us")):
        # A failing cast is slow, so a few cells are tried first.
        if cast(present[:8], kind) and (times := cast(present, kind)):
            return _from_timestamps(times)
    return None


def _by_format(texts: Cells, files: Files) -> Stamps:
    spelling = files.time_format or ""
    try:
        times = pd.to_datetime(pc.utf8_trim_whitespace(texts).to_pylist(), format=spelling, errors="coerce", utc=True)
    except (ValueError, re.error):
        raise UserError(f"{files.cure('time_format')} is not a strptime format such as %d.%m.%Y %H:%M") from None
    micros = times.as_unit("us").to_numpy("datetime64[us]").view(np.int64)
    return Stamps(micros, np.full(len(texts), "%z" not in spelling.lower()))


def _normal(texts: Cells) -> Cells:
    texts = pc.utf8_lower(pc.utf8_trim(texts, ' \t"\u00a0'))
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFKC")
    if fits(texts, _COMPACT).mean() > 0.5:
        texts = pc.utf8_rtrim(pc.replace_substring_regex(texts, _COMPACT, r"\1-\2-\3 \4"), " ")
    return texts


def _from_any(texts: Cells, files: Files, order: Callable[[], DateOrder]) -> Stamps:
    parts = pc.extract_regex(texts, _DATE + _CLOCK)
    a, b, c, hour, minute, second, half, zone, east, extra = parts.flatten()
    numbers, certain = _date_parts(a, b, c)
    days = _days(numbers, "ymd")
    for name in _POSITIONS:
        days = np.where(certain == name, _days(numbers, name), days)
    if (undecided := (certain == "") & ~np.isnan(numbers).any(axis=0)).any():
        days = np.where(undecided, _days(numbers, order()), days)

    hours, minutes, seconds, offset, more = (
        np.nan_to_num(_floats(part)) for part in (hour, minute, second, east, extra)
    )
    hours = np.where(fits(half, "m") & (hours <= 12), hours % 12 + 12 * fits(half, "p"), hours)
    clock = hours * HOUR + minutes * 60 + seconds
    clock[(clock > DAY) | (minutes > 59) | (seconds >= 61)] = np.nan
    shift = offset * HOUR + np.where(fits(east, "-"), -more, more) * 60
    micros = (days * DAY - shift) * MICROS + np.round(clock * MICROS)
    local = ~(fits(east, ".") | fits(zone, f"^({'|'.join(_UNIVERSAL)})$"))
    if not files.timezone and (named := local & fits(zone, ".")).any():
        raise UserError(
            f"the time {texts[named.argmax()].as_py().upper()} names its zone by letters, which several zones share; "
            f"set {files.cure('timezone')} to a name like America/Denver"
        )

    if (rest := np.isnan(micros)).any() and (rest := rest & fits(texts, r"^\d+([.,]\d+)?(e\+?\d+)?$")).any():
        micros[rest], local[rest] = _from_numbers(_floats(texts.filter(rest)))
    known = ~np.isnan(micros)
    return Stamps(np.where(known, np.nan_to_num(micros).astype(np.int64), NO_TIME), local)


def _from_numbers(numbers: Floats) -> tuple[Floats, Bools]:
    """Read spreadsheet serial numbers, which are local, and counts of seconds or their parts since the epoch."""
    serial = (numbers > 30_000) & (numbers < 75_000)
    micros = np.where(serial, np.round((np.minimum(numbers, 1e6) - _SERIAL_EPOCH) * DAY) * MICROS, np.nan)
    for per_second in (1, 1e3, 1e6, 1e9):
        fitting = (numbers > 4e8 * per_second) & (numbers < 4.2e9 * per_second)
        micros[fitting] = np.round(numbers[fitting] * (MICROS / per_second))
    return micros, serial


def _floats(texts: Cells) -> Floats:
    """Read numbers and month names. Anything else is NaN."""
    words, codes = distinct(texts)
    numeric = fits(words, r"^[-+]?\d")
    values = pc.index_in(words, pa.array(_MONTHS)).to_numpy(zero_copy_only=False) + 1.0
    digits = pc.utf8_ltrim(pc.replace_substring(words.filter(numeric), ",", "."), "+")
    values[numeric] = digits.cast(pa.float64())
    result: Floats = values[codes]
    return result


def _date_parts(a: Cells, b: Cells, c: Cells) -> tuple[Floats, NDArray[np.str_]]:
    """Return the three numbers of each date, and its order where its spelling settles that."""
    numbers = np.array([_floats(part) for part in (a, b, c)])
    certain = np.select([numbers[0] > 31, fits(a, "[a-z]"), fits(b, "[a-z]")], ["ymd", "mdy", "dmy"], "")
    return numbers, certain


def _days(numbers: Floats, order: DateOrder) -> Floats:
    """Count days since the epoch. A date that does not exist is NaN."""
    year, month, day = np.nan_to_num(numbers[list(_POSITIONS[order])]).astype(np.int64)
    year = np.where(year < 100, year + np.where(year < 70, 2000, 1900), year)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    first, following = (some.astype("datetime64[D]").view(np.int64) for some in (months, months + 1))
    exists = (month >= 1) & (month <= 12) & (day >= 1) & (first + day <= following) & (year >= 1900) & (year < 2200)
    return np.where(exists, first + day - 1, np.nan)


def date_order(columns: Iterable[tuple[str, Cells]], files: Files) -> DateOrder:
    """Find the one order in which the dates of some named sheets exist, reading no more of them than it takes."""
    seen, example, best = np.empty((3, 0)), "", list(_POSITIONS)
    for name, cells in columns:
        texts = _normal(distinct(cells)[0])
        dates = pc.unique(pc.replace_substring_regex(texts, f"({_DATE}).*", r"\1"))
        numbers, certain = _date_parts(*pc.extract_regex(dates, _DATE).flatten())
        if not (undecided := (certain == "") & ~np.isnan(numbers).any(axis=0)).any():
            continue
        example = example or f"{name}: dates such as {dates[undecided.argmax()].as_py()}"
        seen = np.unique(np.hstack([seen, numbers[:, undecided]]), axis=1)
        best = _likeliest(seen)
        if len(best) == 1 and seen.shape[1] > 31:
            break
    if len(best) > 1 and any(not np.array_equal(_days(seen, best[0]), _days(seen, other)) for other in best):
        raise UserError(
            f"{example} do not show which number is the day and which the month; "
            f"set {files.cure('date_order')} to {' or '.join(best)}"
        )
    return best[0]


def _likeliest(dates: Floats) -> list[DateOrder]:
    """Keep the orders in which most dates exist. A short year may stand first if the days then lie no wider apart."""
    days = {order: _days(dates, order) for order in _POSITIONS}
    lost = {order: np.isnan(found).sum() for order, found in days.items()}
    best = [order for order in days if lost[order] == min(lost.values())]
    if "ymd" in best and len(best) > 1 and lost["ymd"] < dates.shape[1]:
        spans = {order: np.nanmax(days[order]) - np.nanmin(days[order]) for order in best}
        if spans["ymd"] > min(spans.values()):
            best.remove("ymd")
    return best
