import numpy as np
import pytest

from gateway.core.quality import Quality
from tests.bundles import outcome_of, steady


def values(kind, **inputs):
    return steady(outcome_of(kind).package.calibrator, **inputs).value


def test_barkjohn_is_a_line_of_the_cf1_signal():
    assert outcome_of("barkjohn-2021").package.manifest.names == ("pm25_cf1", "humidity")
    found = values("barkjohn-2021", pm25_cf1=[10, 100, 1], humidity=[50, 20, 95])
    assert found == pytest.approx([6.68, 56.426, 0], abs=1e-3)


def test_the_smoke_equation_has_five_pieces_that_meet():
    assert outcome_of("epa-smoke").package.manifest.names == ("pm25", "humidity")
    found = values("epa-smoke", pm25=[10, 40, 100, 235, 400], humidity=50)
    assert found == pytest.approx([6.68, 27.64, 80.04, 200.04, 420.41], abs=0.01)
    steps = np.diff(values("epa-smoke", pm25=np.arange(0, 500, 0.5), humidity=50))
    assert 0 < steps.min() < steps.max() < 1.2


def test_kappa_kohler_divides_by_the_growth_factor_and_stops_before_saturation():
    calibrator = outcome_of("kappa-kohler").package.calibrator
    found = steady(calibrator, pm25=100, humidity=[50, 80, 95, 100])
    assert 100 / found.value == pytest.approx([1.242, 1.970, 5.606, 5.606], abs=1e-3)


def test_a_missing_humidity_counts_as_fifty_percent_and_is_flagged():
    found = steady(outcome_of("epa-smoke").package.calibrator, pm25=10, humidity=np.nan)
    assert (found.value[0], found.flags[0]) == (pytest.approx(6.68), Quality.MISSING_INPUT)
