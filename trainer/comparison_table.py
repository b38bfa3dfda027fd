"""A comparison's results, for the terminal and as CSV."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from rich import box, get_console
from rich.table import Table
from rich.text import Text

from gateway.csvtext import inert
from gateway.files import replacing
from trainer.comparison import Result
from trainer.data.colocation import Colocation
from trainer.report.wording import figure, fixed
from trainer.terminal import say

METRICS = ("r2", "rmse", "mae", "mbe", "crmse")


def tabulated(results: Sequence[Result]) -> pd.DataFrame:
    """Return one row for each result."""
    return pd.DataFrame(
        {
            "model": result.model,
            "inputs": " + ".join(result.inputs),
            "split": str(result.division),
            "seed": result.seed,
            "trained": result.trained,
            "tested": result.tested,
            **{name: result.scores.get(name, float("nan")) for name in METRICS},
            "cpu_seconds": round(result.cpu_seconds, 2),
        }
        for result in results
    )


def save(results: Sequence[Result], path: Path) -> None:
    """Write a CSV file."""
    rows = tabulated(results)
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(rows.assign(inputs=rows["inputs"].map(inert)).to_csv(index=False, float_format="%.6g").encode())


def show(results: Sequence[Result], colocation: Colocation) -> None:
    """Print a table for each split, with a row for each model and a column for each set of inputs."""
    rows = tabulated(results)
    numbers = {inputs: number for number, inputs in enumerate(rows["inputs"].unique(), 1)}
    say("", *(f"Set {number}: {inputs}" for inputs, number in numbers.items()))
    unit = f" in {colocation.unit}" if colocation.unit else ""
    for split, own in rows.groupby("split", sort=False):
        runs = f", mean of {count} runs" if (count := own["seed"].nunique()) > 1 else ""
        sizes = f"{own['trained'].mean():,.0f} readings train and {own['tested'].mean():,.0f} test"
        say("", f"Split {split}: {sizes}. RMSE{unit} and (R²){runs}:")
        get_console().print(_table(own, numbers))
    if any(result.division.shuffle for result in results):
        say("A shuffled split tests amid the training data. Only a forward split says how a model will do later.")
    if colocation.simulated:
        say("The data is SIMULATED, so this ranking says nothing about real sensors.")


def _table(rows: pd.DataFrame, numbers: dict[str, int]) -> Table:
    table = Table("", box=box.SIMPLE_HEAD)
    for number in numbers.values():
        table.add_column(f"Set {number}", justify="right", overflow="fold")
    for model, own in rows.groupby("model", sort=False):
        means = own.groupby("inputs")[["rmse", "r2"]].mean().reindex(list(numbers))
        table.add_row(Text(str(model)), *(f"{figure(rmse)} ({fixed(r2)})" for rmse, r2 in means.to_numpy()))
    return table
