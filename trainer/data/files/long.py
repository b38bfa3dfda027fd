"""Files with one row per time and parameter, shown as if each parameter had a column."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gateway.core.errors import UserError
from gateway.formats.names import plain
from trainer.data.files.columns import Filters, column
from trainer.data.files.sheet import Chunk, Sheet
from trainer.data.settings import Files, Long
from trainer.data.text.cells import labels
from trainer.data.text.headers import Header, unit_in

MAX_PARAMETERS = 1000

_NAMES = (
    "param",
    "parameter",
    "parameter_name",
    "variable",
    "pollutant",
    "airpollutant",
    "field",
    "measurand",
    "species",
)
_VALUES = ("value", "sample_measurement", "concentration")
_UNITS = ("unit", "units", "units_of_measure", "unitofmeasurement")


def usual_long(sheet: Sheet) -> Long | None:
    """Recognise the headers that agencies and databases give to long files."""
    headers = {plain(header.text): header.text for header in sheet.headers}
    name, value, unit = (
        next((headers[word] for word in words if word in headers), None) for words in (_NAMES, _VALUES, _UNITS)
    )
    return Long(name=name, value=value, unit=unit) if name and value else None


def pivoted(sheet: Sheet, files: Files) -> Sheet:
    """Give each parameter of a long sheet a column, in which only its own rows are filled. Other sheets pass."""
    long = files.long or usual_long(sheet)
    if long is None:
        return sheet
    value = column(sheet, long.value, files.cure("long"))
    keys = [column(sheet, text, files.cure("long")) for text in (long.name, long.unit) if text]
    parameters, width = _parameters(sheet, keys, Filters(sheet, files)), len(sheet.headers)

    def chunks(indices: Sequence[int]) -> Iterator[Chunk]:
        for chunk in sheet.chunks(sorted({value, *keys, *(index for index in indices if index < width)})):
            found, cells = [labels(chunk.cells[key]) for key in keys], dict(chunk.cells)
            for index in (index for index in indices if index >= width):
                parts = zip(found, parameters[index - width], strict=True)
                own = np.all([(np.array(names) == wanted)[codes] for (names, codes), wanted in parts], axis=0)
                cells[index] = pc.if_else(own, cells[value], pa.scalar(None, cells[value].type))
            yield chunk._replace(cells=cells)

    headers = [sheet.publisher.explained(_header(*parameter)) for parameter in parameters]
    sample = (*sheet.sample, *[sheet.sample[value]] * len(parameters))
    return replace(sheet, headers=(*sheet.headers, *headers), sample=sample, chunks=chunks, parameters=len(parameters))


def _header(name: str, unit: str = "") -> Header:
    return Header.of(name, unit_in(unit) or unit or None)


def _parameters(sheet: Sheet, keys: list[int], filters: Filters) -> list[tuple[str, ...]]:
    """List each name, with its unit if the file gives units, in order of appearance."""
    found: dict[tuple[str, ...], None] = {}
    for chunk in sheet.chunks(sorted({*keys, *filters.columns})):
        names, codes = zip(*(labels(chunk.cells[key]) for key in keys), strict=True)
        kept = filters.passing(chunk)
        sizes = [len(some) for some in names]
        pairs, first = np.unique(np.ravel_multi_index([some[kept] for some in codes], sizes), return_index=True)
        for pair in zip(*np.unravel_index(pairs[np.argsort(first)], sizes), strict=True):
            found[tuple(some[code] for some, code in zip(names, pair, strict=True))] = None
        if len(found) > MAX_PARAMETERS:
            name = sheet.headers[keys[0]].text
            raise UserError(f"{sheet.name}: {name} holds more than {MAX_PARAMETERS:,} parameters; check `long.name`")
    return [parameter for parameter in found if parameter[0]]
