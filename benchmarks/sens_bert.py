"""Repeat the Sens-BERT paper's three experiments, on the PMS5003 and OPC-N3 of the Ispra boxes.

FOLDER holds ispra/. `Sens-BERT` is the paper's design. `+ line` is how Calibrair exports it: on top of a straight line
and a linear filter. `random encoder` is the same model without pre-training.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from benchmarks.datasets import example, folder_argument
from benchmarks.flattened import Flattened
from benchmarks.markdown import print_table
from gateway.core.arrays import Bools
from trainer.candidates import LEAST_STEPS_FOR_HEAD
from trainer.comparison import REGRESSION, Division, examined
from trainer.data.colocation import Colocation
from trainer.data.splits import Split, blocks
from trainer.models.sens_bert import PRESETS
from trainer.pretraining import pretrain
from trainer.recipe import OUTLIER_RULES, PRESET_NAMES, Recipe
from trainer.report.metrics import scores
from trainer.report.wording import figure, fixed
from trainer.screening import paired_rows

SENSORS = {"PMS5003": "pms5003", "OPC-N3": "opc-n3"}
PERCENTS = (1, 5, 20, 100)
MAX_CHUNKS = 3

Scores = dict[str, float]


@dataclass
class Study:
    """One sensor, one split and one seed."""

    colocation: Colocation
    split: Split
    shuffled: bool
    preset: str
    seed: int
    scratch: Path

    @cached_property
    def encoder(self) -> Path:
        """The folder of an encoder that has learned from the training readings, without their reference."""
        readings = replace(self.colocation, table=self.colocation.table[self.split.train].reset_index(drop=True))
        pretrain(readings, PRESETS[self.preset], self.seed).save(self.scratch)
        return self.scratch

    def chunks(self, percent: int) -> list["Study"]:
        """Cut the training period into chunks, and study a few that lie evenly apart and have enough reference."""
        count, train = 100 // percent, self.split.train
        numbers = np.full(len(train), -1)
        numbers[train] = blocks(self.colocation.seconds[train], count)
        known = train & paired_rows(self.colocation)
        steps = pd.Series(self.colocation.seconds[known]).groupby(numbers[known]).nunique()
        usable, taken = steps.index[steps >= LEAST_STEPS_FOR_HEAD].to_numpy(), min(count, MAX_CHUNKS)
        places = [(2 * n + 1) * count // (2 * taken) for n in range(taken)]
        return [self._training_on(numbers == usable[np.abs(usable - place).argmin()]) for place in places]

    def regression(self) -> Scores:
        """Score linear regression on the newest reading."""
        return examined(Recipe(kind=REGRESSION), self.colocation, self.split)

    def flattened(self, kind: str, source: "Study | None" = None) -> Scores:
        """Score a baseline that was trained on this sensor, or on `source` and then left as it is."""
        source, test = source or self, self.split.test
        model = Flattened.of(source.colocation, source.split.train).fit(kind, self.seed)
        values = Flattened.of(self.colocation, self.split.train).predict(model, test)
        return scores(values, self.colocation.table["reference"].to_numpy(np.float64)[test])

    def sens_bert(self, *, line: bool, pretrained: bool = True, source: "Study | None" = None) -> Scores:
        """Fine-tune on this sensor: from its own encoder, from that of `source`, or from a random one."""
        recipe = Recipe(
            kind="sens-bert",
            preset=self.preset,
            settings={"linear_path": line, "pretraining_rounds": 0},
            encoder=(source or self).encoder if pretrained else None,
            seed=self.seed,
        )
        return examined(recipe, self.colocation, self.split, for_later=not self.shuffled)

    def _training_on(self, train: Bools) -> "Study":
        chunk = replace(self, split=self.split._replace(train=train))
        chunk.encoder = self.encoder
        return chunk


MODELS: dict[str, Callable[[Study], Scores]] = {
    "Linear, newest reading": Study.regression,
    "Linear, flattened": partial(Study.flattened, kind="linear"),
    "Forest, flattened": partial(Study.flattened, kind="forest"),
    "Sens-BERT": partial(Study.sens_bert, line=False),
    "Sens-BERT, random encoder": partial(Study.sens_bert, line=False, pretrained=False),
    "Sens-BERT + line": partial(Study.sens_bert, line=True),
    "Sens-BERT + line, random encoder": partial(Study.sens_bert, line=True, pretrained=False),
}
CARRIED: dict[str, Callable[..., Scores]] = {
    "Linear, flattened": partial(Study.flattened, kind="linear"),
    "Forest, flattened": partial(Study.flattened, kind="forest"),
    "Sens-BERT": partial(Study.sens_bert, line=False),
    "Sens-BERT + line": partial(Study.sens_bert, line=True),
}


def cell(runs: Sequence[Scores]) -> str:
    """Write the mean R², and the mean RMSE with its standard deviation."""
    table = pd.DataFrame(runs)
    spread = f" ± {deviation:.1f}" if (deviation := table["rmse"].std()) >= 0.05 else ""
    return f"{fixed(table['r2'].mean(), 2)} ({figure(table['rmse'].mean())}{spread})"


def rows(columns: Sequence[Sequence[Study]]) -> Iterator[list[str]]:
    """Score every model on each column's studies."""
    for name, model in MODELS.items():
        yield [name, *(cell([model(study) for study in studies]) for studies in columns)]


