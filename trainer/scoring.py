"""Score an exported model on held-back rows, beside the raw signal and ordinary linear regression."""

import numpy as np
import pandas as pd

from gateway.core.calibrator import Calibrator
from trainer.baseline import Baseline
from trainer.data.colocation import Colocation
from trainer.data.splits import Split
from trainer.prediction import predictions
from trainer.report.metrics import coverage, scores


def hold_up(calibrator: Calibrator, colocation: Colocation, split: Split) -> pd.DataFrame:
    """Return the test rows with `raw`, `linear`, and the model's `value`, `lower`, `upper` and `flags`."""
    tested = colocation.table[split.test]
    baselines = tested.assign(
        raw=tested[colocation.inputs[0]], linear=calibrator.finish(Baseline.fit(colocation, split.train).apply(tested))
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
