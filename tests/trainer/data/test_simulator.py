import numpy as np
import pandas as pd
import pytest

from trainer.data.loading import load
from trainer.data.settings import Training
from trainer.data.simulator import Ageing, Smoke, simulate


@pytest.fixture(scope="module")
def fleet():
    table = simulate(devices=6, days=120, step=1800)
    return table.assign(ratio=table["pm25"] / table["true"])


def test_a_seed_fixes_the_table():
    pd.testing.assert_frame_equal(simulate(days=2), simulate(days=2))
    assert not simulate(days=2)["true"].equals(simulate(days=2, seed=1)["true"])


def test_the_table_is_tidy_and_physical(fleet):
    assert list(fleet)[:7] == ["time", "device", "pm25", "temperature", "humidity", "reference", "true"]
    assert fleet["time"].is_monotonic_increasing
    assert fleet["pm25"].between(0, 1000).all()
    assert fleet["humidity"].between(0, 100).all()
    assert (fleet["reference"] - fleet["true"]).abs().mean() < 1


def test_damp_particles_read_high(fleet):
    assert fleet.query("humidity > 85")["ratio"].median() > 1.6 * fleet.query("humidity < 45")["ratio"].median()


def test_warmth_lowers_the_reading_at_equal_humidity(fleet):
    band = fleet.query("50 < humidity < 55")
    assert np.polyfit(band["temperature"], np.log(band["ratio"]), 1)[0] == pytest.approx(-0.006, abs=0.002)


def test_daily_cycles_and_episodes(fleet):
    by_hour = fleet.groupby(fleet["time"].dt.hour)[["true", "temperature", "humidity"]].median()
    assert by_hour["true"].idxmax() in (7, 8, 18, 19)
    assert by_hour["temperature"].idxmax() in (14, 15)
    assert by_hour["humidity"].idxmax() in (2, 3)
    assert fleet["true"].quantile(0.99) > 3 * fleet["true"].median()


def test_each_unit_keeps_its_gain_under_another_seed(fleet):
    def gains(table):
        totals = table.pivot(index="time", columns="device", values="pm25").dropna().sum()
        return totals / totals.mean()

    assert np.ptp(gains(fleet)) > 0.05
    np.testing.assert_allclose(gains(simulate(devices=6, days=20, seed=5)), gains(fleet), rtol=0.01)


def test_ageing_lowers_one_unit_from_its_day():
    settings = {"devices": ["a", "b"], "days": 30, "step": 3600, "gaps": False}
    new, aged = simulate(**settings), simulate(**settings, ageing={"a": Ageing(0.02, from_day=10)})
    worn = (new["device"] == "a") & (new["time"] > new["time"][0] + pd.Timedelta("10D"))
    assert aged["pm25"][~worn].equals(new["pm25"][~worn])
    assert aged["pm25"][worn][-24:].sum() / new["pm25"][worn][-24:].sum() == pytest.approx(0.98**19.5, abs=0.02)


def test_smoke_adds_a_plume():
    plume = simulate(days=6, gaps=False, smoke=Smoke(2, peak=150))["true"] - simulate(days=6, gaps=False)["true"]
    assert plume.max() == pytest.approx(150, abs=0.1)
    assert (plume > 0.01).mean() == pytest.approx(1 / 3, abs=0.01)


def test_gaps(fleet):
    assert 0.95 < len(fleet) / (6 * 120 * 48) < 1
    assert fleet.groupby("device", observed=True)["time"].diff().max() > pd.Timedelta("3h")
    assert fleet["reference"].isna().any()
    assert len(simulate(days=2, gaps=False).dropna()) == 3 * 2 * 144


def test_loading_says_that_it_is_simulated_and_hides_the_truth():
    found = load(Training(simulate={"days": 2, "step": "5min"}))
    assert (found.simulated, found.step, found.sources) == (True, 300, ())
    assert "simulated" in found.notes[0]
    assert "true" not in found.table
