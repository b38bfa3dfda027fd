import pandas as pd
import pytest

from tests.bundles import run_trainer, tidy_file
from tests.rigs.reports import readings


@pytest.fixture
def data(tmp_path):
    """The signal is exactly the reference plus a tenth of the humidity."""
    table = readings({"a": 0}, count=400).assign(pm25=lambda rows: rows["pm25"] + rows["humidity"] / 10)
    return tidy_file(tmp_path / "data.csv", table.assign(other=table.index % 5))


def test_models_by_input_sets_by_splits(data, tmp_path):
    models = "--model", "regression", "--model", "Forest num_trees=5 max_depth=2"
    splits = "--split", "forward:75", "--split", "shuffled:40"
    output = run_trainer("compare", "--data", data, *models, *splits, "--out", tmp_path / "scores.csv")
    assert "Set 2: pm25 + temperature + humidity\n" in output
    assert "Split forward 75/25: 300 readings train and 100 test" in output
    assert "Only a forward split" in output

    rows = pd.read_csv(tmp_path / "scores.csv")
    assert len(rows) == 2 * 3 * 2
    exact = (rows["model"] == "regression") & rows["inputs"].str.contains("humidity")
    assert rows["rmse"][exact].max() < 1e-4
    assert rows["rmse"][~exact].min() > 1


def test_runs_are_averaged_over_seeds(data, tmp_path):
    options = "--model", "regression", "--input-set", "other", "--split", "shuffled:50", "--runs", 3, "--seed", 7
    output = run_trainer("compare", "--data", data, *options, "--out", tmp_path / "scores.csv")
    rows = pd.read_csv(tmp_path / "scores.csv")
    assert (rows["seed"].tolist(), set(rows["inputs"]), rows["rmse"].nunique()) == ([7, 8, 9], {"pm25 + other"}, 3)
    assert f"{rows['rmse'].mean():.2f} ({rows['r2'].mean():.3f})" in output


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["--model", "svr"], 2, "use one of regression"),
        (["--model", "regression depth=2"], 2, "regression has no settings"),
        (["--model", "sens-bert preset=huge"], 2, "'huge' is not one of"),
        (["--model", "cnn depth=2"], 78, "--model 'cnn depth=2': depth: cnn has no such setting"),
        (["--split", "forward:100"], 2, "as in forward:80"),
        (["--split", "forward:1", "--model", "cnn"], 78, "cnn on the split forward 1/99: only 4 steps"),
        (["--input-set", "wind"], 78, "the data has the inputs pm25, temperature, humidity, other"),
    ],
)
def test_mistakes(data, options, code, message):
    assert message in run_trainer("compare", "--data", data, *options, exit_code=code)


def test_the_data_is_never_overwritten(data):
    before = data.read_bytes()
    assert "another name" in run_trainer("compare", "--data", data, "--out", data, exit_code=78)
    assert data.read_bytes() == before
