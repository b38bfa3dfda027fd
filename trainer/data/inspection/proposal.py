"""Propose a `training` section for files that have been surveyed."""

import os.path
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import orjson
import yaml

from gateway.core.errors import UserError
from gateway.core.records import Record
from gateway.core.units import quantity_of
from gateway.formats.names import WEATHER, plain, split_label
from trainer.data.files.columns import device_column
from trainer.data.files.sheet import Sheet
from trainer.data.inspection.survey import Profile, Survey
from trainer.data.ledger import Ledger, listed
from trainer.data.readings.devices import pattern_of
from trainer.data.readings.inputs import choose_inputs, reference_column
from trainer.data.settings import DEVICE, SITE, Training
from trainer.data.text.headers import Header, matches

_PIECES = re.compile(r"[^\W_]+|.")
_LEAST_LETTERS = 4
_GOOD = {"valid": ("1", "true", "yes", "y"), "qc": ("0", "ok", "valid", "good")}


def propose(found: Survey, training: Training, sensor: str, folder: Path) -> str:
    """Write a config for a folder. It keeps what the user has given, and ends with what only the user can know."""
    given = orjson.loads(orjson.dumps(training, partial(_as_written, folder), orjson.OPT_PASSTHROUGH_DATACLASS))
    given["data"] = given["data"][0] if len(given["data"]) == 1 else given["data"]
    sheet, questions = found.sheets[0], []
    if found.ledger.assumed_utc:
        given["timezone"] = "UTC"
        questions.append("Check the time zone: the times carry no offset. Write it as Europe/Berlin, or as UTC-5.")
    if codes := sorted({code for column in found.columns for code in column.codes}):
        given.setdefault("missing", [int(code) if float(code).is_integer() else code for code in codes])
    if filters := _filters(sheet):
        given.setdefault("where", filters)

    columns = [column for column in found.columns if column.count]
    wide = device_column(sheet, training.device, "`device`") is None and not training.inputs and _wide_inputs(columns)
    inputs = given["inputs"] = given.get("inputs") or wide or _inputs(found, training, columns)
    if len(inputs) > 1 and not training.inputs:
        questions.append("The first input is the raw signal. Remove any input that a deployed unit does not send.")

    reference = given.pop("reference", {})
    quantity = training.quantity or quantity_of(next(iter(inputs), ""))
    if not reference.keys() & {"column", "data"}:
        by_site = _sites(columns, inputs, quantity, questions) if wide else {}
        reference |= by_site or _reference(found, training, inputs, quantity)
        if not by_site and sum(column.header.is_reference for column in columns) > 1:
            questions.append("Check the reference: several columns look like one.")
    if reference:
        given["reference"] = reference["column"] if reference.keys() == {"column"} else reference
    else:
        questions.append("Add the reference: `reference: COLUMN`, or `reference: {data: FILE, column: COLUMN}`.")

    config = {"sensors": {sensor: {"training": given}}}
    text = yaml.safe_dump(config, allow_unicode=True, sort_keys=False, width=1000)
    return text + "".join(f"# {question}\n" for question in questions)


def _filters(sheet: Sheet) -> dict[str, str]:
    """Find columns that mark valid rows."""
    filters = {}
    for header, cells in zip(sheet.headers, sheet.sample, strict=True):
        good = _GOOD.get(plain(header.text).split("_")[0], ())
        if value := next((cell for cell, _ in Counter(cells).most_common() if cell.lower() in good), None):
            filters[header.text] = value
    return filters


def _entry(pattern: str, columns: Sequence[Profile]) -> str | dict[str, str]:
    unit = next((column.likely_unit for column in columns if column.likely_unit), None)
    return {"column": pattern, "unit": unit} if unit else pattern


def _inputs(found: Survey, training: Training, columns: Sequence[Profile]) -> dict[str, Any]:
    inputs, headers = {}, [column.header for column in columns]
    with suppress(UserError):  # too many columns, or none
        for field in choose_inputs(training, found.sheets, None, Ledger()):
            if own := [columns[index] for index in matches(pattern_of(field), headers).get(None, ())]:
                inputs[field.name] = _entry(own[0].header.text, own)
    return inputs