def transfer_rows(first: Sequence[Study], second: Sequence[Study]) -> Iterator[list[str]]:
    """Carry each model from one sensor to the other. Only Sens-BERT then learns from the new sensor's reference."""
    directions = [list(zip(*pair, strict=True)) for pair in ((first, second), (second, first))]
    for name, model in CARRIED.items():
        yield [name, *(cell([model(study, source=other) for study, other in pairs]) for pairs in directions)]


@click.command(help=__doc__)
@folder_argument
@click.option("--experiment", "experiments", multiple=True, type=click.IntRange(1, 3), help="[default: all]")
@click.option("--outliers", default="keep", show_default=True, type=click.Choice(OUTLIER_RULES))
@click.option("--preset", default="fast", show_default=True, type=click.Choice(PRESET_NAMES))
@click.option("--seeds", default=2, show_default=True, type=click.IntRange(1), help="For forward splits of all data.")
def main(folder: Path, experiments: tuple[int, ...], outliers: str, preset: str, seeds: int) -> None:
    """Print the tables."""
    sensors = {name: example(folder, "ispra", sensor) for name, sensor in SENSORS.items()}
    scratch = Path(click.get_current_context().with_resource(TemporaryDirectory()))

    def study(name: str, seed: int, *, shuffle: bool = False) -> Study:
        split = Division(0.9, shuffle).split(sensors[name], outliers, seed)
        return Study(sensors[name], split, shuffle, preset, seed, scratch / f"{name}-{seed}-{shuffle}")

    forward = {name: [study(name, seed) for seed in range(seeds)] for name in sensors}
    click.echo("Each cell is R² (RMSE in µg/m³).")
    if not experiments or 1 in experiments:
        columns = {f"{name}, forward": studies for name, studies in forward.items()}
        columns |= {f"{name}, shuffled": [study(name, 0, shuffle=True)] for name in sensors}
        print_table("1. Calibration.", ["Model", *columns], rows(list(columns.values())))
    if not experiments or 2 in experiments:
        for name, studies in forward.items():
            header = ["Model", *(f"{percent}%" for percent in PERCENTS)]
            print_table(f"2. Scarce reference, {name}.", header, rows([studies[0].chunks(p) for p in PERCENTS]))
    if not experiments or 3 in experiments:
        first, second = SENSORS
        header = ["Model", f"{first} from {second}", f"{second} from {first}"]
        print_table("3. Transfer.", header, transfer_rows(forward[first], forward[second]))


if __name__ == "__main__":
    main()
