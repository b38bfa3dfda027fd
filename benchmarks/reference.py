"""What following a reference gains, when it arrives a day late.

A model is trained on each task's early data. The later data then goes through the gateway's pipeline, with each
reference value a day after the end of its hour. Ratios are of RMSE, to that of the best of three fixed models.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.datasets import folder_argument
from benchmarks.forward import peer_errors
from benchmarks.markdown import print_table
from benchmarks.tasks import TASKS, Task
from gateway.config import Sensor
from gateway.core.calibrator import Calibrator
from gateway.core.entries import Entry, Handling, has
from gateway.core.quality import Quality
from gateway.core.readings import DAY, HOUR
from gateway.fleet import BATCH_ROWS, Fleet
from trainer.recipe import Recipe
from trainer.training import train

NAMES = ("uci-co-20", "uci-no2-50", "denver-new-units")


def follow(task: Task, calibrator: Calibrator, adjust: str) -> pd.DataFrame:
    """Return what is published for the tested rows. The gateway starts at the first of them, with no past."""
    table = task.colocation.table.assign(seconds=task.colocation.seconds)
    tested = table[task.split.test]
    served = table[table["device"].isin(tested["device"]) & (table["seconds"] >= tested["seconds"].min())]
    entries = []
    for row in served.to_dict("records"):
        device, time = row["device"], row["seconds"]
        if values := {name: row[name] for name in task.colocation.inputs if row[name] == row[name]}:
            entries.append(Entry(device, time, time, 0, values))
        if row["reference"] == row["reference"]:
            values = {"reference": row["reference"], "period": HOUR}
            entries.append(Entry(device, time, time + HOUR + DAY, Handling.REFERENCE.value, values))
    entries.sort(key=lambda entry: entry.heard)

    reference = {"topic": "reference", "beside": list(tested["device"].unique()), "adjust": adjust}
    fleet = Fleet("air", Sensor.read({"topic": "air/{device}", "reference": reference}), calibrator, 16)
    published = [
        (entry.device, entry.time, *numbers)
        for first in range(0, len(entries), BATCH_ROWS)
        for found in fleet.process(entries[first : first + BATCH_ROWS])
        for entry, *numbers in zip(found.entries, found.value, found.lower, found.upper, found.flags, strict=True)
        if not entry.flags
    ]
    columns = ["device", "seconds", "value", "lower", "upper", "flags"]
    return tested.merge(pd.DataFrame(published, columns=columns), "left", ["device", "seconds"])


def _rmse(rows: pd.DataFrame) -> float:
    return float(np.sqrt(((rows["value"] - rows["reference"]) ** 2).mean(skipna=False)))


def rows_of(folder: Path, model: str) -> Iterator[list[str]]:
    """Yield each task's row, then the mean ratio."""
    ratios = []
    for name in NAMES:
        task = TASKS[name](folder)
        best, calibrator = min(peer_errors(task)), train(task.training, Recipe(kind=model)).package.calibrator
        plain, adjusted = (follow(task, calibrator, adjust) for adjust in ("none", "device"))
        ratios.append([_rmse(plain) / best, _rmse(adjusted) / best])
        share = has(adjusted["flags"].to_numpy(np.int64), Quality.ADJUSTED).mean()
        covered = (
            f"{rows['reference'].between(rows['lower'], rows['upper']).mean():.0%}" for rows in (plain, adjusted)
        )
        yield [name, f"{best:.3g}", *(f"{ratio:.2f}" for ratio in ratios[-1]), f"{share:.0%}", " to ".join(covered)]
    yield ["Mean", "", *(f"{ratio:.2f}" for ratio in np.mean(ratios, axis=0)), "", ""]


@click.command(help=__doc__)
@folder_argument
@click.option("--model", default="auto", show_default=True)
def main(folder: Path, model: str) -> None:
    """Print a Markdown table."""
    header = ["Task", "Best fixed RMSE", "Ratio, plain", "Ratio, adjusted", "Values adjusted", "Coverage"]
    print_table(f"`{model}`, with the reference a day late.", header, rows_of(folder, model))


if __name__ == "__main__":
    main()