def _reference(found: Survey, training: Training, inputs: dict[str, Any], quantity: str | None) -> dict[str, Any]:
    """Find the reference, or among several the one whose subject the signal's name mentions."""
    with suppress(UserError):
        return {"column": reference_column(training, found.sheets, quantity)}
    signal = plain(next(iter(inputs), ""))
    named = [column.header for column in found.columns if column.header.is_reference]
    fitting = [header for header in named if (header.field or "?") in signal or signal in plain(header.text)]
    return {"column": fitting[0].text} if fitting else {}


def _field_in(header: Header) -> str | None:
    """Find a standard field before or after a device's name."""
    if header.field:
        return header.field
    stem = re.sub(r"[-_ ]+[^-_ ]+$", "", header.name)
    return Header.of(split[1]).field if (split := split_label(header.name)) else Header.of(stem).field


def _wide_inputs(columns: Sequence[Profile]) -> dict[str, Any]:
    """Find the fields that have a column for each of several devices."""
    by_field = defaultdict(list)
    for column in columns:
        if not column.header.is_reference and (field := _field_in(column.header)):
            by_field[field].append(column)
    fields = sorted(by_field, key=lambda field: field in WEATHER)
    if not fields or len(by_field[fields[0]]) < 2:
        return {}
    patterns = {field: _pattern([column.header.text for column in by_field[field]], DEVICE) for field in fields}
    if patterns[fields[0]] == DEVICE:
        return {}
    return {field: _entry(patterns[field], by_field[field]) for field in fields if patterns[field] != DEVICE}


def _pattern(texts: Sequence[str], mark: str) -> str:
    """Put a mark in place of the whole words in which some headers differ."""
    if len(texts) == 1:
        return texts[0]
    pieces = [_PIECES.findall(text) for text in texts]
    start = "".join(_shared(pieces))
    end = "".join(_shared([_PIECES.findall(text[len(start) :])[::-1] for text in texts])[::-1])
    middle = texts[0][len(start) : len(texts[0]) - len(end)]
    return start + mark + (end.removeprefix(")") if middle.count("(") > middle.count(")") else end)


def _shared(lists: Sequence[Sequence[str]]) -> list[str]:
    return [pieces[0] for pieces in takewhile(lambda pieces: len(set(pieces)) == 1, zip(*lists, strict=False))]


def _sites(
    columns: Sequence[Profile], inputs: dict[str, Any], quantity: str | None, questions: list[str]
) -> dict[str, Any]:
    """Find a reference column for each of several sites, and guess from their names where the devices stood."""
    headers = [column.header for column in columns]
    texts = [header.text for header in headers if header.is_reference and header.field == quantity]
    if len(texts) < 2:
        return {}
    signal = next(iter(inputs.values()))
    devices = matches(signal if isinstance(signal, str) else signal["column"], headers)
    sites = list(filter(None, matches(_pattern(texts, DEVICE), headers)))
    guesses = {device: _namesake(device, sites) for device in devices if device}
    questions.append(f"Check in `beside` at which site each device stood: {listed(sites, 20)}.")
    if lacking := [device for device, site in guesses.items() if not site]:
        questions.append(f"Add the site of {listed(lacking, 20)}. Until then, those rows have no reference.")
    return {"column": _pattern(texts, SITE), "beside": {device: site for device, site in guesses.items() if site}}


def _namesake(device: str, sites: Sequence[str]) -> str | None:
    """Find the one site whose name the device's name holds, or holds the longest beginning of."""

    def held(site: str) -> int:
        name = plain(site)
        sizes = range(min(len(name), _LEAST_LETTERS), len(name) + 1)
        return max((size for size in sizes if name[:size] in plain(device)), default=0)

    best, second, *_ = *sorted(sites, key=held, reverse=True), "", ""
    return best if held(best) > held(second) else None


def _as_written(folder: Path, value: Record | Path) -> object:
    """Spell a path as seen from the config's folder, or the keys of a section that differ from their defaults."""
    if isinstance(value, Path):
        return str(value) if value.is_absolute() else os.path.relpath(value.expanduser(), folder.resolve())
    return {key: given for key, given in value.given.items() if given != getattr(type(value), key, {})}
