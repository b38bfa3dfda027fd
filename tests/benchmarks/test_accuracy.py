"""The accuracy benchmarks run end to end, on small simulated files in the layout of the real ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from benchmarks import forward
from benchmarks.co_paper import papers_rows
from benchmarks.datasets import example
from benchmarks.sens_bert import Study
from benchmarks.tasks import TASKS, UNSEEN_BOXES
from trainer.comparison import Division
from trainer.data.simulator import simulate

COLUMNS = {
    "time": "date",
    "pm25": "5310CAT",
    "temperature": "SHT31TE",
    "humidity": "SHT31HE",
    "reference": "ref_5310CAT",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    (folder / "ispra").mkdir()
    units = simulate(devices=5, days=6, step=600, seed=0).groupby("device", observed=True)
    for name, (_, own) in zip(("A", "B", *UNSEEN_BOXES), units, strict=True):
        own[list(COLUMNS)].rename(columns=COLUMNS).to_csv(folder / "ispra" / f"{name}.csv", index=False)
    return folder


def test_a_task_tests_later_rows_of_other_boxes(folder):
    task = TASKS["ispra-pms5003"](folder)
    trained, tested = task.training.table, task.colocation.table[task.split.test]
    assert (set(trained["device"].cat.categories), set(tested["device"])) == ({"A", "B"}, set(UNSEEN_BOXES))
    assert trained["time"].max() < tested["time"].min()


def test_the_forward_table_holds_the_ratio_to_the_best_peer(folder):
    done = CliRunner().invoke(forward.main, [str(folder), "--task", "ispra-pms5003", "--model", "linear"])
    assert done.exit_code == 0, done.output
    row = next(line for line in done.output.splitlines() if "ispra" in line)
    *peers, own, ratio = map(float, row.split("|")[3:8])
    assert ratio == pytest.approx(own / min(peers), abs=0.02)


def test_missing_data_is_named(folder):
    done = CliRunner().invoke(forward.main, [str(folder), "--task", "uci-co-90"])
    assert done.exit_code == 1
    assert "AirQualityUCI.csv" in done.output


@pytest.fixture
def study(folder, tmp_path):
    colocation = example(folder, "ispra", "pms5003")
    return Study(colocation, Division(0.9).split(colocation, "keep", 0), False, "fast", 0, tmp_path)


def test_a_baseline_carries_over_to_a_sensor_that_differs_only_in_gain(study):
    table = study.colocation.table
    other = replace(study, colocation=replace(study.colocation, table=table.assign(pm10=4 * table["pm10"])))
    assert other.flattened("linear", source=study) == pytest.approx(study.flattened("linear"))


def test_scarce_chunks_lie_apart_inside_the_training_period(study, tmp_path):
    study.encoder = tmp_path  # spares the pre-training
    masks = np.array([chunk.split.train for chunk in study.chunks(20)])
    assert masks.sum(axis=1) / study.split.train.sum() == pytest.approx([0.2] * 3, abs=0.01)
    assert (masks.sum(axis=0) <= study.split.train).all()


def test_the_co_papers_rows_need_all_three_references(tmp_path):
    names = ["PT08.S1(CO)", "PT08.S2(NMHC)", "PT08.S3(NOx)", "PT08.S4(NO2)", "PT08.S5(O3)", "T", "RH"]
    table = pd.DataFrame(
        np.random.default_rng(0).integers(1, 50, (30, 10)), columns=[*names, "CO(GT)", "NO2(GT)", "NOx(GT)"]
    )
    table.insert(0, "time", pd.date_range("2004-03-10", periods=30, freq="1h"))
    table.loc[3, "NO2(GT)"] = table.loc[5, "NOx(GT)"] = -200
    (tmp_path / "uci").mkdir()
    table.to_csv(tmp_path / "uci/AirQualityUCI.csv", index=False)
    assert np.flatnonzero(papers_rows(tmp_path).table["reference"].isna()).tolist() == [3, 5]
