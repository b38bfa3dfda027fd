"""Small co-location files, and loading them as a command does."""

from datetime import UTC, datetime
from functools import cache

import pandas as pd

from trainer.data.loading import load
from trainer.data.settings import Training
from trainer.data.simulator import simulate

START = datetime(2025, 3, 10, tzinfo=UTC)


@cache
def _simulated(**settings):
    table = simulate(**{"devices": 2, "days": 6, "step": 3600, "start": START, "gaps": False} | settings)
    return table.drop(columns="true").assign(time=table["time"].dt.tz_localize(None).dt.as_unit("us"))


def tidy(**settings):
    """A simulated tidy table, with times in UTC but without a zone, as a file has them."""
    return _simulated(**settings).copy()


def save(path, content, **options):
    """Write text as it is, or a table in the format of the path's suffix."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content, **{"encoding": "utf-8", "newline": ""} | options)
    else:
        writers = {".xlsx": content.to_excel, ".parquet": content.to_parquet}
        writers.get(path.suffix, content.to_csv)(path, index=False, **options)
    return path


def read(data, *, sensor=None, bundle=None, need_reference=True, **settings):
    return load(Training(data=data, **settings), sensor, bundle, need_reference=need_reference)


def said(colocation):
    return "\n".join(colocation.notes)


def assert_holds(colocation, table):
    """Compare with a table from `tidy`."""
    found = colocation.table.assign(time=colocation.table["time"].dt.tz_localize(None)).astype({"device": str})
    expected = table.astype({"device": str}).sort_values(["time", "device"], ignore_index=True)
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-9, atol=1e-9)
