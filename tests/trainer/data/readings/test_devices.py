"""Layouts: which columns and files belong to which device."""

import pandas as pd
import pytest

from gateway.core.errors import UserError
from gateway.core.manifest import Interval, Manifest, Provenance, Variable
from tests.rigs.colocations import assert_holds, read, said, save, tidy

FIELDS = ["pm25", "temperature", "humidity"]


def wide():
    table = tidy().pivot(index="time", columns="device", values=[*FIELDS, "reference"])
    return table.set_axis([f"{field}(Roof/{device})" for field, device in table.columns], axis=1).reset_index()


def test_wide(tmp_path):
    inputs = {field: f"{field.upper()}(*/{{device}})" for field in FIELDS}
    path = save(tmp_path / "a.csv", wide())
    assert_holds(read(path, inputs=inputs, reference="reference(*/{device})"), tidy())
    assert_holds(read(path, inputs=inputs, reference="reference(Roof/unit-01)"), tidy())


def test_wide_with_the_devices_in_a_row_of_merged_cells(tmp_path):
    body = wide().iloc[:, [0, 1, 3, 5, 2, 4, 6, 7]].to_csv(index=False, header=False)
    path = save(tmp_path / "a.csv", f"Time,unit-01,,,unit-02,,,Reference\n,PM,T,RH,PM,T,RH,\n{body}")
    assert_holds(
        read(path, inputs=dict(zip(FIELDS, ["{device} PM", "{device} T", "{device} RH"], strict=True))), tidy()
    )


def test_a_reference_column_for_each_site(tmp_path):
    table = tidy().assign(fem_north=tidy()["reference"], fem_south=tidy()["reference"] + 1).drop(columns="reference")
    reference = {"column": "fem_{site}", "beside": {"unit-01": "North", "unit-02": "south"}}
    expected = tidy().assign(reference=tidy()["reference"] + (tidy()["device"] == "unit-02"))
    assert_holds(read(save(tmp_path / "a.csv", table), reference=reference), expected)
    with pytest.raises(UserError, match="names east, but the sites are north, south"):
        read(tmp_path / "a.csv", reference=reference | {"beside": {"unit-01": "east"}})


def test_long_with_units_and_a_filter(tmp_path):
    table = tidy().assign(temperature=tidy()["temperature"] * 1.8 + 32).melt(["time", "device"], var_name="what")
    table["in"] = table["what"].map({"temperature": "Degrees Fahrenheit", "humidity": "PERCENT"}).fillna("UG/M3")
    table = pd.concat([table.assign(QC=0), table[:5].assign(QC=9, value=500, **{"in": "PPM"})])
    found = read(
        save(tmp_path / "a.csv", table), long={"name": "what", "value": "value", "unit": "in"}, where={"qc": 0}
    )
    assert_holds(found, tidy())
    assert "Left out 5 rows where qc is not 0." in found.notes


@pytest.mark.parametrize(("pattern", "name"), [("{device}.csv", "log-{}.csv"), ("*.csv", "{}.csv")])
def test_a_file_for_each_device(tmp_path, pattern, name):
    for device, rows in tidy().groupby("device", observed=True):
        save(tmp_path / name.format(device), rows.drop(columns="device"))
    assert_holds(read(tmp_path / (f"log-{pattern}" if "{" in pattern else pattern)), tidy())


def test_overlapping_exports_and_a_weather_file_are_one_device(tmp_path):
    table = tidy(devices=1).drop(columns="device")
    save(tmp_path / "a.csv", table[:100].drop(columns="humidity"))
    save(tmp_path / "b.csv", table[20:].drop(columns="humidity"))
    save(tmp_path / "c.csv", table[["time", "humidity"]])
    assert_holds(read(tmp_path), tidy(devices=1).assign(device="sensor"))


def test_rows_of_several_unnamed_devices_are_not_mixed(tmp_path):
    path = save(tmp_path / "a.csv", tidy().rename(columns={"device": "Kiste"}))
    with pytest.raises(UserError, match=r"144 rows have the time of another.*--device-column"):
        read(path)
    assert_holds(read(path, device="kiste"), tidy())
    assert len(read(path, device="none").table) == 288


