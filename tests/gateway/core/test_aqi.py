import numpy as np
import pytest

from gateway.core.aqi import aqi, nowcast

NAN = float("nan")


def nowcast_of(newest_first):
    hours = [*newest_first, *[NAN] * (12 - len(newest_first))]
    return nowcast(np.array([hours[::-1]], np.float32))[0]


@pytest.mark.parametrize(
    ("concentration", "index"),
    [
        (0, 0),
        (9.0, 50),
        (9.09, 50),
        (9.1, 51),
        (12, 56),
        (35.4, 100),
        (35.5, 101),
        (150, 225),
        (325.4, 500),
        (400, 649),
    ],
)
def test_the_2024_index(concentration, index):
    assert aqi(np.array([concentration], np.float32).astype(float)) == index


def test_nowcast_weighs_recent_hours_most():
    found = nowcast_of([60, 40, 20, *[10] * 9])
    assert found == pytest.approx(43.76, abs=0.005)
    assert aqi(np.array([found])) == 121


def test_a_missing_hour_does_not_shift_the_others():
    assert nowcast_of([10, NAN, 8]) == pytest.approx((10 + 8 * 0.8**2) / (1 + 0.8**2))


def test_nowcast_needs_two_of_the_latest_three_hours():
    assert np.isnan(nowcast_of([10, NAN, NAN, 10, 10]))


def test_clean_air_has_a_nowcast_of_zero():
    assert nowcast_of([0, 0, 0]) == 0
