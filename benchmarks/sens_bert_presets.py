"""Compare the default Sens-BERT with the `paper` preset on the two Ispra tasks: error, training and inference.

FOLDER holds ispra/. Each preset is trained with several seeds, and scored and timed from its float32 TFLite
file on one thread.
"""

import time
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np

from benchmarks.datasets import folder_argument
from benchmarks.markdown import print_table
from benchmarks.tasks import TASKS, Task
from gateway.core.features import Features
from gateway.interpreter import LiteModel
from trainer.backend import keras
from trainer.conversion import convert, freeze
from trainer.examples import gather
from trainer.fitting import fit
from trainer.models.sens_bert import PRESETS
from trainer.report.metrics import rmse
from trainer.screening import screen
from trainer.validation import examples_for

NAMES = ("ispra-pms5003", "ispra-opcn3")
TESTED = 6400


def measure(task: Task, preset: str, seed: int) -> list[float]:
    """Return the RMSE, the CPU time of training and of one window, and the file's size."""
    keras.backend.clear_session()
    family, training = PRESETS[preset], task.training
    examples = examples_for(family, training, screen(training, "faults", []), seed=0)
    started = time.process_time()
    fitted = fit(family, examples, seed)
    seconds, windowing = time.process_time() - started, fitted.frame.windowing

    content = convert(freeze(fitted.network()))
    model = LiteModel(content)
    tested = gather(task.colocation, task.split.test, step=windowing.step, window=windowing.window, seed=0)
    tested = tested.thinned(TESTED)
    tensor = Features(windowing).tensor(tested.means)
    started = time.process_time()
    outputs = model(tensor)
    microseconds = 1e6 * (time.process_time() - started) / len(tensor)
    error = rmse(fitted.frame.unscaled(outputs[:, 0].astype(float)).clip(0), tested.reference)
    return [error, seconds, microseconds, len(content) / 1000]


def rows(folder: Path, names: tuple[str, ...], seeds: int) -> Iterator[list[str]]:
    """Yield a row for each task and preset."""
    for name in names:
        task = TASKS[name](folder)
        for preset in PRESETS:
            errors, *costs = np.transpose([measure(task, preset, seed) for seed in range(seeds)])
            accuracy = f"{errors.mean():.2f} ({errors.min():.2f} to {errors.max():.2f})"
            yield [name, f"`{preset}`", accuracy, *(f"{cost.mean():,.0f}" for cost in costs)]


@click.command(help=__doc__)
@folder_argument
@click.option("--task", "names", multiple=True, type=click.Choice(NAMES), default=NAMES, help="[default: both]")
@click.option("--seeds", type=click.IntRange(1), default=3, show_default=True)
def main(folder: Path, names: tuple[str, ...], seeds: int) -> None:
    """Print the table."""
    header = ["Task", "Preset", "RMSE, µg/m³", "Training, CPU s", "Inference, µs a window", "File, kB"]
    print_table("Sens-BERT's presets.", header, rows(folder, names, seeds))


if __name__ == "__main__":
    main()
