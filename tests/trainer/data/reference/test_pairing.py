"""Alignment by interval means, and the comparison of clocks."""

import numpy as np
import pandas as pd
import pytest

from gateway.core.errors import UserError
from tests.rigs.colocations import assert_holds, read, said, save, tidy

HOUR = pd.Timedelta("1h")


def hourly(table):
    return table.groupby(table["time"].dt.floor("h"))["reference"].mean().reset_index()


def spread(table):
    return table.assign(reference=table.groupby(table["time"].dt.floor("h"))["reference"].transform("mean"))


def joined(tmp_path, sensor, monitor, reference=None, **settings):
    own = {"data": save(tmp_path / "ref.csv", monitor), **(reference or {})}
    return read(save(tmp_path / "a.csv", sensor.drop(columns="reference")), reference=own, **settings)


def test_rows_carry_the_mean_of_a_coarser_reference(tmp_path):
    table = tidy(step=600)
    found = joined(tmp_path, table, hourly(table).rename(columns={"reference": "PM2.5 (ug/m3)"}).assign(O3=30))
    assert_holds(found, spread(table))
    assert (found.sensor_cadence, found.step, found.clock_offset, found.sources) == (600, 3600, 0, ("a.csv", "ref.csv"))


def test_an_interval_needs_three_quarters_of_the_readings(tmp_path):
    table = tidy(devices=1, step=300, days=1)
    found = joined(tmp_path, table.drop([0, 1, 2, 12, 13, 14, 15]), hourly(table).drop(3))
    paired = found.table.groupby(found.table["time"].dt.hour)["reference"].count()
    assert paired[:5].tolist() == [9, 0, 12, 0, 12]
    assert "Gave no reference to 1 interval less than 75% complete" in said(found)


def test_a_finer_reference_is_averaged_if_three_quarters_complete(tmp_path):
    fine = tidy(devices=1, step=300, days=1)
    monitor = fine[["time", "reference"]].drop([0, 1, 2, 12, 13, 14, 15])
    found = joined(tmp_path, fine[::12], monitor)
    np.testing.assert_allclose(found.table["reference"], hourly(monitor)["reference"].mask(lambda x: x.index == 1))
    assert found.step == 3600


def test_jitter_does_not_change_cadence_or_pairs(tmp_path):
    table = tidy(devices=1)
    jitter = pd.to_timedelta(np.random.default_rng(0).integers(-40, 40, len(table)), unit="s")
    found = joined(tmp_path, table.assign(time=table["time"] + jitter), hourly(table))
    assert found.sensor_cadence == 3600
    np.testing.assert_allclose(found.table["reference"], table["reference"])


def test_a_reference_on_the_first_row_of_each_hour_covers_the_hour(tmp_path):
    expected = spread(tidy(step=600))
    table = expected.assign(reference=expected["reference"].where(expected["time"].dt.minute == 0))
    assert_holds(read(save(tmp_path / "a.csv", table)), expected)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_a_reference_with_holes_stays_as_paired(tmp_path, share):
    table = tidy(step=600)
    table["reference"] = table["reference"].where(np.random.default_rng(0).random(len(table)) < share)
    found = read(save(tmp_path / "a.csv", table))
    assert_holds(found, table)
    assert found.step == 600


def test_a_longer_step_averages_the_reference(tmp_path):
    found = read(save(tmp_path / "a.csv", tidy(step=600)), step="1h")
    assert_holds(found, spread(tidy(step=600)))
    assert found.step == 3600


def test_filter_samples_need_their_period(tmp_path):
    table = tidy(devices=1, days=12)
    samples = table[["time", "reference"]][::72]
    with pytest.raises(UserError, match=r"every 3d.*--reference-period"):
        joined(tmp_path, table, samples)
    found = joined(tmp_path, table, samples, {"period": "24h"})
    assert found.table["reference"].notna().tolist() == ([True] * 24 + [False] * 48) * 4


def test_sites_at_different_rates(tmp_path):
    table = tidy(step=600)
    fine = table.query("device == 'unit-01'")[["time", "reference"]]
    monitors = pd.concat([fine.assign(site="North"), hourly(table).assign(site="South")])
    with pytest.raises(UserError, match=r"sites North, South.*reference\.beside"):
        joined(tmp_path, table, monitors)
    assert_holds(joined(tmp_path, table, monitors, {"beside": {"unit-01": "North", "unit-02": "South"}}), spread(table))


