"""Ten calibration tasks on real data. In each, every tested reading is later than every training reading."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.datasets import example
from gateway.core.arrays import Bools
from trainer.data.colocation import Colocation
from trainer.data.splits import Split, forward

UNSEEN_BOXES = ("4065D0", "40642E", "40816F")


class Task(NamedTuple):
    """Only rows that have every input are tested, so that models which cannot bridge a gap are scored alike."""

    colocation: Colocation
    split: Split

    @property
    def training(self) -> Colocation:
        """All that a model may learn from."""
        table = self.colocation.table[self.split.train].reset_index(drop=True)
        return replace(self.colocation, table=table.assign(device=table["device"].cat.remove_unused_categories()))


def complete(colocation: Colocation) -> Bools:
    """Mark the rows without an empty cell."""
    return colocation.table.notna().all(axis=1).to_numpy(np.bool_)


def later(name: str, sensor: str, share: float, folder: Path, unseen: Sequence[str] = (), **settings: object) -> Task:
    """Train on the earliest `share`, and test on the rest. Devices that are `unseen` are the only ones tested."""
    colocation = example(folder, name, sensor, **settings)
    train, test = forward(colocation.seconds, complete(colocation), share)
    held = colocation.table["device"].isin(unseen).to_numpy()
    return Task(colocation, Split(train & ~held, test & held if unseen else test))


def denver_new_units(folder: Path) -> Task:
    """Repeat the test of Considine et al. 2021: two other units, at other sites, months later."""
    first, second = (example(folder, "denver", sensor) for sensor in ("canary", "canary-cleaned"))
    table = pd.concat([first.table, second.table], ignore_index=True).astype({"device": "category"})
    both, new = replace(first, table=table), np.arange(len(table)) >= len(first.table)
    return Task(both, Split(~new, new & complete(both)))


TASKS: dict[str, Callable[[Path], Task]] = {
    "uci-co-90": partial(later, "uci", "uci-co", 0.9),
    "uci-co-20": partial(later, "uci", "uci-co", 0.2),
    "uci-no2-50": partial(later, "uci", "uci-no2", 0.5),
    "denver-later": partial(later, "denver", "canary", 0.5),
    "denver-new-units": denver_new_units,
    "delhi-o3-jun": partial(later, "delhi", "delhi-o3", 0.7, data="DD1(Jun).csv"),
    "delhi-o3-oct": partial(later, "delhi", "delhi-o3", 0.7, data="DD1(Oct).csv"),
    "delhi-no2-oct": partial(later, "delhi", "delhi-no2", 0.7, data="DD1(Oct).csv"),
    "ispra-pms5003": partial(later, "ispra", "pms5003", 0.7, unseen=UNSEEN_BOXES),
    "ispra-opcn3": partial(later, "ispra", "opc-n3", 0.7, unseen=UNSEEN_BOXES),
}
