import numpy as np
import pytest

from gateway.core.quality import Quality
from tests.rigs.reports import readings
from trainer.report.breakdowns import by_decile, by_device, by_humidity, flag_shares


def scored(errors, **columns):
    rows = readings(errors).rename(columns={"pm25": "model"}).assign(**columns)
    return rows.assign(lower=rows["model"] - 2, upper=rows["model"] + 2)


def test_devices_come_worst_first():
    devices = by_device(scored({"a": 1, "b": -3}), ["model"], {"a"})
    assert [(d.name, d.in_training, d.scores["model"]["coverage"]) for d in devices] == [
        ("b", False, 0),
        ("a", True, 1),
    ]
    assert devices[0].scores["model"]["mbe"] == pytest.approx(-3)


def test_deciles_share_the_readings_and_show_a_gain_error():
    bands = by_decile(scored({"a": lambda reference: 0.1 * reference}), "reference", ["model"])
    assert [band.readings for band in bands] == [24] * 10
    assert all(0.1 * band.low <= band.residuals["model"][2] <= 0.1 * band.high for band in bands)
    assert (bands[0].coverage, bands[-1].coverage, bands[0].width) == (1, 0, pytest.approx(4))


@pytest.mark.parametrize("values", [np.zeros(240), np.arange(240) // 200])
def test_repeated_values_give_fewer_bands_and_lose_no_reading(values):
    assert sum(band.readings for band in by_decile(scored({"a": 0}, reference=values), "reference", ["model"])) == 240


def test_humidity_bands_skip_gaps_and_keep_supersaturation():
    rows = scored({"a": 0}, humidity=np.repeat([np.nan, 20, 104], 80))
    assert [(band.low, band.readings) for band in by_humidity(rows, ["model"])] == [(20, 80), (90, 80)]


def test_a_reading_counts_for_each_of_its_flags():
    flags = np.repeat([0, Quality.WARMING_UP, Quality.WARMING_UP | Quality.OUT_OF_RANGE], [120, 60, 60])
    assert flag_shares(scored({"a": 0}, flags=flags)) == {"warming_up": 0.5, "out_of_range": 0.25}
