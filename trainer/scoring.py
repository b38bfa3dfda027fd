"""Score an exported model on held-back rows, beside the raw signal and ordinary linear regression."""

import numpy as np
import pandas as pd

from gateway.core.arrays import Floats
from gateway.core.calibrator import Calibrator
from trainer.data.colocation import Colocation
from trainer.data.splits import Split
from trainer.prediction import predictions
from trainer.report.metrics import coverage, scores

MAX_REGRESSED = 500_000


def least_squares(colocation: Colocation, split: Split) -> Floats:
    """Regress the training rows' reference on their inputs, and return a value for each test row.

    This is the field's usual calibration, without robustness or history. A missing covariate counts as its mean.
    """
    table, inputs = colocation.table, list(colocation.inputs)
    rows = np.flatnonzero(split.train & table[[inputs[0], "reference"]].notna().all(axis=1).to_numpy())
    known = table.iloc[rows[:: 1 + len(rows) // MAX_REGRESSED]]
    centre, level = known[inputs].mean(), known["reference"].mean()
    design, tested = ((part[inputs] - centre).fillna(0).to_numpy(np.float64) for part in (known, table[split.test]))
    values: Floats = tested @ np.linalg.lstsq(design, known["reference"] - level, rcond=None)[0] + level
    return values


def hold_up(calibrator: Calibrator, colocation: Colocation, split: Split) -> pd.DataFrame:
    """Return the test rows with `raw`, `linear`, and the model's `value`, `lower`, `upper` and `flags`."""
    tested = colocation.table[split.test]
    baselines = tested.assign(
        raw=tested[colocation.inputs[0]], linear=calibrator.finish(least_squares(colocation, split))
    )
    return baselines.join(predictions(calibrator, colocation.table, split.test))


def score(held_back: pd.DataFrame) -> dict[str, dict[str, float]]:
    """Return the manifest's `scores`."""
    raw, linear, value, lower, upper, reference = (
        held_back[name].to_numpy(np.float64) for name in ("raw", "linear", "value", "lower", "upper", "reference")
    )
    return {
        "raw": scores(raw, reference),
        "linear": scores(linear, reference),
        "model": scores(value, reference) | {"coverage": coverage(lower, upper, reference)},
    }
