from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gateway.core.errors import UserError
from gateway.core.quality import Quality
from tests.bundles import QUICK, WINDOW, outcome_of, simulated, steady
from trainer.recipe import Recipe
from trainer.training import train


def trained(table=None, kind="kernel", colocation=None, **options):
    colocation = colocation or simulated()
    colocation = colocation if table is None else replace(colocation, table=table.reset_index(drop=True))
    options = {"window": WINDOW, "settings": QUICK.get(kind, {}), "quantization": "float32"} | options
    return train(colocation, Recipe(kind=kind, **options))


def test_the_same_seed_gives_the_same_bundle():
    assert trained(kind="cnn").package.files == outcome_of("cnn").package.files


def test_another_seed_gives_another_model():
    assert trained(seed=1).package.model != outcome_of("kernel").package.model


def test_the_held_back_reference_informs_the_bundle_but_neither_the_choice_nor_the_scored_values():
    usual, table = outcome_of("auto"), simulated().table.copy()
    table.loc[usual.held_back.index, "reference"] *= 1.5
    changed = trained(table, "auto")
    columns = ["value", "lower", "upper", "linear"]
    pd.testing.assert_frame_equal(changed.held_back[columns], usual.held_back[columns])
    assert changed.package.manifest.training["candidates"] == usual.package.manifest.training["candidates"]
    assert steady(changed.package.calibrator).value > 1.05 * steady(usual.package.calibrator).value


def test_auto_says_what_it_chose_and_why():
    outcome = outcome_of("auto")
    assert "folds of later data from unseen devices" in outcome.notes[0]
    for name, row in outcome.package.manifest.training["candidates"].items():
        assert any(f"{name} ({row['error']:.2f} alone)" in note for note in outcome.notes)


@pytest.mark.parametrize(("column", "value"), [("pm25", 1600), ("pm25", 250), ("reference", 985), ("humidity", 65535)])
def test_a_few_faulty_rows_do_not_bend_the_fit(column, value):
    table = simulated().table.copy()
    rows = table.dropna().query("humidity < 70 and reference < 20").index[::100]
    table.loc[rows, column] = value
    outcome, clean = trained(table), outcome_of("kernel")
    inputs = {"pm25": [10, 20, 200]}
    assert steady(outcome.package.calibrator, **inputs).value == pytest.approx(
        steady(clean.package.calibrator, **inputs).value, rel=0.05
    )
    assert "with an extreme value" in outcome.notes[0]
    assert steady(outcome.package.calibrator, pm25=250).flags & Quality.OUT_OF_RANGE


def test_little_data_gets_a_straight_line_from_auto_and_a_refusal_from_a_network():
    table = simulated().table.dropna().head(3 * 50)
    outcome = trained(table, "auto")
    assert outcome.package.manifest.training["family"]["kind"] == "linear"
    assert "Chose linear" in outcome.notes[0]
    with pytest.raises(UserError, match="use --model linear"):
        trained(table, "cnn")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.head(30), "a calibration needs 24"),
        (lambda table: table.assign(reference=np.nan), "only 0 steps"),
        (lambda table: table.assign(reference=5.0), "reference is 5 throughout"),
        (lambda table: table.assign(pm25=0.0), "pm25 is 0 throughout"),
    ],
)
def test_data_that_can_teach_nothing_is_refused(change, message):
    with pytest.raises(UserError, match=message):
        trained(change(simulated().table), "auto")


def test_the_signal_alone_is_enough():
    outcome = trained(colocation=replace(simulated(), inputs=("pm25",)))
    assert outcome.package.manifest.scores["model"]["r2"] > 0.5


def test_a_covariate_that_is_constant_or_absent_does_no_harm():
    table = simulated().table.assign(temperature=20.0, pressure=np.nan)
    outcome = trained(table, colocation=replace(simulated(), inputs=(*simulated().inputs, "pressure")))
    assert outcome.package.manifest.scores["model"]["r2"] > 0.85


def test_a_signal_that_falls_with_concentration_is_learned():
    table = simulated().table.assign(pm25=lambda table: 5000 - 30 * table["pm25"])
    outcome = trained(table, colocation=replace(simulated(), quantity="no2", unit="ppb"))
    assert outcome.package.manifest.scores["model"]["r2"] > 0.85


def test_a_coarser_reference_trains_on_partial_steps_and_widens_their_interval():
    table = simulated().table.copy()
    table["reference"] = table.groupby(table["time"].dt.floor("h"))["reference"].transform("mean")
    manifest = trained(table, colocation=replace(simulated(), reference_cadence=3600)).package.manifest
    assert (manifest.step, manifest.readings_per_step) == (3600, 6)
    assert manifest.interval.partial > 0


def test_repeats_are_averaged_in_one_file():
    outcome = trained(repeats=3)
    assert [member["kind"] for member in outcome.package.manifest.training["family"]["members"]] == ["kernel"] * 3
    single = steady(outcome_of("kernel").package.calibrator).value
    assert single != steady(outcome.package.calibrator).value == pytest.approx(single, rel=0.05)


def test_inputs_that_are_each_in_range_but_never_came_together_widen_the_interval():
    calibrator = outcome_of("kernel").package.calibrator
    _, temperature, humidity = calibrator.manifest.inputs
    found = steady(
        calibrator, temperature=temperature.deciles[-1], humidity=[humidity.deciles[0], humidity.deciles[-1]]
    )
    assert not found.flags.any()
    dry, muggy = (found.upper - found.lower) / found.value
    assert muggy > 1.3 * dry


def test_smoke_in_humid_air_is_still_corrected_for_the_water_in_it():
    calibrator = outcome_of("kernel").package.calibrator
    dry, humid = steady(calibrator, pm25=10 * calibrator.manifest.inputs[0].high, humidity=[40, 90]).value
    assert dry > 1.5 * humid
