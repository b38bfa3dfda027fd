from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from tests.rigs.colocations import assert_holds, save, tidy
from trainer.cli import main
from trainer.commands.data_options import DataRequest


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)], catch_exceptions=False).output


def as_proposed(path, *flags):
    inspect(path, *flags, "--out", config := path.parent / "configs" / "roof.yaml")
    return DataRequest(None, config, {}).load()


def test_columns_cadence_gaps_and_suspects(tmp_path):
    table = tidy(devices=1).assign(remark="fine")
    table.loc[:2, "reference"], table.loc[5, "pm25"], table.loc[6, "humidity"] = -200, 4000, 255
    table.loc[100:130, "temperature"] = 7.5
    output = inspect(save(tmp_path / "a.csv", table.drop(range(24, 36))))
    for expected in (
        "Read 132 rows from a.csv.",
        "Other columns: time, device, remark",
        "unit-01: 2025-03-10 00:00 to 2025-03-15 23:00 UTC, every 1h, 92% complete",
        "1 gap (longest: 13.0 h from 2025-03-10 23:00)",
        "reference: -200 occurs 3 times",
        "pm25: 1 value far from the rest",
        "humidity: 1 value cannot be humidity",
        "temperature: stays at 7.5 for 30 h from 2025-03-14 04:00",
    ):
        assert expected in output


def test_the_proposal_for_a_messy_file_reads_it_rightly(tmp_path):
    table = tidy().assign(temperature=tidy()["temperature"] + 15)
    table.loc[:4, "pm25"] = None
    messy = table.assign(temperature=table["temperature"] * 1.8 + 32, Valid=1).fillna({"pm25": -1})
    messy = pd.concat([messy, messy[:3].assign(Valid=0, pm25=77)])
    messy["time"] = (messy["time"] + pd.Timedelta("1h")).dt.strftime("%d.%m.%Y %H:%M")
    messy = messy.rename(columns={"pm25": "PM2.5", "temperature": "Temp", "reference": "BAM"})
    assert_holds(as_proposed(save(tmp_path / "a.csv", messy, sep=";", decimal=","), "--timezone", "UTC+1"), table)


@pytest.mark.parametrize("header", ["{field}_{device}", "{device} {field}", "{field}({device}/Canary)"])
def test_the_proposal_for_a_wide_file(tmp_path, header):
    table = tidy().assign(device=tidy()["device"].map({"unit-01": "A1", "unit-02": "A2"}))
    wide = table.pivot(index="time", columns="device", values=["pm25", "temperature", "humidity"])
    wide.columns = [header.format(field=field, device=device) for field, device in wide.columns]
    wide["FEM"] = table["reference"][::2].to_numpy()
    assert_holds(as_proposed(save(tmp_path / "a.csv", wide.reset_index())), table)


def test_the_proposal_places_devices_by_their_names_and_asks_about_the_rest(tmp_path):
    table = tidy(devices=1)
    columns = {f"PM2.5({name}/Canary)": table["pm25"] for name in ("I-25 Glo 1", "NJH 2", "School 3")}
    columns |= {f"PM2.5({site}/AirNow)": table["reference"] for site in ("I-25 Denver", "I-25 Globeville", "NJH")}
    output = inspect(save(tmp_path / "a.csv", table[["time"]].assign(**columns)))
    assert "beside:\n          I-25 Glo 1: I-25 Globeville\n          NJH 2: NJH\n#" in output
    assert "# Add the site of School 3." in output


def test_a_saved_proposal_finds_its_data_and_replaces_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_holds(as_proposed(save(Path("a.csv"), tidy())), tidy())
    assert "a.csv exists" in inspect("a.csv", "--out", "a.csv")


def test_the_proposal_for_a_long_file(tmp_path):
    assert_holds(as_proposed(save(tmp_path / "a.csv", tidy().melt(["time", "device"]))), tidy())


def test_what_only_the_user_knows_is_asked_for(tmp_path):
    output = inspect(save(tmp_path / "a.csv", tidy().drop(columns="reference")))
    assert "# Add the reference" in output
    assert "# Check the time zone" in output
    assert "name a file" in inspect()