def test_files_of_different_months(tmp_path):
    monitor = hourly(tidy())
    with pytest.raises(UserError, match="covers 2025-03-10 to 2025-03-15 and the reference 2025-04-09 to 2025-04-14"):
        joined(tmp_path, tidy(), monitor.assign(time=monitor["time"] + 720 * HOUR))


@pytest.mark.parametrize(
    ("hours", "message", "cure"),
    [
        (1, r"1h later.*--reference-stamp\) to end", {"stamp": "end"}),
        (-5, r"5h earlier.*--reference-shift\) to 5h", {"timezone": "UTC-5"}),
        (5.5, r"330min later.*to -330min", {"shift": "-330min"}),
    ],
)
def test_an_offset_between_files_stops_and_names_its_cure(tmp_path, hours, message, cure):
    table = tidy(step=600, days=14)
    monitor = hourly(table).assign(time=hourly(table)["time"] + hours * HOUR)
    with pytest.raises(UserError, match=f"{message}.*--clock accept"):
        joined(tmp_path, table, monitor)
    assert joined(tmp_path, table, monitor, clock="accept").clock_offset == hours * 3600
    assert_holds(joined(tmp_path, table, monitor, cure), spread(table))


def test_the_sensors_own_stamp_and_shift(tmp_path):
    late = tidy().assign(time=tidy()["time"] + 3 * HOUR)
    assert_holds(joined(tmp_path, late, hourly(tidy()), stamp="end", shift="-2h"), tidy())
    assert_holds(read(save(tmp_path / "a.csv", late), stamp="end", shift="-2h"), tidy())


@pytest.mark.parametrize(("start", "days"), [("2025-02-15", 70), ("2025-03-10", 90), ("2025-01-01", 365)])
def test_daylight_saving_is_told_from_a_steady_offset(tmp_path, start, days):
    table = tidy(devices=1, start=pd.Timestamp(start, tz="UTC"), days=days)
    local = table.assign(time=table["time"].dt.tz_localize("UTC").dt.tz_convert("Europe/London").dt.tz_localize(None))
    with pytest.raises(UserError, match=r"1h earlier .* from about 2025-0[34]-.*daylight saving"):
        joined(tmp_path, local, hourly(table))
    assert_holds(joined(tmp_path, local, hourly(table), {"timezone": "UTC"}, timezone="Europe/London"), table)


def test_a_steady_offset_is_not_blamed_on_daylight_saving_where_a_spell_shows_nothing(tmp_path):
    table = tidy(devices=1, days=56)
    noise = np.random.default_rng(0).normal(20, 5, len(table))
    failing = table.assign(pm25=table["pm25"].where(table.index < 14 * 24, noise))
    with pytest.raises(UserError, match=r"2h later than those of unit-01 \(.*--reference-shift"):
        joined(tmp_path, failing, hourly(table).assign(time=table["time"] + 2 * HOUR))


def test_one_device_with_a_wrong_clock_is_named(tmp_path):
    table = tidy(devices=3, days=14)
    wrong = table.assign(time=table["time"].mask(table["device"] == "unit-02", table["time"] + 2 * HOUR))
    with pytest.raises(UserError, match=r"2h earlier than those of unit-02 \(.*other devices agree"):
        joined(tmp_path, wrong, hourly(table))


def test_an_electrode_is_compared_less_its_auxiliary(tmp_path):
    table = tidy(devices=1, days=14)
    drift = np.random.default_rng(0).normal(0, 50, len(table))
    cell = table[["time", "reference"]].assign(we=drift - table["reference"], ae=drift)
    with pytest.raises(UserError, match="3h later"):
        joined(tmp_path, cell, hourly(table).assign(time=table["time"] + 3 * HOUR))


def test_paired_rows_are_used_as_given_with_the_finding(tmp_path):
    table = tidy(devices=1, days=14)
    path = save(tmp_path / "a.csv", late := table.assign(reference=table["reference"].shift(2)))
    found = read(path)
    assert_holds(found, late)
    assert found.clock_offset == 7200
    assert found.clock in found.notes
    np.testing.assert_allclose(read(path, reference={"shift": "-2h"}).table["reference"][:-2], table["reference"][:-2])


@pytest.mark.parametrize("seed", range(6))
def test_unrelated_air_with_the_same_daily_cycle_raises_no_alarm(tmp_path, seed):
    days = (2, 4, 30)[seed % 3]
    found = joined(tmp_path, tidy(seed=seed, days=days, step=600), hourly(tidy(seed=seed + 10, days=days)))
    assert not found.clock_offset
