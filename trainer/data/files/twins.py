"""Give a PurpleAir sheet a column for each mean of channels A and B, worked out by the gateway's own rule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from gateway.formats.names import plain
from gateway.formats.twins import PURPLEAIR_CHANNELS, purpleair_disagrees, purpleair_means
from trainer.data.files.sheet import Chunk, Sheet
from trainer.data.settings import Files
from trainer.data.text.headers import Header
from trainer.data.text.numbers import NumberReader

_DISAGREEING = "in which channels A and B disagree, of which `inputs` can name one alone"


def with_means(sheet: Sheet, files: Files) -> Sheet:
    """Add the columns under their fields' names. Other publishers' sheets pass."""
    if not sheet.publisher.twins:
        return sheet
    named = {plain(header.text): index for index, header in enumerate(sheet.headers)}
    places = {
        key: index
        for keys in PURPLEAIR_CHANNELS.values()
        for key in keys
        if (index := named.get(f"{key}_a", named.get(key))) is not None  # the SD card's channel A has no suffix
    }
    sources = {field: places[key] for field, keys in PURPLEAIR_CHANNELS.items() for key in keys if key in places}
    fields = dict(enumerate(sources, len(sheet.headers)))
    numbers = NumberReader(sheet, files, files.missing)

    def chunks(indices: Sequence[int]) -> Iterator[Chunk]:
        wanted = {index: fields[index] for index in indices if index in fields}
        if not wanted:
            yield from sheet.chunks(indices)
            return
        keys = {key for field in ("pm25", "pm25_cf1", *wanted.values()) for key in PURPLEAIR_CHANNELS[field]}
        read = {key: index for key, index in places.items() if key in keys}
        for chunk in sheet.chunks(sorted({*indices, *read.values()} - wanted.keys())):
            numbers.learn(chunk.cells[index] for index in read.values())
            columns = (numbers.read(chunk.cells[index]).values.tolist() for index in read.values())
            rows = [purpleair_means(dict(zip(read, row, strict=True))) for row in zip(*columns, strict=True)]
            means = {index: pa.array([row[field] for row in rows], pa.float64()) for index, field in wanted.items()}
            apart = np.fromiter(map(purpleair_disagrees, rows), np.bool_)
            yield chunk._replace(cells=chunk.cells | means, unusable=(*chunk.unusable, (_DISAGREEING, apart)))

    headers = (*sheet.headers, *map(Header.of, sources))
    sample = (*sheet.sample, *(sheet.sample[index] for index in sources.values()))
    return replace(sheet, headers=headers, sample=sample, chunks=chunks)
