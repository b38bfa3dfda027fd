"""Retention, and `gateway history` on what a store has written."""

import csv
import io
import sqlite3
from contextlib import closing

import orjson
import pytest

from gateway.assembly import assemble
from gateway.core.manifest import Variable
from gateway.core.readings import DAY, HOUR
from gateway.feed import Delivery
from gateway.health import Health
from gateway.store.history import HISTORY_FILE, Block, History
from gateway.store.store import Store
from tests.rigs.formulas import mean_bundle
from tests.rigs.gateway import T0, command, iso, write_config


def record(folder, commits, **keys):
    """Store lists of (time, topic, fields), one commit for each list."""
    path = write_config(folder, **keys)
    assembly = assemble(path, health := Health())
    network, store = assembly.network, Store(assembly.config.state_dir, assembly.config.history, health)
    for messages in commits:
        for time, topic, fields in messages:
            network.receive(Delivery(topic, orjson.dumps({"time": iso(time), **fields}), time))
        for fleet, results in network.flush():
            store.record(fleet, results)
        store.commit(time)
    store.close(time, network.fleets)
    return path


def table(config, *flags):
    result = command("history", "--config", config, *flags)
    assert result.exit_code == 0, result.output
    return list(csv.reader(io.StringIO(result.stdout)))


@pytest.fixture
def config(tmp_path, sensors):
    sensors["air"] |= {"reference": {"topic": "station", "beside": "a"}}
    messages = [
        (T0, "air/a", {"humidity": 40, "pm25": 10, "temperature": 5}),
        (T0 + 60, "air/a", {"pm25": 30}),
        (T0 + 60, "air/=b", {"pm25": -1}),
        (T0 + HOUR, "air/a", {"pm25": 50}),
        (T0, "station", {"value": 7}),
    ]
    return record(tmp_path, [messages], sensors=sensors)


def test_readings_come_out_as_recorded_with_the_models_inputs_first(config):
    assert table(config) == [
        ["time", "device", "pm25", "temperature", "humidity", "reference"],
        [iso(T0), "a", "10", "5", "40", "7"],
        [iso(T0 + 60), "'=b", "-1", "", "", ""],
        [iso(T0 + 60), "a", "30", "", "", ""],
        [iso(T0 + HOUR), "a", "50", "", "", ""],
    ]


def test_steps_devices_fields_and_times_can_be_chosen(config):
    flags = "--step", "1h", "--device", "a", "--fields", "pm25", "--end", iso(T0 + HOUR), "--calibrated"
    assert table(config, *flags) == [
        ["time", "device", "pm25", "reference", "value", "lower", "upper", "quality"],
        [iso(T0), "a", "20", "7", "15", "13", "17", ""],
    ]


def test_a_step_that_the_reference_hardly_covers_has_none(config):
    assert table(config, "--step", "1d", "--device", "a")[1][-1] == ""


@pytest.mark.parametrize(
    ("flags", "cure"),
    [(["--device", "z"], "--device"), (["--fields", "co"], "co was never recorded"), (["--step", "soon"], "10min")],
)
def test_a_choice_that_gives_nothing_says_why_and_keeps_the_old_file(tmp_path, config, flags, cure):
    (out := tmp_path / "old.csv").write_text("old")
    result = command("history", "--config", config, "--out", out, *flags)
    assert result.exit_code != 0
    assert cure in result.stderr
    assert out.read_text() == "old"


def test_a_reference_keeps_its_unit_before_and_after_there_is_a_bundle(tmp_path):
    reference = {"topic": "station", "beside": "a", "fields": {"value": {"unit": "ug/m3"}}}
    air = {"topic": "air/{device}", "reference": reference}

    def one_hour(time):
        return [[(time, "air/a", {"no2": 9}), (time, "station", {"value": 47.012})]]

    header, row = table(record(tmp_path, one_hour(T0), sensors={"air": air}))
    assert (header[-1], row[-1]) == ("reference (µg/m³)", "47.012")

    target = Variable(name="no2", unit="ppb", centre=0, scale=1, low=0, high=99)
    air["bundle"] = mean_bundle(tmp_path / "gas", inputs=("no2",), quantity="no2", target=target)
    header, *rows = table(record(tmp_path, one_hour(T0 + HOUR), sensors={"air": air}))
    assert header[-1] == "reference (ppb)"
    assert [float(row[-1]) for row in rows] == pytest.approx([25, 25], abs=0.001)


def test_without_a_history_it_asks_whether_the_gateway_has_run(tmp_path, sensors):
    assert "has the gateway run" in command("history", "--config", write_config(tmp_path, sensors=sensors)).stderr


def test_a_damaged_block_is_reported_and_the_rest_is_read(tmp_path, sensors):
    config = record(tmp_path, [[(T0 + 60 * n, "air/a", {"pm25": n})] for n in range(3)], sensors=sensors)
    with closing(sqlite3.connect(tmp_path / "state" / HISTORY_FILE)) as database, database:
        database.execute("UPDATE blocks SET data = x'00' WHERE id = 2")
    assert [row[2] for row in table(config)[1:]] == ["0", "2"]
    assert "Left out 1 damaged block." in command("history", "--config", config).stderr


def busy_days(days):
    return [
        [(T0 + day * DAY + n, "air/a", {"pm25": (n * 0.37 + day) ** 0.5}) for n in range(1500)] for day in range(days)
    ]


def test_history_keeps_to_its_size(tmp_path):
    config = record(tmp_path, busy_days(60), sensors={"air": {"topic": "air/{device}"}}, history={"max_megabytes": 1})
    assert 0.8e6 < (tmp_path / "state" / HISTORY_FILE).stat().st_size < 1.05e6
    days = [row[0] for row in table(config, "--step", "1d")[1:]]
    assert days[0] > iso(T0 + DAY)
    assert days[-1][:10] == iso(T0 + 59 * DAY)[:10]


def test_history_keeps_to_its_days(tmp_path):
    limits = {"days": 2.5, "max_megabytes": 1}
    config = record(tmp_path, busy_days(6), sensors={"air": {"topic": "air/{device}"}}, history=limits)
    assert [row[0][:10] for row in table(config, "--step", "1d")[1:]] == [iso(T0 + day * DAY)[:10] for day in (3, 4, 5)]


def test_a_clock_that_leaps_ahead_expires_only_a_little(tmp_path):
    with closing(History(tmp_path / HISTORY_FILE)) as history:
        history.append([Block("air", T0 + n, 1, b"") for n in range(100)])
        history.prune(T0 + 1000 * DAY, most_expired=4, max_bytes=1 << 30)
        assert (history.last_before(T0 + 4), history.last_before(T0 + 5)) == (0, 5)
