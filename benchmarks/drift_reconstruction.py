"""Whether Sens-BERT's reconstruction error tells faulty readings from sound ones.

A model is trained on each task's early data, and shown the later data as it is and with each fault.
"""

from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.datasets import folder_argument
from benchmarks.markdown import print_table
from benchmarks.tasks import TASKS
from gateway.core.arrays import Bools, Floats
from gateway.core.calibrator import Calibrator
from trainer.prediction import estimates
from trainer.recipe import Recipe
from trainer.training import train

NAMES = ("denver-later", "uci-co-20", "ispra-pms5003", "delhi-o3-oct")

CHANGES: dict[str, Callable[[Floats, float, np.random.Generator], Floats]] = {
    "None": lambda signal, *_: signal,
    "Noise of one standard deviation": lambda signal, spread, random: signal + random.normal(0, spread, len(signal)),
    "Spikes in 5% of readings": lambda signal, spread, random: (
        signal + 5 * spread * (random.random(len(signal)) < 0.05)
    ),
    "Stuck": lambda signal, *_: 0 * signal + np.nanmedian(signal),
    "Gain x0.7": lambda signal, *_: signal * 0.7,
    "Offset of one standard deviation": lambda signal, spread, _: signal + spread,
    "Smoke, x5 (no fault)": lambda signal, *_: signal * 5,
}


def errors(calibrator: Calibrator, table: pd.DataFrame, wanted: Bools) -> Floats:
    """Return the reconstruction errors of the wanted rows. 1 is the 99th percentile of those in training."""
    column = calibrator.manifest.outputs.index("reconstruction_error")
    return np.concatenate([found.outputs[:, column] for _, found in estimates(calibrator, table, wanted)], dtype=float)


@click.command(help=__doc__)
@folder_argument
def main(folder: Path) -> None:
    """Print a Markdown table of the area under the ROC curve, and the share of errors above 1."""
    cells: dict[str, list[str]] = {change: [] for change in CHANGES}
    for name in NAMES:
        task = TASKS[name](folder)
        calibrator = train(task.training, Recipe(kind="sens-bert")).package.calibrator
        table, field = task.colocation.table, task.colocation.inputs[0]
        signal, sound = table[field].to_numpy(np.float64), errors(calibrator, table, task.split.test)
        for change, apply in CHANGES.items():
            changed = apply(signal, float(np.nanstd(signal[task.split.train])), np.random.default_rng(0))
            found = errors(calibrator, table.assign(**{field: changed}), task.split.test)
            area = roc_auc_score([0] * len(sound) + [1] * len(found), np.concatenate([sound, found]))
            cells[change].append(f"{area:.2f}, {np.mean(found > 1):.0%}")
    rows = ([change, *row] for change, row in cells.items())
    print_table("Area under the ROC curve, and share of errors above 1.", ["Change to the signal", *NAMES], rows)


if __name__ == "__main__":
    main()
