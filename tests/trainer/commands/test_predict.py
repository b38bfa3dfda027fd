import csv
import json

import pandas as pd
import pytest
from click.testing import CliRunner

from gateway.cli import main as gateway
from tests.bundles import run_trainer, simulated, tidy_file


@pytest.fixture
def predict(tmp_path, bundle_of):
    def rows(table):
        data, out = tidy_file(tmp_path / "new.csv", table), tmp_path / "out.csv"
        run_trainer("predict", "--bundle", bundle_of("cnn"), "--data", data, "--out", out)
        return list(csv.DictReader(out.read_text().splitlines(keepends=True)))

    return rows


@pytest.fixture
def readings():
    table = simulated(seed=1).table.drop(columns="reference").head(900).copy()
    table.loc[5::7, "pm25"] = table.loc[300:400, "humidity"] = float("nan")
    return table.drop(table.index[600:700])


def test_each_row_with_the_signal_gets_what_the_gateway_publishes(tmp_path, bundle_of, predict, readings):
    config = {"sensors": {"air": {"topic": "air/{device}", "bundle": str(bundle_of("cnn"))}}}
    (tmp_path / "config.yaml").write_text(json.dumps(config))
    with (tmp_path / "capture.jsonl").open("w") as capture:
        for row in readings.to_dict("records"):
            topic, time = f"air/{row.pop('device')}", row.pop("time").isoformat()
            payload = json.dumps({"time": time} | {key: value for key, value in row.items() if pd.notna(value)})
            print(json.dumps({"received": time, "topic": topic, "payload": payload}), file=capture)
    replayed = CliRunner().invoke(gateway, ["replay", "--config", f"{tmp_path}/config.yaml", capture.name])
    messages = [json.loads(line) for line in replayed.stdout.splitlines()]
    published = [json.loads(m["payload"]) for m in messages if m["topic"].rpartition("/")[0] == "calibrated/air"]

    rows = predict(readings)
    assert list(rows[0]) == ["time", "device", "value", "lower", "upper", "quality"]
    assert len(rows) == readings["pm25"].count()
    assert {word for row in rows for word in row["quality"].split()} >= {"warming_up", "missing_input"}
    for row, message in zip(rows, published, strict=True):
        assert row["time"] == message["time"]
        assert set(row["quality"].split()) <= set(message["quality"])
        for key in ("value", "lower", "upper"):
            assert float(row[key]) == pytest.approx(message[key], abs=1e-3)


def test_later_rows_change_no_value(predict, readings):
    early = predict(readings.head(300))
    assert predict(readings)[: len(early)] == early


def test_device_names_stay_text(predict, readings):
    names = {"unit-01": "=1+1", "unit-02": 'roof, "north"', "unit-03": "007"}
    rows = predict(readings.assign(device=readings["device"].cat.rename_categories(names)))
    assert {row["device"] for row in rows} == {"'=1+1", 'roof, "north"', "007"}


@pytest.mark.parametrize("place", ["new.csv", "*.csv", "."])
def test_an_input_file_is_never_overwritten(tmp_path, bundle_of, readings, place):
    data = tidy_file(tmp_path / "new.csv", readings)
    before = data.read_bytes()
    output = run_trainer(
        "predict", "--bundle", bundle_of("cnn"), "--data", tmp_path / place, "--out", data, exit_code=78
    )
    assert "give --out another name" in output
    assert data.read_bytes() == before