def test_device_names_stay_text(tmp_path):
    table = tidy().assign(device=tidy()["device"].map({"unit-01": "007", "unit-02": "'=1E5"}))
    assert list(read(save(tmp_path / "a.csv", table)).table["device"].cat.categories) == ["007", "=1E5"]


def test_choosing_devices(tmp_path):
    path = save(tmp_path / "a.csv", tidy())
    found = read(path, devices="UNIT-02")
    assert_holds(found, tidy().query("device == 'unit-02'"))
    assert "Left out 144 rows of unit-01" in said(found)
    with pytest.raises(UserError, match="names unit-3, but the data has unit-01, unit-02"):
        read(path, devices="unit-3")


@pytest.mark.parametrize(
    ("headers", "settings", "inputs"),
    [
        ("signal,T,RH,reference", {}, ("signal", "T", "humidity")),
        ("T,s1,FEM", {}, ("s1", "temperature")),
        ("humidity,op1,reference", {}, ("op1", "humidity")),
        ("temperature,op1,reference", {"quantity": "temperature"}, ("temperature", "op1")),
        ("pm25_cf1,pm25,reference", {"quantity": "pm25"}, ("pm25_cf1", "pm25")),
        ("DP,O3,PM2.5,FEM", {"quantity": "pm25"}, ("pm25", "DP", "o3")),
        ("op1,CO(GT),NO2(GT)", {"reference": "CO(GT)"}, ("op1",)),
        ("PM1,PM2.5,FEM PM2.5", {"reference": "FEM PM2.5"}, ("pm25", "pm1")),
        ("Run ID,firmware_ver,op1,FEM", {}, ("op1",)),
        ("pm25,latitude,qc_flag,reference", {}, ("pm25",)),
    ],
)
def test_the_inputs_that_are_found(tmp_path, headers, settings, inputs):
    text = f"time,{headers}\n2025-03-01 00:00{',5' * len(headers.split(','))}\n"
    assert read(save(tmp_path / "a.csv", text), **settings).inputs == inputs


def test_a_column_that_never_changes_is_not_taken_for_the_signal(tmp_path):
    table = tidy()
    table.insert(2, "batch", table["device"].cat.codes)
    with pytest.raises(UserError, match=r"batch never changes.*--input"):
        read(save(tmp_path / "a.csv", table))


def test_a_reference_that_was_guessed_is_named(tmp_path):
    path = save(tmp_path / "a.csv", tidy().rename(columns={"reference": "BAM"}))
    assert "Took BAM as the reference; `reference.column` (--reference)" in said(read(path))


def test_a_missing_column_lists_those_that_exist(tmp_path):
    with pytest.raises(UserError, match=r"no column PM_A; .*`inputs\.pm25`.*\nIts columns are time, device, pm25"):
        read(save(tmp_path / "a.csv", tidy()), inputs={"pm25": "PM_A"})


@pytest.fixture
def bundle():
    def variable(name, unit):
        return Variable(name=name, unit=unit, centre=0, scale=1, low=0, high=1)

    inputs = variable("pm25", "µg/m³"), variable("temperature", "°C"), variable("humidity", "%")
    parts = {"target": variable("pm25", "µg/m³"), "interval": Interval(base=1), "provenance": Provenance()}
    return Manifest(inputs=inputs, step=3600, window=1, kind="linear", model_sha256="", quantity="pm25", **parts)


def test_a_bundle_sets_inputs_order_and_units(tmp_path, bundle):
    table = tidy().assign(temp_f=tidy()["temperature"] * 1.8 + 32, other=1)
    path = save(tmp_path / "a.csv", table[["other", "temp_f", "reference", "device", "pm25", "time"]])
    found = read(path, bundle=bundle, inputs={"pm25": "as it was called in training"})
    assert_holds(found, tidy().assign(humidity=float("nan")))
    assert "Found no value for humidity." in found.notes


def test_without_a_reference_every_row_with_the_signal_stays(tmp_path, bundle):
    table = pd.concat([tidy(), tidy()[:3]]).drop(columns="reference")
    found = read(save(tmp_path / "a.csv", table), bundle=bundle, need_reference=False)
    assert_holds(found, table.assign(reference=float("nan")))
    assert found.reference_cadence is None
