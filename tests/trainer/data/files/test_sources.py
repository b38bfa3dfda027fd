"""Every way of saving a table gives the clean file's result."""

import gzip
import re

import pandas as pd
import pytest

from gateway.core.errors import UserError
from tests.rigs.colocations import assert_holds, read, said, save, tidy
from trainer.data.files import delimited

CLEAN = tidy().to_csv(index=False)
HEADER, *ROWS = CLEAN.splitlines()


def lines(*rows):
    return "\n".join(rows) + "\n"


SPELLINGS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": tidy().to_csv(index=False, decimal=","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "spaces": CLEAN.replace(",", ", "),
    "spaces before quotes": re.sub(r",([^,\n]*)", r', "\1"', CLEAN),
    "title": lines("sep=,", "Co-location, spring", "Exported,2025-04-01", "Height,3.5", "", HEADER, *ROWS),
    "units row": lines(HEADER, "UTC,,µg/m³,°C,%,µg/m³", *ROWS),
    "logger": lines('"TOA5","Roof","CR1000","1234"', HEADER, "TS,,ug/m3,Deg C,%,ug/m3", ",,Avg,Avg,Avg,Avg", *ROWS),
    "groups row": lines("Details,,Values,,,", HEADER, *ROWS),
    "headers": lines("Timestamp,Sensor ID,PM2.5 (µg/m³),TEMP,RH (%), Reference ", *ROWS),
    "empty rows": lines(HEADER, "", *ROWS[:9], ",,,,,", "  ", *ROWS[9:], ",,,,,"),
    "trailing separators": lines(HEADER, *(f"{row}," for row in ROWS)),
    "totals": lines(HEADER, *ROWS, "Total,,1,2,3,4"),
    "newest first": lines(HEADER, *ROWS[::-1]),
    "index and remarks": tidy().assign(remarks='two\nlines, "quoted"', rssi=-70).to_csv(),
    "pasted twice": lines(HEADER, *ROWS, HEADER, *ROWS[:20]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_text_file_as_people_save_it(tmp_path, monkeypatch, spelling):
    monkeypatch.setattr(delimited, "CHUNK_CHARACTERS", 5000)
    assert_holds(read(save(tmp_path / "a.csv", SPELLINGS[spelling])), tidy())


def test_a_tidy_file_needs_no_settings(tmp_path):
    found = read(save(tmp_path / "a.csv", CLEAN))
    assert found.units == {"pm25": "µg/m³", "temperature": "°C", "humidity": "%"}
    assert (found.quantity, found.unit, found.step, found.sources) == ("pm25", "µg/m³", 3600, ("a.csv",))
    assert str(tmp_path) not in said(found)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_units_survive_the_encoding(tmp_path, encoding):
    table = tidy().assign(temperature=tidy()["temperature"] * 1.8 + 32, pm25=tidy()["pm25"] / 1000)
    table = table.rename(columns={"temperature": "Temp (°F)", "pm25": "PM2.5 (mg/m³)", "reference": "Ref (µg/m³)"})
    assert_holds(read(save(tmp_path / "a.csv", table, encoding=encoding)), tidy())


def test_another_encoding_can_be_named(tmp_path):
    path = save(tmp_path / "a.csv", CLEAN.replace("unit", "пост"), encoding="cp1251")
    assert list(read(path, encoding="cp1251").table["device"].cat.categories) == ["пост-01", "пост-02"]


def test_gzip(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert_holds(read(tmp_path), tidy())


def test_parquet_with_a_zone_an_index_and_a_column_of_lists(tmp_path):
    table = tidy().assign(time=tidy()["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo").dt.as_unit("ns"))
    table.assign(tags=[["a"]] * len(table)).set_index("time").to_parquet(tmp_path / "a.parquet")
    assert_holds(read(tmp_path / "a.parquet", timezone="UTC-5"), tidy())


def test_a_workbook_with_notes_and_a_sheet_for_each_week(tmp_path):
    table = tidy().assign(humidity=tidy()["humidity"] + 0.025)  # three decimals, which are no thousands
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Author": ["A"], "Notes": ["none"]}).to_excel(book, sheet_name="About", index=False)
        pd.DataFrame().to_excel(book, sheet_name="Blank")
        table[:100].to_excel(book, sheet_name="First", index=False, startrow=2, startcol=1)
        table[100:].to_excel(book, sheet_name="Second", index=False)
    found = read(tmp_path / "a.xlsx", decimal=",")
    assert_holds(found, table)
    assert "Passed over a.xlsx [About]" in said(found)
    assert_holds(read(tmp_path / "a.xlsx", sheet="first"), table[:100])
    with pytest.raises(UserError, match=r"no sheet Third.*About, Blank, First, Second"):
        read(tmp_path / "a.xlsx", sheet="Third")


@pytest.mark.parametrize("data", ["files [1]", "files [1]/*.csv", "**/*.csv", ["files [1]/a.csv", "files [1]"]])
def test_folders_and_globs(tmp_path, monkeypatch, data):
    monkeypatch.chdir(tmp_path)
    for name, part in {"a.csv": tidy()[:99], "b.csv": tidy()[99:], "._a.csv": "junk", "notes.txt": "junk"}.items():
        save(tmp_path / "files [1]" / name, part)
    found = read(data)
    assert_holds(found, tidy())
    assert "Read 288 rows from a.csv, b.csv." in said(found)


def test_a_reference_in_the_sensors_folder_is_no_device(tmp_path):
    table = tidy(devices=1).assign(device="sensor")
    save(tmp_path / "log.csv", table.drop(columns=["device", "reference"]))
    agency = save(tmp_path / "agency.csv", table[["time"]].assign(pm25=table["reference"]))
    found = read(tmp_path, reference={"data": agency})
    assert_holds(found, table)
    assert "Took no readings from the reference's agency.csv." in found.notes


def test_every_row_is_accounted_for(tmp_path):
    time = "2025-03-20 00:00:00"
    odd = ["", "soon,a,1,2,3,4", f"{time},,1,2,3,4", f"{time},a,1,2,3,4,5", "1970-01-01 00:00:09,a,1,2,3,4", ROWS[0]]
    found = read(save(tmp_path / "a.csv", lines("Title", HEADER, *ROWS, *odd, f"{time},unit-01,,,,4")))
    assert_holds(found, tidy())
    assert set(found.notes) >= {
        "Read 295 rows from a.csv.",
        "Left out 1 row with nothing filled in.",
        'Left out 1 row without a readable time (first: "soon" in row 292 of a.csv).',
        f'Left out 1 row naming no device (first: "{time}" in row 293 of a.csv).',
        f'Left out 1 row with more cells than the header (first: "{time}" in row 294 of a.csv).',
        "Left out 1 row dated before 1980, by a clock that had not been set.",
        "Left out 1 row repeating another.",
        "Left out 1 row in which a device has no reading.",
    }


def test_short_rows_lack_their_last_values(tmp_path):
    found = read(save(tmp_path / "a.csv", lines(HEADER, ROWS[0].rsplit(",", 2)[0], *ROWS[1:])))
    assert found.table.iloc[0].isna().tolist() == [False, False, False, False, True, True]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", HEADER, "no rows below its header"),
        ("a.csv", lines(*ROWS), "no row of column names"),
        ("a.csv", CLEAN.replace(",", " "), "commas, semicolons or tabs"),
        ("a.csv", CLEAN.replace(".", ","), "more cells than the header"),
        ("a.csv", lines(HEADER, *ROWS[:9], ROWS[9].replace(",unit", ',"unit'), *ROWS[10:]), "line 11: a quotation"),
        ("a.csv", lines(HEADER, *ROWS[:9], ROWS[9][:-5] + ',"1', *ROWS[10:]), "line 11: a quotation"),
        ("a.csv", "x" * (2 << 20), "line of more than"),
        ("a.csv", tidy().drop(columns="time"), "no column of dates and times"),
        ("a.csv", tidy().drop(columns="reference"), "--reference"),
        ("a.csv", tidy().assign(pm25=None), "no value for pm25"),
        ("a.csv", tidy().assign(reference=None), "no value for reference"),
        ("a.csv", CLEAN.replace("humidity", "pm25"), "fits pm25 and pm25"),
        ("a.xlsx", CLEAN, "no workbook"),
        ("a.zip", CLEAN, "unpack it"),
        ("a.parquet", CLEAN, "no Parquet file"),
        ("a.csv.gz", CLEAN, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_file_gets_a_clear_error(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read(save(tmp_path / name, content))


def test_a_name_that_no_manifest_could_hold(tmp_path):
    with pytest.raises(UserError, match=r"k\ufffdln\.csv has a name that is not UTF-8"):
        read(save(tmp_path / "k\udcf6ln.csv", CLEAN))


@pytest.mark.parametrize(("name", "message"), [("a.csv", "does not exist"), ("*.csv", "matches no"), (".", "holds")])
def test_a_wrong_path(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path / name)
