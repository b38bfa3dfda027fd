"""Read a set of files into one track per device."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from gateway.core.errors import UserError
from gateway.core.spelling import counted
from trainer.data.files.columns import device_column, only, time_columns, untimed
from trainer.data.files.sheet import Sheet
from trainer.data.files.sources import Source
from trainer.data.ledger import Ledger, listed
from trainer.data.readings.measurements import Field, measurements
from trainer.data.readings.rows import Choice, RowReader
from trainer.data.readings.tracks import Track
from trainer.data.settings import DEVICE, ONE_DEVICE, SITE, DateOrder, Files, Reference
from trainer.data.text.cells import Cells
from trainer.data.text.headers import folded, matches
from trainer.data.text.times import date_order, joined

UNNAMED = "sensor"
"""The device of rows that name none."""
MAX_CLASHES = 0.2
"""Where a larger share of unnamed rows contradict another at the same time, they come from several instruments."""

Groups = dict[str | None, dict[str, int]]
"""Each field's column, for each device of a wide sheet or else under None."""


@dataclass(frozen=True)
class _Plan:
    source: Source
    choice: Choice
    groups: Groups


def read_tracks(
    sources: Sequence[Source],
    files: Files,
    fields: Sequence[Field],
    device: str | None,
    ledger: Ledger,
    *,
    keep_repeats: bool = False,
) -> dict[str, Track]:
    """Read the fields, of which the first is the main one. `device` is the setting that names the device column."""
    plans = list(_plans(sources, files, fields, device, ledger))
    order = order_finder([plan.source.sheet for plan in plans], files)
    names = [field.name for field in fields]
    parts: defaultdict[str, list[Track]] = defaultdict(list)
    unnamed: defaultdict[Path, list[Track]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for plan in plans:
        for name, track in _read(plan, files, fields, order, ledger):
            if name and isinstance(files, Reference):  # A device's name is its MQTT topic, where case counts.
                name = spellings.setdefault(folded(name), name)
            (parts[name] if name else unnamed[plan.source.path]).append(track)
    if not ledger.rows.total():
        raise UserError(f"{sources[0].sheet.name} has no rows below its header; export it again")

    by_file = {path: Track.joined(unnamed.pop(path), names) for path in list(unnamed)}
    apart = device != ONE_DEVICE and _side_by_side([track.only(names[0]) for track in by_file.values()])
    for path, name in _file_names(list(by_file)).items():
        parts[name if apart else UNNAMED].append(by_file.pop(path))
    if apart:
        ledger.remark(f"Took each file as its own {_owner(files)}, since they cover the same time.")

    tracks, lag = {}, max(source.sheet.publisher.lag for source in sources)
    for name in sorted(parts):
        whole = Track.joined(parts.pop(name), names).gathered(names[0], lag)
        tracks[name], repeats, clashes = whole.merged(names[0] if keep_repeats else None)
        ledger.leave_out(repeats, "repeating another")
        guessed = name == UNNAMED or isinstance(files, Reference)
        if guessed and device != ONE_DEVICE and clashes > MAX_CLASHES * whole.has(names[0]).sum():
            raise _mixed(plans[0].source.sheet, files, clashes)
        if clashes:
            ledger.remark("Some rows have the time of another but other values. All are kept, and are averaged.")
    return tracks


def require_values(tracks: Mapping[str, Track], name: str, ledger: Ledger) -> None:
    """Stop if a field has no value at all, and say what became of the rows."""
    if not any(track.has(name).any() for track in tracks.values()):
        raise UserError(
            "\n".join([f"the data has no value for {name}; check its column and any filters", *ledger.lines()])
        )


def _mixed(sheet: Sheet, files: Files, clashes: int) -> UserError:
    owner, where = files.cure(_owner(files)), files.cure("where")
    cure = (
        f"keep one instrument by giving {where} its {sheet.publisher.monitor}"
        if sheet.publisher.monitor
        else f"name the column that tells the instruments apart in {owner}, or keep one with {where}. "
        f"If there is only one, set {owner} to `{ONE_DEVICE}`"
    )
    return UserError(f"{sheet.name}: {counted(clashes, 'row')} have the time of another but other values; {cure}")


def _owner(files: Files) -> str:
    return "site" if isinstance(files, Reference) else "device"


def _plans(
    sources: Sequence[Source], files: Files, fields: Sequence[Field], device: str | None, ledger: Ledger
) -> Iterator[_Plan]:
    """Choose each sheet's columns. A sheet that has none of the fields, such as one of notes, is passed over."""
    passed, lacking = [], defaultdict(list)
    for source in sources:
        sheet = source.sheet
        groups = _groups(source, fields)
        numbers = {index: name for group in groups.values() for name, index in group.items()}
        if not numbers:
            passed.append(sheet.name)
            continue
        time = time_columns(sheet, files)
        if not time:
            raise untimed(sheet, files)
        if (publisher := sheet.publisher).name:
            zone = f", whose times are in {publisher.zone}" if publisher.zone else ""
            ledger.remark(f"Recognised the layout of {publisher.name}{zone}.")
        for field in () if publisher.lag else fields:  # there, each chip has files of its own
            if any(field.name not in group for group in groups.values()):
                lacking[field.name].append(sheet.name)
        named = None not in groups or (source.device and not device)
        column = None if named else device_column(sheet, device, files.cure(_owner(files)))
        yield _Plan(source, Choice(time, column, numbers), groups)
    if passed:
        ledger.remark(f"Passed over {listed(passed)}, which has none of the columns.")
    for name, sheets in lacking.items():
        ledger.remark(f"Found no column for {name}, or not for every device, in {listed(sheets)}.")


def pattern_of(field: Field) -> str:
    """Return the header, or the pattern of headers, under which a field is sought."""
    return (field.column.column or field.name).replace(SITE, DEVICE)


def _groups(source: Source, fields: Sequence[Field]) -> Groups:
    sheet, start = source.sheet, source.sheet.measures.start
    groups: Groups = defaultdict(dict)
    for field in fields:
        setting = "`reference.column` (--reference)" if field.name == "reference" else "`inputs` (--input)"
        for device, found in matches(pattern_of(field), sheet.headers[start:]).items():
            groups[device][field.name] = only(sheet, [start + at for at in found], pattern_of(field), setting)
    shared = groups.pop(None, {})
    if any(DEVICE in pattern_of(field) for field in fields):
        return {device: shared | group for device, group in groups.items()}
    return {None: shared}


def order_finder(sheets: Sequence[Sheet], files: Files) -> Callable[[], DateOrder]:
    """Return a function that finds the sheets' date order, together and only when first asked."""

    def dates() -> Iterator[tuple[str, Cells]]:
        for sheet in sheets:
            time = time_columns(sheet, files)
            for chunk in sheet.chunks(sorted(set(time))):
                yield sheet.name, joined([chunk.cells[index] for index in time])

    return cache(lambda: files.date_order or date_order(dates(), files))


def _read(
    plan: _Plan, files: Files, fields: Sequence[Field], order: Callable[[], DateOrder], ledger: Ledger
) -> Iterator[tuple[str | None, Track]]:
    """Yield a sheet's rows by device. None is the device of a sheet that names none."""
    sheet, by_name = plan.source.sheet, {field.name: field for field in fields}
    words = [word for field in fields for word in field.missing]
    rows = RowReader(sheet, plan.choice, files, words, order).read(ledger)
    if not len(rows.times):
        return
    places = {(name, index) for group in plan.groups.values() for name, index in group.items()}
    values = {}
    for index in list(rows.values):
        numbers = rows.values.pop(index)
        for name in (name for name in by_name if (name, index) in places):
            values[name, index] = measurements(numbers, by_name[name], sheet.headers[index], sheet.name, ledger)

    if plan.choice.device is None:
        for device, group in plan.groups.items():
            track = Track(rows.times, {name: values[name, index] for name, index in group.items()})
            yield device or plan.source.device, track
        return
    members = rows.members()
    tracks = [Track(rows.times[own], {}) for own in members]
    for name, index in plan.groups[None].items():  # a column at a time, so that the table is never held twice
        column = values.pop((name, index))
        for track, own in zip(tracks, members, strict=True):
            track.values[name] = column[own]
    yield from ((device, track) for device, track in zip(rows.devices, tracks, strict=False) if len(track))


def _side_by_side(tracks: Sequence[Track]) -> bool:
    """Tell whether two files cover the same time with other values: two instruments do, two exports do not."""
    for one, other in pairwise(sorted(filter(len, tracks), key=lambda track: track.times[0])):
        end = min(one.times[-1], other.times[-1])
        shortest = min(np.ptp(one.times), np.ptp(other.times))
        if end - other.times[0] > shortest / 2:
            _, repeats, _ = Track.joined([one, other], one.values).merged()
            if repeats < np.count_nonzero(other.times <= end) / 2:
                return True
    return False


def _file_names(paths: Sequence[Path]) -> dict[Path, str]:
    distinct = len({path.stem for path in paths}) == len(paths)
    return {path: path.stem if distinct else f"{path.parent.name}-{path.stem}" for path in paths}
