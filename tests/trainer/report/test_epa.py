import numpy as np
import pandas as pd
import pytest

from tests.rigs.reports import START, readings
from trainer.report.epa import assess
from trainer.report.sites import side_by_side


def checks_of(rows, quantity="pm25", unit="µg/m³"):
    return (
        assess({"1h": rows.rename(columns={"pm25": "model"})}, ["model"], quantity, unit).periods["1h"].checks["model"]
    )


def failed(checks):
    return {name for name, check in checks.items() if check.passed is False}


def test_figures_follow_the_toolkits_formulas():
    rows = readings({"a": 1, "b": -1, "c": 3}, count=10)
    checks, level = checks_of(rows), rows["reference"].mean()
    assert checks["intercept"].figures == pytest.approx({"lowest": -1, "highest": 3})
    assert checks["slope"].figures == checks["r2"].figures == pytest.approx({"lowest": 1, "highest": 1})
    error, sd = np.sqrt(11 / 3), np.sqrt(10 * 8 / 29)
    assert checks["error"].figures == pytest.approx({"rmse": error, "nrmse": 100 * error / level})
    assert checks["precision"].figures == pytest.approx({"sd": sd, "cv": 100 * sd / (level + 1)})
    assert all(check.passed for check in checks.values())


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        ({"a": 4.9}, set()),
        ({"a": 5.1}, {"intercept"}),
        ({"a": 0, "b": 0, "c": 5.1}, {"intercept"}),
        ({"a": 8}, {"intercept", "error"}),
        ({"a": lambda reference: -0.36 * reference + 4}, {"slope"}),
        ({"a": lambda reference: 6 * (-1) ** np.arange(len(reference))}, {"r2"}),
        ({"a": 6.9, "b": -6.9}, {"intercept", "precision"}),
    ],
)
def test_each_target_fails_on_its_own_and_one_unit_is_enough(errors, expected):
    assert failed(checks_of(readings(errors))) == expected


def test_in_dirty_air_the_relative_limits_suffice_for_particles_only():
    rows = readings({"a": lambda reference: 0.1 * reference, "b": lambda reference: -0.1 * reference})
    rows[["pm25", "reference"]] *= 10
    assert checks_of(rows)["error"].figures["rmse"] > 15
    assert failed(checks_of(rows)) == set()
    assert failed(checks_of(rows, "no2", "ppb")) == {"error"}


def test_values_are_converted_to_the_targets_unit():
    checks = checks_of(readings({"a": 0.056}), "co", "mg/m³")
    assert checks["intercept"].figures["highest"] == pytest.approx(0.0489, abs=1e-4)
    assert checks["intercept"].passed


def test_error_pools_only_the_hours_in_which_all_units_reported():
    rows = readings({"a": 1, "b": 1})
    rows.loc[0, "pm25"] += 100
    assert checks_of(rows.drop(1))["error"].figures["rmse"] == pytest.approx(1)


def test_units_at_other_sites_or_times_are_not_side_by_side():
    elsewhere = readings({"c": 0}).assign(reference=lambda rows: rows["reference"].to_numpy()[::-1])
    later = readings({"d": 0}, start=START + pd.Timedelta(days=30))
    groups = side_by_side(pd.concat([readings({"a": 0, "b": 5}), elsewhere, later], ignore_index=True))
    assert sorted("".join(sorted(set(group["device"]))) for group in groups) == ["ab", "c", "d"]
    assert checks_of(pd.concat([elsewhere, later], ignore_index=True))["precision"].passed is None


def test_what_the_data_cannot_show_is_neither_passed_nor_failed():
    rows = readings({"a": 0}).assign(reference=5.0, model=5.0)
    period = assess({"1h": rows, "24h": rows[:4]}, ["model"], "pm25", "µg/m³").periods
    assert (period["1h"].met, period["1h"].tested) == (1, 1)
    assert period["24h"].checks == {}


@pytest.mark.parametrize(
    ("quantity", "unit", "reason"),
    [
        (None, None, "--quantity"),
        ("pm1", "µg/m³", "none for pm1"),
        ("o3", "mV", "mV does not"),
        ("o3", "ppb", "coarser"),
    ],
)
def test_says_why_there_is_no_assessment(quantity, unit, reason):
    assert reason in assess({"24h": readings({"a": 0})}, ["pm25"], quantity, unit).not_assessed
