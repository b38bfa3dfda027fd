import subprocess
import sys

import pytest

from gateway.core.manifest import Provenance
from tests.bundles import run_trainer, tidy_file
from tests.rigs.formulas import mean_bundle
from tests.rigs.reports import Report, readings

REFUSED = 78
TRAINED = Provenance(devices=("a",), rows=120, start="2026-03-01T00:00:00Z", end="2026-03-05T23:00:00Z")
BASELINE = {"level": 20, "centres": {"pm25": 20, "humidity": 50}, "weights": [1, 0]}


@pytest.fixture
def arguments(tmp_path, monkeypatch):
    """Write a table, and a bundle that halves its signal, and return the command that evaluates one on the other."""
    monkeypatch.chdir(tmp_path)

    def write(table, **changes):
        mean_bundle(tmp_path / "bundle", gain=0.5, window=1, step=3600, **changes)
        return "evaluate", "--bundle", "bundle", "--data", tidy_file(tmp_path / "new.csv", table)

    return write


def doubled(*devices, **options):
    """Halved, the signal reads 1 too high."""
    return readings(dict.fromkeys(devices, lambda reference: reference + 2), **options)


def test_scores_a_bundle_without_tensorflow(arguments, tmp_path):
    table = doubled("b", "c")
    program = "import sys; sys.modules.update(tensorflow=None, keras=None); from trainer.cli import main; main()"
    command = [sys.executable, "-c", program, *arguments(table, training={"baseline": BASELINE})]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "24-hour means meet 5 of 5 US EPA targets" in done.stdout

    report = Report(tmp_path / "evaluation.html")
    scores = report.figures["test"]["scores"]["readings"]
    assert (scores["model"]["rmse"], scores["model"]["coverage"]) == pytest.approx((1, 1), abs=1e-4)
    assert scores["raw"]["mbe"] == pytest.approx(table["reference"].mean() + 2)
    assert scores["linear"] == pytest.approx(scores["raw"], abs=1e-4)
    assert report.figures["cautions"] == []
    assert str(tmp_path) not in report.text + str(report.figures)


def test_leaves_out_what_the_model_was_trained_on(arguments, tmp_path):
    output = run_trainer(*arguments(doubled("a", "b"), provenance=TRAINED), "--out", "reports/march.html")
    assert "Left out 120 readings from the units and period of training" in output
    assert "Other units gave 33% of these readings during the training period" in output
    devices = Report(tmp_path / "reports/march.html").figures["test"]["devices"]
    assert {(d["name"], d["readings"], d["in_training"]) for d in devices} == {("a", 120, True), ("b", 240, False)}


def test_training_data_alone_is_refused_or_else_marked(arguments, tmp_path):
    command = arguments(doubled("a", count=120), provenance=TRAINED)
    assert "--keep-seen" in run_trainer(*command, exit_code=REFUSED)
    run_trainer(*command, "--keep-seen", "--out", "bundle")
    assert "not an independent test: 100% of the readings" in Report(tmp_path / "bundle/evaluation.html").text


def test_faults_count_and_are_named(arguments):
    table = doubled("a")
    table.loc[100, "pm25"] = 5000
    output = run_trainer(*arguments(table))
    assert "include 1 reading with an extreme value" in output
    assert "Without such faults the RMSE is 1.00" in output
    assert "own mean was closer" in output


@pytest.mark.parametrize(
    ("out", "message"), [("bundle/manifest.html", "manifest.json is not a report"), ("new.csv", "such as new.html")]
)
def test_overwrites_nothing_but_a_report(arguments, out, message):
    assert message in run_trainer(*arguments(doubled("a")), "--out", out, exit_code=REFUSED)


def test_mistakes(arguments):
    assert "--bundle" in run_trainer("evaluate", "--data", "new.csv", exit_code=2)
    assert "reference" in run_trainer(*arguments(doubled("a").drop(columns="reference")), exit_code=REFUSED)
    damaged = arguments(doubled("a"), training={"baseline": BASELINE | {"weights": [1]}})
    assert "training.baseline" in run_trainer(*damaged, exit_code=REFUSED)
