"""Repeat Table 4 of the CO paper for its data set 1, with shuffled and with consecutive splits.

The paper is "Low-Cost CO Sensor Calibration Using One Dimensional Convolutional Neural Network". FOLDER holds uci/.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import click

from benchmarks.datasets import example, folder_argument
from benchmarks.markdown import print_table
from trainer.comparison import Division, compare, scenarios
from trainer.comparison_table import tabulated
from trainer.data.colocation import Colocation
from trainer.recipe import Recipe
from trainer.report.wording import fixed

MODELS = {"MLR": "regression", "RFR": "forest", "GBR": "boosting", "MLP": "mlp", "LSTM": "lstm", "1DCNN": "cnn"}
PUBLISHED = {
    # By share of training and scenario: R², then RMSE in ppm, in the order of MODELS.
    (0.9, 1): ((0.803, 0.806, 0.805, 0.810, 0.808, 0.811), (0.554, 0.554, 0.556, 0.551, 0.545, 0.541)),
    (0.9, 2): ((0.812, 0.837, 0.838, 0.833, 0.838, 0.841), (0.543, 0.508, 0.506, 0.526, 0.501, 0.502)),
    (0.9, 3): ((0.905, 0.924, 0.923, 0.923, 0.925, 0.924), (0.384, 0.346, 0.349, 0.350, 0.344, 0.344)),
    (0.2, 1): ((0.767, 0.770, 0.771, 0.768, 0.780, 0.781), (0.613, 0.609, 0.609, 0.613, 0.600, 0.598)),
    (0.2, 2): ((0.779, 0.781, 0.781, 0.786, 0.798, 0.805), (0.597, 0.594, 0.594, 0.588, 0.572, 0.564)),
    (0.2, 3): ((0.882, 0.899, 0.897, 0.896, 0.900, 0.904), (0.437, 0.404, 0.409, 0.415, 0.405, 0.396)),
}
BARE_LOOKBACK = {"boosting": 1, "mlp": 1, "lstm": 3, "cnn": 3}


def papers_rows(folder: Path) -> Colocation:
    """Keep the reference in the paper's 6,941 rows: those that have the NO2 and NOx references too."""
    colocation = example(folder, "uci", "uci-co")
    others = example(folder, "uci", "uci-co", inputs={"s1": "PT08.S1(CO)", "a": "NO2(GT)", "b": "NOx(GT)"}).table
    table = colocation.table
    kept = table["time"].isin(others.dropna()["time"])
    return replace(colocation, table=table.assign(reference=table["reference"].where(kept)))


def recipes(*, bare: bool) -> dict[str, Recipe]:
    """Return the six models on default settings or, if `bare`, with the paper's short windows and no straight line."""
    return {
        name: Recipe(kind=kind, settings={"lookback": BARE_LOOKBACK[kind], "patched": False, "linear_path": False})
        if bare and kind in BARE_LOOKBACK
        else Recipe(kind=kind)
        for name, kind in MODELS.items()
    }


def rows(colocation: Colocation, models: Mapping[str, Recipe], share: float, shuffles: int) -> Iterator[list[str]]:
    """Yield each scenario's published, shuffled and consecutive row."""
    for number, inputs in enumerate(scenarios(colocation.inputs), 1):
        yield [f"SC{number}", "published", *map(_cell, *PUBLISHED[share, number])]
        for order, seeds in {"shuffled": range(shuffles), "consecutive": range(1)}.items():
            division = Division(share, shuffle=order == "shuffled")
            results = tabulated(list(compare(colocation, models, [inputs], [division], outliers="keep", seeds=seeds)))
            by_model = results.groupby("model", sort=False)
            spread = f" (R² ± {by_model['r2'].std().mean():.3f})" if len(seeds) > 1 else ""
            yield ["", order + spread, *map(_cell, by_model["r2"].mean(), by_model["rmse"].mean())]


def _cell(r2: float, rmse: float) -> str:
    return f"{fixed(r2)} ({rmse:.3f})"


@click.command(help=__doc__)
@folder_argument
@click.option("--shuffles", default=5, show_default=True, type=click.IntRange(1), help="How many to average.")
@click.option("--bare", is_flag=True, help="Use the paper's short windows, and no straight line under the models.")
def main(folder: Path, shuffles: int, bare: bool) -> None:
    """Print a table for each split."""
    colocation = papers_rows(folder)
    for share in (0.9, 0.2):
        title = f"R² (RMSE in ppm), training on {share:.0%} of {colocation.table['reference'].count():,} rows."
        print_table(title, ["Inputs", "Split", *MODELS], rows(colocation, recipes(bare=bare), share, shuffles))


if __name__ == "__main__":
    main()
