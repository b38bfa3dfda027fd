"""Score a finished bundle on new co-location data. This needs no TensorFlow."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from gateway.bundle import MANIFEST_FILE, MODEL_FILE
from gateway.core.arrays import Bools
from gateway.core.calibrator import Calibrator
from gateway.core.errors import InvalidError, UserError
from gateway.core.manifest import Manifest
from gateway.core.spelling import counted
from trainer.baseline import Baseline
from trainer.data.colocation import Colocation
from trainer.prediction import predictions
from trainer.report.evidence import Evidence, Scored, column
from trainer.report.metrics import rmse
from trainer.report.wording import figure, percent
from trainer.screening import faulty, paired_rows


def evaluate(bundle: Path, calibrator: Calibrator, colocation: Colocation, *, keep_seen: bool = False) -> Evidence:
    """Score every reading that has a reference. Those that the model learned from serve only as history."""
    manifest, table = calibrator.manifest, colocation.table
    paired = paired_rows(colocation)
    if not paired.any():
        raise UserError(f"no reading of {manifest.names[0]} has a reference beside it; check the files' periods")
    during = _during_training(manifest, colocation) & paired
    seen = during & table["device"].isin(manifest.provenance.devices).to_numpy()
    scored = paired if keep_seen else paired & ~seen
    if not scored.any():
        raise UserError(
            f"every reading is from the units and the period that {manifest.model_id} was trained on, so it would "
            "flatter the model; name later data with --data, or score these all the same with --keep-seen"
        )

    found = predictions(calibrator, table, scored).rename(columns={"value": "model"})
    rows = table[scored]
    columns = {"raw": rows[manifest.names[0]], **{name: found[name] for name in found.columns}}
    if baseline := _baseline(bundle, manifest):
        columns["linear"] = pd.Series(calibrator.finish(baseline.apply(rows)), rows.index)
    rows = rows.assign(**columns)
    left_out = int((seen & ~scored).sum())
    return Evidence(
        name=bundle.resolve().name,
        calibrator=calibrator,
        model_bytes=(bundle / MODEL_FILE).stat().st_size,
        tested=Scored("new-data", colocation, rows),
        notes=[f"Left out {counted(left_out, 'reading')} from the units and period of training."] if left_out else [],
        cautions=[*_overlap(seen[scored], during[scored]), *_faults(rows, faulty(colocation)[scored])],
    )


def _during_training(manifest: Manifest, colocation: Colocation) -> Bools:
    trained, times = manifest.provenance, colocation.table["time"]
    if trained.start is None or trained.end is None or trained.simulated != colocation.simulated:
        return np.zeros(len(times), np.bool_)
    end = pd.Timestamp(trained.end) + pd.Timedelta(seconds=1)  # the manifest drops fractions of a second
    return times.between(pd.Timestamp(trained.start), end, inclusive="left").to_numpy()


def _baseline(bundle: Path, manifest: Manifest) -> Baseline | None:
    """Return the regression on the training data. A published formula had none."""
    if (record := manifest.training.get("baseline")) is None:
        return None
    with suppress(InvalidError):
        if (baseline := Baseline.read(record)).centres.keys() <= set(manifest.names):
            return baseline
    raise UserError(
        f"{bundle / MANIFEST_FILE} is damaged (training.baseline); copy the bundle again, or export it anew"
    )


def _overlap(seen: Bools, during: Bools) -> Iterator[str]:
    if seen.any():
        yield (
            f"This is not an independent test: {percent(seen.mean())} of the readings are from the units and the "
            "period that the model was trained on."
        )
    elif during.any():
        yield (
            f"Other units gave {percent(during.mean())} of these readings during the training period. If they stood "
            "at the training site, the model already knew that air, and later errors will be larger."
        )


def _faults(rows: pd.DataFrame, faults: Bools) -> Iterator[str]:
    if faults.any() and not faults.all():
        without = rmse(column(rows, "model")[~faults], column(rows, "reference")[~faults])
        yield (
            f"The scores include {counted(faults.sum(), 'reading')} with an extreme value that the other instrument "
            f"does not bear out. Without such faults the RMSE is {figure(without)}."
        )
