"""Small real bundles of every kind, each trained once per session on the same simulated co-location."""

import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from gateway.core.rings import Windows
from trainer.models import PUBLISHED

QUICK = {
    "cnn": {"rounds": 3},
    "gbr": {"rounds": 6},
    "mlp": {"rounds": 3},
    "lstm": {"rounds": 2, "units": [8]},
    "sens-bert": {"rounds": 2, "pretraining_rounds": 1},
}
WINDOW = 8


@cache
def simulated(**simulation):
    """By default three devices, `pm25`, `temperature` and `humidity`, every ten minutes for eight days."""
    from trainer.data.loading import load
    from trainer.data.settings import Training

    return load(Training(simulate={"days": 8, **simulation}))


@cache
def outcome_of(kind):
    from trainer.formulas import publish
    from trainer.models.catalog import FAMILIES
    from trainer.recipe import Recipe
    from trainer.training import train

    if kind in PUBLISHED:
        return publish(FAMILIES[kind])
    window = None if kind == "linear" else WINDOW
    return train(simulated(), Recipe(kind=kind, settings=QUICK.get(kind, {}), window=window, quantization="float32"))


@pytest.fixture(scope="session")
def bundle_of(tmp_path_factory):
    """`bundle_of("cnn")` is a bundle's folder, which all tests share: copy it before changing it."""
    from trainer.bundles import write_bundle

    @cache
    def folder_of(kind):
        folder = tmp_path_factory.mktemp(kind)
        write_bundle(folder, outcome_of(kind).package.files)
        return folder

    return folder_of


def run_trainer(*arguments, exit_code=0):
    """Run the command in this process, which has TensorFlow loaded already, and return what it printed."""
    from trainer.cli import main

    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def tidy_file(path, table):
    table.to_csv(path, index=False, date_format="%Y-%m-%dT%H:%M:%SZ")
    return path


def steady(calibrator, **inputs):
    """Calibrate full windows in which each input stays at the given values, or else at its training mean."""
    manifest = calibrator.manifest
    newest = np.stack(np.broadcast_arrays(*(np.atleast_1d(inputs.get(v.name, v.centre)) for v in manifest.inputs)), 1)
    means = np.repeat(newest[:, None], manifest.window, axis=1).astype(np.float32)
    return calibrator.estimate(Windows(means, np.full(newest.shape, manifest.readings_per_step)))


def load_on_old_runtime(*folders):
    """Have tflite-runtime 2.14 load bundles, which proves each on its test vectors."""
    program = "import sys, pathlib, gateway.bundle as b; [b.load_bundle(pathlib.Path(f)) for f in sys.argv[1:]]"
    run_on_old_runtime(program, *folders)


def run_on_old_runtime(program, *arguments):
    if not (python := os.environ.get("CALIBRAIR_OLD_RUNTIME_PYTHON")):
        pytest.skip("set CALIBRAIR_OLD_RUNTIME_PYTHON to a Python with the base install, on tflite-runtime 2.14")
    guard = "import tflite_runtime, importlib.util; assert not importlib.util.find_spec('ai_edge_litert')\n"
    command = [python, "-c", guard + program, *arguments]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
