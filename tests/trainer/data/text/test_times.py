from datetime import datetime

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.core.errors import UserError
from tests.rigs.colocations import assert_holds, read, said, save, tidy
from trainer.data.settings import Files
from trainer.data.text.times import NO_TIME, read_stamps

FORMATS = {
    "%Y-%m-%dT%H:%M:%SZ": "ymd",
    "%Y/%m/%d %H:%M:%S UTC": "ymd",
    "%Y%m%d%H%M%S": "ymd",
    "%Y%m%dT%H%M%S": "ymd",
    "%d/%m/%Y %H.%M.%S": "dmy",
    "%d.%m.%y, %H:%M:%S,000": "dmy",
    "%m/%d/%Y %I:%M:%S %p": "mdy",
    "%y-%m-%d %H:%M:%S": "ymd",
    "%d-%b-%y %H:%M:%S": "dmy",
    "%a, %d %b %Y %H:%M:%S GMT": "dmy",
    "%B %d, %Y %H:%M:%S": "mdy",
}
EPOCH = pd.Timestamp("1970-01-01")


def micros(text, order="dmy", **files):
    return read_stamps(pa.array([text]), Files(**files), lambda: order).micros[0]


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.datetimes(datetime(2001, 1, 1), datetime(2060, 1, 1)), st.sampled_from(list(FORMATS)))  # noqa: DTZ001
def test_any_time_survives_any_spelling(moment, spelling):
    assert micros(moment.strftime(spelling), FORMATS[spelling]) == pd.Timestamp(moment).floor("s").value // 1000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("31/12/2024 24:00", "2025-01-01"),
        ("1.2.2025 3:04:05.25", "2025-02-01 03:04:05.25"),
        ("2025/02/01 05:30 +05:30", "2025-02-01"),
        ("2025-02-01 00:00 GMT-0330", "2025-02-01 03:30"),
        ("2025-02-01T00:00:00.123456789Z", "2025-02-01 00:00:00.123457"),
        ("45689.5", "2025-02-01 12:00"),
        ("1738368000", "2025-02-01"),
        ("1738368000500", "2025-02-01 00:00:00.5"),
    ],
)
def test_unusual_times(text, expected):
    assert micros(text) == pd.Timestamp(expected).value // 1000


@pytest.mark.parametrize("text", ["", "total", "30/02/2025", "01/02/2025 25:00", "01/02/2025 10:61", "17", "12:00"])
def test_what_is_no_time(text):
    assert micros(text) == NO_TIME


def with_times(**columns):
    times = tidy()["time"]
    made = {name: make(times) if callable(make) else times.dt.strftime(make) for name, make in columns.items()}
    return pd.concat([pd.DataFrame(made), tidy().drop(columns="time")], axis=1)


@pytest.mark.parametrize(
    "columns",
    [
        {"When": "%d/%m/%Y %H:%M"},
        {"When": "%m/%d/%y %H:%M"},
        {"Date": "%d.%m.%Y", "Time": "%H.%M.%S"},
        {"Date": "%Y-%m-%d", "Hour": lambda times: times.dt.hour},
        {"Date": "%Y%m%d", "Time": lambda times: times.dt.hour * 100},
        {"Date": lambda times: (times - EPOCH).dt.days + 25569, "Time": "%H:%M"},
        {"Year": "%Y", "Month": "%m", "Day": "%d", "Hour": "%H", "Minute": "%M"},
        {"timestamp": lambda times: (times - EPOCH).dt.total_seconds()},
        {"Local": lambda times: times + pd.Timedelta("2h"), "Time (UTC)": "%Y-%m-%d %H:%M"},
        {"Date Time, GMT-05:00": lambda times: times - pd.Timedelta("5h")},
    ],
    ids=" + ".join,
)
def test_time_columns_are_found(tmp_path, columns):
    assert_holds(read(save(tmp_path / "a.csv", with_times(**columns))), tidy())


def test_date_and_time_cells_of_a_workbook(tmp_path):
    table = with_times(Date=lambda times: times.dt.normalize(), Time=lambda times: times.dt.time)
    assert_holds(read(save(tmp_path / "a.xlsx", table)), tidy())


def test_ambiguous_dates_stop_until_a_setting_or_another_file_settles_them(tmp_path):
    table = with_times(time="%d/%m/%Y %H:%M")
    early = save(tmp_path / "a.csv", table[:100])
    with pytest.raises(UserError, match=r"a\.csv: dates such as 10/03/2025.*--date-order\) to dmy or mdy"):
        read(early)
    assert_holds(read(early, date_order="dmy"), tidy()[:100])
    assert_holds(read([early, save(tmp_path / "b.csv", table[100:])]), tidy())


def test_a_short_year_in_front_is_not_taken_for_a_day(tmp_path):
    with pytest.raises(UserError, match="dmy or ymd"):
        read(save(tmp_path / "a.csv", with_times(time="%y/%m/%d %H:%M")))


def test_a_wrong_date_order_does_not_just_lose_rows(tmp_path):
    with pytest.raises(UserError, match=r'144 rows are without a readable time, such as "13/03/2025 00:00" in row 146'):
        read(save(tmp_path / "a.csv", with_times(time="%d/%m/%Y %H:%M")), date_order="mdy")


def test_an_unknown_spelling_takes_a_format(tmp_path):
    path = save(tmp_path / "a.csv", with_times(time="day %j of %Y, %Hh"))
    with pytest.raises(UserError, match="time_format"):
        read(path)
    assert_holds(read(path, time_format="day %j of %Y, %Hh"), tidy())


def test_a_zone_in_letters_needs_the_setting(tmp_path):
    path = save(tmp_path / "a.csv", with_times(time=lambda times: (times + pd.Timedelta("8h")).astype(str) + " CST"))
    with pytest.raises(UserError, match="--timezone"):
        read(path)
    assert_holds(read(path, timezone="Asia/Shanghai"), tidy())


def test_a_zone_in_the_title(tmp_path):
    text = with_times(time=lambda times: times - pd.Timedelta("5h")).to_csv(index=False)
    found = read(save(tmp_path / "a.csv", f"(UTC-05:00) Eastern Time\n{text}"))
    assert_holds(found, tidy())
    assert "as the title says" in said(found)


@pytest.mark.parametrize("step", [600, 3600])
@pytest.mark.parametrize("layout", ["by time", "by device", "newest first", "long"])
def test_the_hour_that_comes_twice(tmp_path, step, layout):
    table = tidy(start=pd.Timestamp("2025-10-25", tz="UTC"), days=2, step=step)
    local = table.assign(time=table["time"].dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin").dt.tz_localize(None))
    layouts = {
        "by time": local,
        "by device": local.sort_values("device", kind="stable"),
        "newest first": local[::-1],
        "long": local.melt(["time", "device"], var_name="parameter"),
    }
    assert_holds(read(save(tmp_path / "a.csv", layouts[layout]), timezone="Europe/Berlin"), table)


def test_the_hour_that_is_skipped_is_reported(tmp_path):
    path = save(tmp_path / "a.csv", tidy(start=pd.Timestamp("2025-03-29", tz="UTC"), days=2))
    assert "Left out 2 rows at times that Europe/Berlin skips" in said(read(path, timezone="Europe/Berlin"))
