import json
import subprocess
import sys

import pytest

from gateway.bundle import load_bundle, read_manifest
from tests.bundles import run_trainer, simulated, steady, tidy_file


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tidy_file(tmp_path / "data.csv", simulated().table)


def in_new_process(*arguments, epilogue=""):
    program = f"import sys\nfrom trainer.cli import main\ntry:\n    main()\nfinally:\n    {epilogue or 'pass'}"
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=False)


def test_a_tidy_file_becomes_a_bundle_and_a_table_without_library_noise(tmp_path):
    done = in_new_process("export", "--sensor", "roof", "--data", "data.csv", "--model", "kernel")
    assert (done.returncode, done.stderr) == (0, "")
    manifest = load_bundle(tmp_path / "models" / "roof").manifest
    assert manifest.provenance.sources == ("data.csv",)
    assert not manifest.provenance.simulated
    assert manifest.training["quantization"] != "float32"
    for text in ("held-back", "Raw signal", "Linear regression", manifest.model_id):
        assert text in done.stdout


@pytest.mark.parametrize("arguments", [["--help"], ["export", "--help"], ["export", "--config", "absent.yaml"]])
def test_help_and_config_errors_import_nothing_heavy(arguments):
    done = in_new_process(*arguments, epilogue="print({'tensorflow', 'pandas'} & set(sys.modules))")
    assert done.stdout.endswith("set()\n")


def test_the_config_names_the_model_and_flags_override_it(tmp_path):
    training = {"simulate": {"days": 8}, "model": "kernel", "window": 4, "seed": 3}
    (tmp_path / "config.yaml").write_text(json.dumps({"sensors": {"sim": {"bundle": "out", "training": training}}}))
    options = "--window", 6, "--step", "30min", "--set", "num_features=16", "--tune", 0.01, "--quantization", "float32"
    output = run_trainer("export", "--sensor", "sim", *options)
    manifest = read_manifest(tmp_path / "out")
    assert (manifest.kind, manifest.window, manifest.step, manifest.training["seed"]) == ("kernel", 6, 1800, 3)
    assert manifest.training["family"]["num_features"] == 16
    assert "SIMULATED" in output
    assert "Tuning" in output


def test_a_formula_needs_no_data_and_names_its_input(tmp_path):
    output = run_trainer("export", "--model", "barkjohn-2021", "--out", "out")
    assert "`pm25_cf1`, the sensor's CF=1" in output
    assert read_manifest(tmp_path / "out").scores == {}


def test_a_formula_takes_settings_and_is_scored_on_data(tmp_path):
    run_trainer("export", "--model", "kappa-kohler", "--set", "kappa=0.33", "--data", "data.csv", "--out", "out")
    calibrator = load_bundle(tmp_path / "out")
    assert steady(calibrator, pm25=12, humidity=50).value == pytest.approx(10)
    assert calibrator.manifest.scores["model"]["rmse"] < calibrator.manifest.scores["raw"]["rmse"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model forest", "one of auto, linear"),
        ("--set dropout=0.2", "--set needs one kind"),
        ("--model cnn --set depth=2", "cnn has no such setting; it has activation"),
        ("--model cnn --set dropout=2", "--set dropout: value must be lower than 1"),
        ("--model cnn --preset paper", "are for --model sens-bert"),
        ("--tune", "name another model"),
        ("--window 0", "window"),
        ("--step soon", "must be a duration"),
        ("--encoder absent", "name a folder that `trainer pretrain` wrote"),
        ("--model epa-smoke --quantization int8", "exact formula"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(tmp_path, options, message):
    assert message in run_trainer("export", "--data", "data.csv", "--out", "out", *options.split(), exit_code=78)
    assert not (tmp_path / "out").exists()
