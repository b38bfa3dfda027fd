"""Score the exported model on later data, beside the three models that the field uses.

FOLDER holds uci/, denver/, delhi/ and ispra/. A ratio is an RMSE over that of the best of the three on the same task.
"""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean, geometric_mean

import click
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression

from benchmarks.datasets import folder_argument
from benchmarks.markdown import print_table
from benchmarks.tasks import TASKS, Task
from trainer.comparison import examined
from trainer.models import LEARNED
from trainer.prediction import predictions
from trainer.recipe import Recipe
from trainer.report.evidence import column
from trainer.report.metrics import coverage, rmse
from trainer.report.wording import figure
from trainer.screening import screen
from trainer.training import train

PEERS = {
    "Linear": LinearRegression(),
    "Forest": RandomForestRegressor(min_samples_leaf=3, random_state=0),
    "Boosting": HistGradientBoostingRegressor(random_state=0),
}


def peer_errors(task: Task) -> list[float]:
    """Fit scikit-learn's models to the newest reading, and return their RMSEs."""
    inputs, known, tested = (
        list(task.colocation.inputs),
        task.training.table.dropna(),
        task.colocation.table[task.split.test],
    )
    return [
        rmse(peer.fit(known[inputs], known["reference"]).predict(tested[inputs]).clip(0), column(tested, "reference"))
        for peer in PEERS.values()
    ]


def exported(task: Task, kind: str) -> tuple[float, float, float]:
    """Export on default settings, and return the TFLite file's RMSE, its interval's coverage, and the CPU seconds."""
    started = time.process_time()
    calibrator = train(task.training, Recipe(kind=kind)).package.calibrator
    seconds, table = time.process_time() - started, task.colocation.table
    found, reference = predictions(calibrator, table, task.split.test), column(table[task.split.test], "reference")
    value, lower, upper = (column(found, name) for name in ("value", "lower", "upper"))
    return rmse(value, reference), coverage(lower, upper, reference), seconds


def headline_rows(tasks: dict[str, Task], peers: dict[str, list[float]], kind: str) -> Iterator[list[str]]:
    """Yield each task's row, then the means."""
    ratios, covered = [], []
    for name, task in tasks.items():
        error, share, seconds = exported(task, kind)
        ratios.append(error / min(peers[name]))
        covered.append(share)
        errors = map(figure, [*peers[name], error])
        yield [name, task.colocation.unit or "", *errors, f"{ratios[-1]:.2f}", f"{share:.0%}", f"{seconds:.0f}"]
    peer_ratios = zip(*([error / min(errors) for error in errors] for errors in peers.values()), strict=True)
    means = [f"×{geometric_mean(own):.2f}" for own in (*peer_ratios, ratios)]  # noqa: RUF001
    yield ["Mean", "", *means, f"{geometric_mean(ratios):.2f}", f"{fmean(covered):.0%}", ""]


def family_rows(tasks: dict[str, Task], peers: dict[str, list[float]], kinds: Sequence[str]) -> Iterator[list[str]]:
    """Yield each task's ratios for single families, which are trained once and not converted, then the means."""
    ratios = []
    for name, task in tasks.items():
        usable = task.split.train.copy()
        usable[task.split.train] = screen(task.training, "faults", [])
        split = task.split._replace(train=usable)
        ratios.append(
            [examined(Recipe(kind=kind), task.colocation, split)["rmse"] / min(peers[name]) for kind in kinds]
        )
        yield [name, *(f"{ratio:.2f}" for ratio in ratios[-1])]
    yield ["Mean", *(f"{geometric_mean(own):.2f}" for own in zip(*ratios, strict=True))]


@click.command(help=__doc__)
@folder_argument
@click.option("--task", "names", multiple=True, type=click.Choice(list(TASKS)), help="[default: all]")
@click.option("--model", default="auto", show_default=True, type=click.Choice(LEARNED))
@click.option("--families", is_flag=True, help="Also score each family alone.")
def main(folder: Path, names: tuple[str, ...], model: str, families: bool) -> None:
    """Print the tables."""
    tasks = {name: TASKS[name](folder) for name in names or TASKS}
    peers = {name: peer_errors(task) for name, task in tasks.items()}
    header = ["Task", "Unit", *PEERS, f"`{model}`", "Ratio", "Coverage", "CPU, s"]
    print_table("RMSE on later data. Means of ratios are geometric.", header, headline_rows(tasks, peers, model))
    if families:
        kinds = [kind for kind in LEARNED if kind != "auto"]
        header = ["Task", *(f"`{kind}`" for kind in kinds)]
        print_table("Ratios of single families.", header, family_rows(tasks, peers, kinds))


if __name__ == "__main__":
    main()
