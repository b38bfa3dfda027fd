"""Calibrate a table's rows through the gateway's own rings, features and interpreter."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import pandas as pd

from gateway.core.arrays import Bools, Ints
from gateway.core.calibrator import Calibrator, Estimates
from gateway.core.quality import words
from gateway.csvtext import inert
from trainer.windows import walk

HEADER = "time,device,value,lower,upper,quality\n"


def estimates(
    calibrator: Calibrator, table: pd.DataFrame, wanted: Bools | None = None
) -> Iterator[tuple[Ints, Estimates]]:
    """Yield row numbers and their estimates, a chunk at a time, for the wanted rows that have the signal."""
    manifest = calibrator.manifest
    has_signal = table[manifest.names[0]].notna().to_numpy()
    wanted = has_signal if wanted is None else has_signal & wanted
    for rows, windows in walk(table, manifest.names, wanted, step=manifest.step, window=manifest.window):
        yield rows, calibrator.estimate(windows)


def predictions(calibrator: Calibrator, table: pd.DataFrame, wanted: Bools | None = None) -> pd.DataFrame:
    """Return `value`, `lower`, `upper` and `flags`, with the index of the table's rows. Other rows give history."""
    parts = [
        pd.DataFrame(
            {"value": found.value, "lower": found.lower, "upper": found.upper, "flags": found.flags}, table.index[rows]
        )
        for rows, found in estimates(calibrator, table, wanted)
    ]
    return pd.concat(parts) if parts else pd.DataFrame(np.empty((0, 4)), columns=["value", "lower", "upper", "flags"])


def write_csv(file: BinaryIO, calibrator: Calibrator, table: pd.DataFrame) -> int:
    """Write a line for each row that has the signal, and return how many."""
    names = np.array([_quoted(inert(str(name))) for name in table["device"].cat.categories], object)
    devices, times = table["device"].cat.codes.to_numpy(), table["time"].to_numpy("datetime64[us]")
    whole_seconds = not (times.view(np.int64) % 1_000_000).any()
    file.write(HEADER.encode())
    count = 0
    for rows, found in estimates(calibrator, table):
        stamps = np.datetime_as_string(times[rows], "s" if whole_seconds else "us", "UTC")
        columns = stamps, names[devices[rows]], found.value, found.lower, found.upper, found.flags
        lines = [
            f"{time},{device},{value},{lower},{upper},{' '.join(words(flags))}\n"
            for time, device, value, lower, upper, flags in zip(*(column.tolist() for column in columns), strict=True)
        ]
        file.write("".join(lines).encode())
        count += len(lines)
    return count


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if set(cell) & set(',;"\r\n') else cell
