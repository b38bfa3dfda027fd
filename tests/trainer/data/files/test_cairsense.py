"""The original workbook was not available, so this one is generated in its known layout."""

import numpy as np
import pandas as pd
import pytest

from gateway.core.errors import UserError
from tests.rigs.colocations import read, said, tidy

SHEETS = ["AirAssure", "Shinyei", "Speck", "TZOA", "OPC", "OPC"]
TABLE = tidy(devices=3, days=0.03, step=60)


def workbook(path, fahrenheit):
    units, first = TABLE.pivot(index="time", columns="device", values="pm25"), TABLE[::3].set_index("time")
    warm = first["temperature"] + 15
    shared = {
        "TEMP": warm * 1.8 + 32 if fahrenheit else warm,
        "RHAMB": first["humidity"],
        "SoC": first["reference"][5:],
    }
    with pd.ExcelWriter(path) as book:
        for number, name in enumerate(SHEETS):
            sheet = (units + 100 * number).set_axis([f"{name}{unit}" for unit in (1, 2, 3)], axis=1).assign(**shared)
            sheet.to_excel(book, sheet_name=f"Sheet{number}", index_label="timestamp")
    return path


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return workbook(tmp_path_factory.mktemp("cairsense") / "CAIRSENSE_DataFiles.xlsx", fahrenheit=False)


@pytest.mark.parametrize(
    ("sheet", "sensor", "quantity"),
    [*((number, name.lower(), None) for number, name in enumerate(SHEETS[:5])), (5, "opc", "pm10")],
)
def test_each_sensor_is_found_by_its_columns(path, sheet, sensor, quantity):
    found = read(path, sensor=sensor, quantity=quantity)
    assert found.inputs == (quantity or "pm25", "temperature", "humidity")
    assert (list(found.table["device"].cat.categories), found.step, found.unit) == (["1", "2", "3"], 60, "µg/m³")
    np.testing.assert_allclose(found.table.iloc[:, 2], TABLE["pm25"] + 100 * sheet)
    np.testing.assert_allclose(found.table["reference"], TABLE["reference"].mask(TABLE.index < 15))


def test_fahrenheit_is_told_by_the_values(tmp_path, path):
    found = read(workbook(tmp_path / "a.xlsx", fahrenheit=True), sensor="speck")
    np.testing.assert_allclose(found.table["temperature"], read(path, sensor="speck").table["temperature"])
    assert "Converted temperature from °F" in said(found)


def test_a_sensor_or_quantity_that_the_workbook_lacks(path):
    with pytest.raises(UserError, match="one of airassure, opc, shinyei, speck, tzoa"):
        read(path, sensor="dylos")
    with pytest.raises(UserError, match="no PM10 sheet"):
        read(path, sensor="speck", quantity="pm10")
