"""Both commands together: what the trainer learns is what the gateway serves."""

import numpy as np
import pandas as pd

from gateway.core.readings import DAY, HOUR
from tests.bundles import run_trainer
from tests.rigs.gateway import START, command, iso, replay
from tests.rigs.programs import eventually
from trainer.data.simulator import INPUTS, simulate

NUMBERS = ["value", "lower", "upper"]


def simulated(start, **options):
    """Always the same air, moved to a time that the gateway trusts."""
    table = simulate(devices=2, **options)
    return table.assign(time=table["time"] + (pd.Timestamp(iso(start)) - table["time"].min()))


def messages_of(table):
    """Return (time, topic, payload) for each row, without its empty cells."""
    return [
        (time := row["time"].timestamp(), f"air/{row['device']}", {"time": iso(time), **row[list(INPUTS)].dropna()})
        for _, row in table.iterrows()
    ]


def by_reading(messages):
    rows = pd.DataFrame(messages)
    return rows.assign(device=rows["topic"].str.rpartition("/")[2]).set_index(["device", "time"]).sort_index()


def test_predict_replay_and_the_daemon_agree(tmp_path, broker, gateway, bundle_of):
    table = simulated(START, days=0.9, step=200)
    random = np.random.default_rng(0)
    table[list(INPUTS)] = table[list(INPUTS)].mask(random.random((len(table), 3)) < 0.1)
    table = table[~table.index.isin(range(200, 300))].dropna(subset=list(INPUTS), how="all")
    table[["time", "device", *INPUTS]].to_csv(tmp_path / "rows.csv", index=False)
    sensors, messages = {"air": {"topic": "air/{device}", "bundle": bundle_of("cnn")}}, messages_of(table)

    run_trainer("predict", "--bundle", bundle_of("cnn"), "--data", tmp_path / "rows.csv", "--out", tmp_path / "out.csv")
    predicted = pd.read_csv(tmp_path / "out.csv").set_index(["device", "time"]).sort_index()
    assert len(predicted) == table["pm25"].count()
    replayed = by_reading(replay(tmp_path, messages, sensors=sensors))
    gateway.configure(sensors=sensors)
    gateway.start()
    client = broker.client("calibrated/#")
    client.send_all([message[1:] for message in messages])
    for served in (replayed, by_reading(client.await_values(len(predicted)))):
        pd.testing.assert_frame_equal(served[NUMBERS], predicted[NUMBERS], rtol=0, atol=1e-3)


def test_record_train_deploy(tmp_path, broker, gateway):
    table = simulated(START - 5 * DAY, days=5.9)
    early, later = (rows for _, rows in table.groupby(table["time"] >= pd.Timestamp(iso(START))))
    hourly = early.set_index("time")["true"].resample("1h").mean().dropna()
    air = {"topic": "air/{device}", "reference": {"topic": "station", "beside": ["unit-01", "unit-02"], "period": HOUR}}

    gateway.configure(sensors={"air": air})
    gateway.start()
    client = broker.client("calibrated/#")
    client.send_all([message[1:] for message in messages_of(early)])
    client.send_all([("station", {"time": iso(time.timestamp()), "value": mean}) for time, mean in hourly.items()])
    eventually(lambda: gateway.metric("readings_total") == len(early) + 2 * len(hourly))
    gateway.reload()  # stores at once what would wait some seconds
    assert command("history", "--config", gateway.config, "--out", tmp_path / "history.csv").exit_code == 0

    run_trainer(
        "export",
        "--sensor",
        "air",
        "--data",
        tmp_path / "history.csv",
        "--model",
        "cnn",
        "--out",
        tmp_path / "bundle",
    )
    gateway.configure(sensors={"air": air | {"bundle": "bundle"}})
    gateway.reload()
    assert not client.messages
    client.send_all([message[1:] for message in messages_of(later)])
    served = pd.DataFrame(client.await_values(len(later)))
    assert served["unit"][0] == "µg/m³"
    assert "warming_up" not in served["quality"][0]
    raw, calibrated = (np.abs(served[name].to_numpy() - later["true"].to_numpy()).mean() for name in ("raw", "value"))
    assert calibrated < 0.7 * raw
