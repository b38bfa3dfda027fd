"""Numbers, codes and units."""

import numpy as np
import pytest

from gateway.core.errors import UserError
from tests.rigs.colocations import assert_holds, read, said, save, tidy


def column(tmp_path, cells, separator=";", other="7", **settings):
    rows = [
        ("time", "raw", "reference"),
        *((f"2025-03-01 {hour:02}:00", cell, other) for hour, cell in enumerate(cells)),
    ]
    text = "\n".join(separator.join(f'"{cell}"' for cell in row) for row in rows)
    return read(save(tmp_path / "a.csv", text), **settings).table["raw"].tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "1.234,5", "1.234", "1 234,5", "1,234"], [1.5, 1234.5, 1234, 1234.5, 1.234]),
        (["1.5", "1,234.5", "1,234", "1'234.5", "1.234"], [1.5, 1234.5, 1234, 1234.5, 1.234]),
        (["0,5", "2,5", "1.360E+03", "3.5"], [0.5, 2.5, 1360, 3.5]),
        (["\u22121.5", "+2", " 3 ", "\uff14", "95.3%", ".5"], [-1.5, 2, 3, 4, 95.3, 0.5]),
        (["(1)", "(2,5)", "3,5-", "(1.234,5)", "(x)"], [-1, -2.5, -3.5, -1234.5]),
        (["1", "n/a", "#N/A", "NaN", "inf", "-", "1e13", "-999", "-9999.0", "#DIV/0!", "2"], [1, 2]),
    ],
)
def test_spellings(tmp_path, cells, expected):
    assert column(tmp_path, cells) == expected


@pytest.mark.parametrize(
    ("cells", "separator", "other"),
    [(["1,234"], ",", "7"), (["1.234"], ";", "7"), (["955", "1,234"], ";", "7,5"), (["955", "1.234"], ",", "7.5")],
)
def test_a_number_with_two_readings_needs_the_setting(tmp_path, cells, separator, other):
    with pytest.raises(UserError, match=r"can mean 1234 or 1\.234; set `decimal` \(--decimal\)"):
        column(tmp_path, cells, separator, other)
    assert {column(tmp_path, cells, separator, other, decimal=mark)[-1] for mark in ".,"} == {1234, 1.234}


def test_a_few_words_are_reported_and_many_stop(tmp_path):
    table = tidy().astype({"pm25": object})
    table.loc[3, "pm25"] = "<0.5"
    found = read(save(tmp_path / "a.csv", table))
    assert 'not being numbers: 1 of pm25 (first: "<0.5" in row 5 of a.csv)' in said(found)
    table.loc[4:200, "pm25"] = "Calib"
    with pytest.raises(UserError, match=r"198 cells of pm25 are not numbers.*--missing"):
        read(save(tmp_path / "a.csv", table))
    assert read(tmp_path / "a.csv", missing="calib").table["pm25"].count() == 90


def test_codes_and_bounds(tmp_path):
    table = tidy()
    table.loc[:1, "pm25"], table.loc[2, "pm25"], table.loc[3, "pm25"] = -1, 1678, 0
    table.loc[4:5, "reference"], table.loc[6, "humidity"] = -200, 255
    inputs = {"pm25": {"above": 0, "below": 1500}, "humidity": None}
    found = read(save(tmp_path / "a.csv", table), missing=-1, inputs=inputs)
    missing = {name: np.flatnonzero(found.table[name].isna()).tolist() for name in ("pm25", "reference", "humidity")}
    assert missing == {"pm25": [0, 1, 2, 3], "reference": [4, 5], "humidity": [6]}
    assert "Took 2 values as missing, being the code -200: 2 of reference." in found.notes


def test_a_negative_raw_signal_is_no_code(tmp_path):
    assert column(tmp_path, ["-200", "-200", "-180", "-150"]) == [-200, -200, -180, -150]


@pytest.mark.parametrize(
    ("name", "unit", "convert"),
    [
        ("temperature", "°F", lambda celsius: celsius * 1.8 + 32),
        ("temperature", "K", lambda celsius: celsius + 273.15),
        ("humidity", "fraction", lambda percent: percent / 100),
    ],
)
def test_weather_in_an_unstated_unit_stops(tmp_path, name, unit, convert):
    table = tidy().assign(temperature=tidy()["temperature"] + 15)
    path = save(tmp_path / "a.csv", table.assign(**{name: convert(table[name])}))
    with pytest.raises(UserError, match=f"look like {unit}; set `inputs.{name}.unit`"):
        read(path)
    assert_holds(read(path, inputs=dict.fromkeys(["pm25", "temperature", "humidity"]) | {name: {"unit": unit}}), table)


def gas(tmp_path, signal, reference, **settings):
    return read(save(tmp_path / "a.csv", f"time,{signal},{reference}\n2025-03-01 00:00,2,1\n"), **settings)


@pytest.mark.parametrize(
    ("headers", "settings", "expected"),
    [
        (("raw", "reference"), {}, (None, None, {"raw": None}, 2, 1)),
        (("WE (mV)", "Ref. NO2 (ppm)"), {}, ("no2", "ppb", {"WE": "mV"}, 2, 1000)),
        (("NO2 (mV)", "reference"), {}, ("no2", "ppb", {"no2": "mV"}, 2, 1)),
        (("raw", "reference [mg/m3]"), {"quantity": "CO"}, ("co", "ppm", {"raw": None}, 2, 0.873)),
        (("o3_ppm", "ref_ppb"), {"unit": "ug/m3"}, ("o3", "µg/m³", {"o3": "ppb"}, 2000, 1.962)),
        (("raw", "FEM"), {"quantity": "PM2.5"}, ("pm25", "µg/m³", {"raw": None}, 2, 1)),
    ],
)
def test_quantity_and_units(tmp_path, headers, settings, expected):
    found = gas(tmp_path, *headers, **settings)
    assert (found.quantity, found.unit, found.units, *found.table.iloc[0, 2:].astype(float).round(3)) == expected


def test_units_that_cannot_be_settled(tmp_path):
    with pytest.raises(UserError, match="o3 is given in ppm, and the reference in no unit"):
        gas(tmp_path, "O3 (ppm)", "reference")
    with pytest.raises(UserError, match="--quantity"):
        gas(tmp_path, "raw", "reference (mg/m3)", unit="ppb")
