import pandas as pd
import pytest

from tests.rigs.reports import readings
from trainer.report.averages import averages


def test_an_hour_needs_three_quarters_of_its_readings():
    rows = readings({"a": 1}, count=180, every="1min").drop([*range(15), *range(60, 76)])
    hourly = averages(rows, ["reference"], 60)["1h"]
    assert hourly["time"].dt.hour.tolist() == [0, 2]
    assert hourly["reference"].iloc[0] == pytest.approx(rows["reference"].iloc[:45].mean())


def test_a_day_needs_18_hours():
    rows = readings({"a": 1}, count=48).drop([*range(6), *range(24, 31)])
    assert averages(rows, ["reference"], 3600)["24h"]["time"].dt.day.tolist() == [1]


def test_each_device_is_held_to_its_own_cadence():
    parts = readings({"quick": 0}, count=120, every="1min"), readings({"slow": 0}, count=12, every="10min")
    rows = pd.concat(parts).sort_values("time").astype({"device": "category"})
    assert averages(rows, ["reference"], 60)["1h"]["device"].value_counts().to_dict() == {"quick": 2, "slow": 2}


@pytest.mark.parametrize(("hours", "counts"), [(3, {"24h": 2}), (24, {"24h": 16}), (168, {})])
def test_coarse_data_has_no_finer_means(hours, counts):
    means = averages(readings({"a": 0}, count=16, every=f"{hours}h"), ["reference"], hours * 3600)
    assert {period: len(table) for period, table in means.items()} == counts
