"""What a set of files holds, as written: each column's numbers, and what looks wrong with them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

import numpy as np

from gateway.core.arrays import Floats, Ints, starts
from gateway.core.readings import HOUR
from gateway.core.spelling import counted, duration
from gateway.core.units import quantity_of, standard_unit
from gateway.formats.numbers import possible
from trainer.data.files.columns import device_column, time_columns, untimed
from trainer.data.files.sheet import Sheet
from trainer.data.files.sources import Source
from trainer.data.ledger import Ledger
from trainer.data.readings.devices import order_finder
from trainer.data.readings.inputs import measured
from trainer.data.readings.measurements import doubtful_unit, lone_code
from trainer.data.readings.rows import Choice, RowReader
from trainer.data.readings.tracks import Track, cadence, gaps_of
from trainer.data.settings import Training
from trainer.data.text.headers import Header
from trainer.data.text.times import MICROS

GAP = 3
"""A silence of more than this many cadences is a gap."""
STUCK_SECONDS = 12 * HOUR
STUCK_READINGS = 12
FAR = 15
"""In widths of a column's middle 80%."""


@dataclass(frozen=True, eq=False)
class Profile:
    """One column."""

    header: Header
    count: int
    cadence: float | None
    spread: tuple[float, ...]
    """The lowest, median and highest value, without the codes."""
    codes: tuple[float, ...]
    """Numbers that seem to stand for no value."""
    likely_unit: str | None
    """Where the header gives none, and the values cannot be in the standard one."""
    suspects: tuple[str, ...]

    @classmethod
    def of(cls, header: Header, tracks: Sequence[Track]) -> Self:
        """Look at a column, given as one track for each device."""
        values = np.concatenate([track.values[header.text] for track in tracks])
        quantity = quantity_of(header.field or "")
        unit = None if header.unit else doubtful_unit(quantity, values)
        low, high, usual = possible(quantity, header.unit or unit or standard_unit(quantity or ""), 1, signed=True)
        codes = [code for code in sorted(usual) if (values == code).any()]
        if (code := _odd_code(values[~np.isin(values, codes)])) is not None:
            codes.append(code)
        real = values[np.isfinite(values) & ~np.isin(values, codes)]

        suspects = [f"{code:g} occurs {counted(int((values == code).sum()), 'time')}, like a code" for code in codes]
        if unit:
            suspects.append(f"the values look like {unit}")
        if impossible := np.count_nonzero((real < low) | (real > high)):
            suspects.append(f"{counted(int(impossible), 'value')} cannot be {quantity}")
        suspects += [*_far(real), *_stuck(tracks, header.text, codes)]
        spread = tuple(np.quantile(real, [0, 0.5, 1])) if len(real) else ()
        every = cadence(gaps_of(track.times for track in tracks))
        return cls(header, len(real), every, spread, tuple(codes), unit, tuple(suspects))


@dataclass(frozen=True, eq=False)
class Survey:
    """The files as a whole."""

    sheets: list[Sheet]
    columns: list[Profile]
    times: dict[str, Ints]
    """When each device, or else each file, has a reading."""
    ledger: Ledger


def survey(sources: Sequence[Source], training: Training) -> Survey:
    """Read every column of measurements."""
    first, sources = sources[0], [source for source in sources if time_columns(source.sheet, training)]
    if not sources:
        raise untimed(first.sheet, training)
    ledger, order = Ledger(), order_finder([source.sheet for source in sources], training)
    parts: defaultdict[Header, defaultdict[str, list[Track]]] = defaultdict(lambda: defaultdict(list))
    times: defaultdict[str, list[Ints]] = defaultdict(list)
    for sheet, _, named in sources:
        wanted = measured(sheet, training, training.device)
        numbers = {index: sheet.headers[index].text for index in sheet.measures if sheet.headers[index] in wanted}
        device = device_column(sheet, training.device, training.cure("device"))
        choice = Choice(time_columns(sheet, training), device, numbers)
        rows = RowReader(sheet, choice, training, training.missing, order).read(ledger)
        only_references = all(header.is_reference for header in wanted)
        for name, own in zip(rows.devices or [named or sheet.name], rows.members(), strict=False):
            filled = np.zeros(len(own), np.bool_)
            for index, text in numbers.items():
                track = Track(rows.times[own], {text: rows.values[index][own]})
                parts[sheet.headers[index]][name].append(track.only(text))
                filled |= track.has(text) & (only_references or not sheet.headers[index].is_reference)
            times[name].append(rows.times[own][filled])

    columns = [
        Profile.of(header, [Track.joined(some, [header.text]) for some in devices.values()])
        for header, devices in parts.items()
    ]
    lag = max(source.sheet.publisher.lag for source in sources) * MICROS
    ordered = {name: np.sort(np.concatenate(some)) for name, some in sorted(times.items())}
    moments = {name: own[np.diff(own, prepend=-np.inf) > lag] for name, own in ordered.items()}
    return Survey([source.sheet for source in sources], columns, moments, ledger)


def coverage(times: Ints) -> str:
    """Describe the span, cadence and gaps of some times in order."""
    every = cadence(gaps_of([times]))
    if every is None:
        return counted(len(times), "time")
    silences = np.diff(times) / MICROS
    text = f"{_moment(times[0])} to {_moment(times[-1])} UTC, every {duration(every)}"
    text += f", {min(1, len(times) / (silences.sum() / every + 1)):.0%} complete"
    if gaps := np.count_nonzero(silences > GAP * every):
        longest = f"{silences.max() / HOUR:,.1f} h from {_moment(times[silences.argmax()])}"
        text += f", {counted(int(gaps), 'gap')} (longest: {longest})"
    return text


def _moment(micros: int) -> str:
    return f"{datetime.fromtimestamp(micros / MICROS, UTC):%Y-%m-%d %H:%M}"


def _odd_code(values: Floats) -> float | None:
    """Find a lone code, or -1 recurring in a column that is otherwise seldom negative."""
    if np.count_nonzero(values == -1) > max(2, np.count_nonzero(values < 0) / 2) and (values % 1).any():
        return -1
    return lone_code(values)


def _far(values: Floats) -> Iterator[str]:
    low, high = np.quantile(values, [0.1, 0.9]) if len(values) else (0, 0)
    far = values[np.maximum(low - values, values - high) > FAR * (high - low)]
    if high > low and len(far):
        yield f"{counted(len(far), 'value')} far from the rest, between {far.min():g} and {far.max():g}"


def _stuck(tracks: Sequence[Track], name: str, codes: Sequence[float]) -> Iterator[str]:
    runs: list[tuple[float, float, int]] = []
    for track in filter(len, tracks):
        begins = np.flatnonzero(starts(track.values[name].view(np.int64)))
        ends = np.append(begins[1:], len(track)) - 1
        seconds = (track.times[ends] - track.times[begins]) / MICROS
        long = (seconds >= STUCK_SECONDS) & (ends - begins >= STUCK_READINGS)
        long &= ~np.isin(track.values[name][begins], codes)
        runs += zip(seconds[long], track.values[name][begins[long]], track.times[begins[long]], strict=True)
    if runs:
        longest, value, start = max(runs)
        yield f"stays at {value:g} for {longest / HOUR:,.0f} h from {_moment(start)}"
