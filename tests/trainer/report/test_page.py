from dataclasses import replace

import numpy as np
import pytest

from gateway.bundle import load_bundle
from gateway.core.manifest import Variable
from tests.bundles import outcome_of
from tests.rigs.formulas import mean_bundle
from tests.rigs.reports import Report, readings
from trainer.data.colocation import Colocation
from trainer.delivery import deliver
from trainer.evaluation import evaluate
from trainer.report.writing import write_report

INPUTS = ("pm25", "temperature", "humidity")
PLOTS = {"time_series", "scatter", "error_cdf", "target_diagram", "by_decile", "by_humidity", "coverage"}


@pytest.fixture
def report_of(tmp_path):
    def write(table, *, bundle=(), step=3600, **fields):
        folder = mean_bundle(tmp_path / "bundle", window=1, step=step, **dict(bundle))
        colocation = Colocation(table, INPUTS, {}, "pm25", "µg/m³", step, step, **fields)
        write_report(tmp_path / "report.html", evaluate(folder, load_bundle(folder), colocation))
        return Report(tmp_path / "report.html")

    return write


def test_an_export_comes_with_a_whole_report(tmp_path):
    outcome = outcome_of("cnn")
    deliver(replace(outcome, notes=["Chose well.", "Warning: the test was short."]), tmp_path)
    report, manifest = Report(tmp_path / "report.html"), outcome.package.manifest

    assert set(report.plots) == {*PLOTS, "loss_curves"}
    assert all(address.startswith("data:") for address in report.addresses)
    test, model = report.figures["test"], report.figures["model"]
    for estimate, scores in manifest.scores.items():
        assert {key: test["scores"]["readings"][estimate][key] for key in scores} == pytest.approx(scores)
    assert f"Typical error (RMSE) {manifest.scores['model']['rmse']:#.3g} µg/m³" in report.text
    assert (model["sha256"], model["size_bytes"]) == (manifest.model_sha256, (tmp_path / "model.tflite").stat().st_size)
    assert 0 < model["latency_microseconds"]["batched"] < 1e5
    assert report.text.startswith("Simulated: PM2.5")
    assert "The test data is simulated" in report.figures["cautions"][0]
    assert "The test was short." in report.figures["cautions"]
    for phrase in ("Chose well.", "those of a twin", "not a certification", "no unit has 5 complete means"):
        assert phrase in report.text


def test_a_formula_without_data_says_that_it_is_untested_and_replaces_the_old_report(tmp_path):
    (tmp_path / "report.html").write_text("of another model")
    deliver(outcome_of("barkjohn-2021"), tmp_path)
    report = Report(tmp_path / "report.html")
    assert (report.figures["test"], report.plots) == (None, {})
    assert "not tested on your sensors" in report.text
    assert "doi:10.5194/amt-14-4617-2021" in report.text


def test_targets_and_a_clock_offset_are_on_the_page(report_of):
    clock = "Clock offset: 1h."
    report = report_of(readings({"a": 5.5, "b": 0}), clock=clock, clock_offset=3600, notes=(clock, "Read 480 rows."))
    assert "US EPA targets met 4 of 5 24-hour means" in report.text
    assert "Intercept 0 ± 5 µg/m³ 0 to 5.50 Fail" in report.text
    assert report.figures["cautions"][0] == clock
    assert report.figures["notes"] == ["Read 480 rows."]
    assert "imulated" not in report.text


def test_users_text_stays_text(report_of):
    evil = "</td><script>alert(1)</script>$\\frac{$\x07 空気"
    target = Variable(name="x", unit=f"<b>{evil}", centre=0, scale=1, low=0, high=1)
    report = report_of(
        readings({evil: 1}),
        bundle={"target": target, "quantity": evil},
        sources=(evil,),
        notes=(f"`{evil}` {{{{ 1 }}}} `",),
    )
    assert "script" not in report.tags
    assert f"{evil} {{{{ 1 }}}} `" in report.text
    assert "<script>alert(1)</script>$\\frac{$" in report.plots["time_series"]
    assert report.figures["test"]["devices"][0]["name"] == evil


def test_a_signal_in_another_unit_is_not_passed_off_as_an_error(report_of):
    target = Variable(name="o3", unit="ppb", centre=0, scale=1, low=0, high=1)
    report = report_of(
        readings({"a": lambda reference: 99 * reference}), bundle={"target": target, "quantity": "o3", "gain": 0.01}
    )
    assert "only its correlation can be compared" in report.text
    assert "Raw signal" not in report.plots["error_cdf"]
    periods = report.figures["test"]["epa"]["periods"]
    assert {name: list(period["checks"]) for name, period in periods.items()} == {"1h": ["model"]}


@pytest.mark.parametrize(
    "table",
    [
        readings({"a": 1}, count=1),
        readings({"a": 0, "b": 0}, count=30).assign(pm25=0.0, reference=0.0, humidity=np.nan),
        readings({"a": lambda reference: 1e30 * (reference > 30)}),
    ],
    ids=["one reading", "all zero", "absurd values"],
)
def test_degenerate_data_still_gets_a_page(report_of, table):
    report = report_of(table)
    assert report.figures["test"]["counts"]["readings"] == len(table)
    assert {"time_series", "scatter"} <= set(report.plots)
    assert not {"nan", "inf", "None"} & set(report.text.split())


def test_a_large_fleet_keeps_the_page_small_and_the_scores_exact(report_of, tmp_path):
    errors = {f"unit {number}": number / 10 for number in range(60)}
    report = report_of(readings(errors, count=4000, every="1min"), step=60)
    assert (tmp_path / "report.html").stat().st_size < 800_000
    test = report.figures["test"]
    assert test["scores"]["readings"]["model"]["mbe"] == pytest.approx(2.95, abs=1e-5)
    assert len(test["devices"]) == 60
    assert "unit 59 (highest RMSE of 60 units)" in report.plots["time_series"]
    assert "lists all 60 units" in report.text
