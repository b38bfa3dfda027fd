"""Calibrate a table's rows through the gateway's own rings, features and interpreter."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gateway.core.arrays import Bools, Ints
from gateway.core.calibrator import Calibrator, Estimates
from trainer.windows import walk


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
