"""Decide which columns are the inputs and which is the reference, where the settings do not say."""

import re
from collections import Counter
from collections.abc import Sequence

from gateway.core.errors import UserError
from gateway.core.manifest import MAX_INPUTS, Manifest
from gateway.core.units import quantity_of, standard_unit
from gateway.formats.names import HOUSEKEEPING, WEATHER, meaning_of, plain
from trainer.data.files.columns import Filters, device_column, time_columns, untimed
from trainer.data.files.sheet import Sheet
from trainer.data.ledger import Ledger, listed
from trainer.data.readings.devices import pattern_of
from trainer.data.readings.measurements import Field
from trainer.data.settings import DEVICE, RESERVED, SITE, Column, Files, Reference, Training
from trainer.data.text.cells import Kind
from trainer.data.text.headers import Header, matches

_BOOKKEEPING = re.compile(
    r"|unnamed_\d+|index(?:_level_\d+)?|id|row|record|entry_id|year|month|day|hour|minute|epoch|(?:unix_?)?time(?:stamp)?"
    r"|valid|(?:qc|qa)(?:_\w+)?|(?:\w+_)?(?:flag|status)|altitude|elevation|location|\w+_id|firmware_\w+"
)
_PUBLISHED = {"value", "lower", "upper", "quality"}
"""What `gateway history --calibrated` adds."""


def measured(sheet: Sheet, files: Files, device: str | None) -> list[Header]:
    """Return the columns that hold measurements, or that may do so further down."""
    if not time_columns(sheet, files):
        return []
    placing = _placing(sheet, files, device)
    published = _PUBLISHED if {header.text for header in sheet.headers} >= _PUBLISHED else ()
    found = []
    for index in sheet.measures:
        header, name, cells = sheet.headers[index], plain(sheet.headers[index].text), sheet.sample[index]
        numeric = header.field or sheet.kinds[index] in (Kind.NUMBER, Kind.EMPTY)
        counter = name in ("no", "nr") and cells[:3] == ("1", "2", "3")
        bookkeeping = _BOOKKEEPING.fullmatch(name) or (HOUSEKEEPING.fullmatch(name) and name != "signal")
        if numeric and not (index in placing or counter or bookkeeping or name in (*published, *RESERVED[:2])):
            found.append(header)
    return found


def _placing(sheet: Sheet, files: Files, device: str | None) -> set[int]:
    named = device_column(sheet, device, files.cure("site" if isinstance(files, Reference) else "device"))
    return {*time_columns(sheet, files), *Filters(sheet, files).columns, *(() if named is None else (named,))}


def _reference_name(training: Training) -> str:
    return (training.reference.column or "reference").replace(SITE, DEVICE)


def _all_measured(sheets: Sequence[Sheet], files: Files, device: str | None) -> list[Header]:
    if not any(time_columns(sheet, files) for sheet in sheets):
        raise untimed(sheets[0], files)
    return [header for sheet in sheets for header in measured(sheet, files, device)]


def has_column(field: Field, sheets: Sequence[Sheet]) -> bool:
    """Tell whether any sheet has a field's column."""
    return any(matches(pattern_of(field), sheet.headers[sheet.measures.start :]) for sheet in sheets)


def require(field: Field, sheets: Sequence[Sheet]) -> Field:
    """Stop unless some sheet has a field's column."""
    if not has_column(field, sheets):
        setting = "`reference.column` (--reference)"
        if field.name != "reference":
            setting = f"`inputs.{field.name}` (--input {field.name}=COLUMN)"
        sought = field.column.column or field.name
        raise UserError(f"{sheets[0].name} has no column {sought}; name the right one in {setting}.{sheets[0].listing}")
    return field


def choose_inputs(training: Training, sheets: Sequence[Sheet], bundle: Manifest | None, ledger: Ledger) -> list[Field]:
    """Return the inputs, the signal first: the bundle's, or the settings', or every measurement of the sensor."""
    if bundle:
        fields = [_as_trained(training, sheets, variable.name, variable.unit) for variable in bundle.inputs]
        require(fields[0], sheets)
        return fields
    if training.inputs:
        return [require(_input(training, name, column), sheets) for name, column in training.inputs.items()]

    quantity = training.quantity or quantity_in(training.reference.column or "")
    if any(sheet.publisher.maker for sheet in sheets):
        return [require(_input(training, name, Column()), sheets) for name in _usual_inputs(sheets, quantity or "pm25")]

    columns = _found_inputs(training, sheets, quantity)
    sheet, sought = sheets[0], [*(column.column or name for name, column in columns.items()), _reference_name(training)]
    taken = {at for wanted in sought for found in matches(wanted, sheet.headers).values() for at in found}
    taken |= _placing(sheet, training, training.device)
    unused = [sheet.headers[at].text for at in sheet.measures if at not in taken and sheet.headers[at].text]
    if unused:
        ledger.remark(f"Did not take {listed(unused, 12)} as input; {training.cure('inputs')} chooses the inputs.")
    return [_input(training, name, column) for name, column in columns.items()]


def _input(training: Training, name: str, column: Column) -> Field:
    return Field(name, column, quantity_of(name), standard_unit(name), missing=training.missing)


def _as_trained(training: Training, sheets: Sequence[Sheet], name: str, unit: str | None) -> Field:
    """Look where the settings say, and else under the input's own name, as in a tidy file."""
    field = Field(name, training.inputs.get(name, Column()), quantity_of(name), unit, True, training.missing)
    if field.column.column and not has_column(field, sheets):
        field.column = Column()
    return field


def _usual_inputs(sheets: Sequence[Sheet], quantity: str) -> list[str]:
    """Take from a maker's log the signal and the weather, which every unit also sends to the gateway."""
    fields = {header.field for sheet in sheets for header in sheet.headers}
    signal = next((name for name in (quantity, f"{quantity}_cf1") if name in fields), quantity)
    return [signal, *(name for name in ("temperature", "humidity") if name in fields and name != signal)]


def _found_inputs(training: Training, sheets: Sequence[Sheet], quantity: str | None) -> dict[str, Column]:
    headers = _all_measured(sheets, training, training.device)
    wanted = _reference_name(training)
    references = {headers[at] for found in matches(wanted, headers).values() for at in found}
    tidy = wanted == "reference" and bool(references)
    if training.reference.data:
        references = {header for header in references if header.is_reference}
    headers = [header for header in headers if header not in references and (tidy or not header.is_reference)]

    distinct = list({plain(header.name): header for header in reversed(headers)}.values())
    distinct.sort(key=headers.index)
    shared = Counter(header.field for header in distinct)
    columns = {}
    for header in distinct:
        # A tidy file's headers are the keys that devices send, so one is renamed only if the gateway knows it too.
        standard = header.field and shared[header.field] == 1 and (not tidy or meaning_of(header.name))
        name = header.field if header.field and standard else header.name
        columns[name] = Column(column=None if standard else header.name)
    if not 0 < len(columns) <= MAX_INPUTS:
        amount = f"over {MAX_INPUTS} columns" if columns else "no column"
        raise UserError(
            f"{sheets[0].name} has {amount} of sensor readings; name the inputs in {training.cure('inputs')}, "
            "or run `trainer inspect` on it"
        )
    signal = _signal(list(columns), quantity, tidy=tidy)
    return {signal: columns[signal]} | columns


def _signal(names: list[str], quantity: str | None, *, tidy: bool) -> str:
    """Take the first column, unless it is the weather, or another column is plainly the quantity."""
    first = quantity_of(names[0])
    if quantity in names and first != quantity and (first or not tidy):
        return quantity
    others = (name for name in names if quantity_in(name) not in WEATHER)
    return names[0] if quantity in WEATHER else next(others, names[0])


def reference_column(training: Training, sheets: Sequence[Sheet], quantity: str | None) -> str:
    """Find the reference by its name or, in its own files, by its quantity."""
    reference = training.reference
    if reference.column:
        return reference.column
    headers = _all_measured(sheets, *((reference, reference.site) if reference.data else (training, training.device)))
    if matches("reference", headers):
        return "reference"
    named = [header for header in headers if header.is_reference]
    candidates = named or (headers if reference.data else [])
    fitting = [header for header in candidates if quantity and header.field == quantity]
    unopposed = [header for header in candidates if not quantity or header.field is None]
    for found in (fitting, unopposed):
        if len({plain(header.name) for header in found}) == 1:
            return found[0].name
    subject = f" for {quantity}" if quantity else ""
    own_file = "" if reference.data else ", or its own file in `reference.data` (--reference-data)"
    raise UserError(
        f"cannot tell which column of {sheets[0].name} is the reference{subject}; "
        f"name it in `reference.column` (--reference){own_file}.{sheets[0].listing}"
    )


def quantity_in(column: str) -> str | None:
    """Return the quantity that a name or a header speaks of."""
    return quantity_of(Header.of(column).field or "")
