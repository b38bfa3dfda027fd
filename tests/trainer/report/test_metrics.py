import numpy as np
import pytest
from scipy.stats import linregress
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error

from trainer.report.metrics import coverage, regress, scores

REFERENCE = np.random.default_rng(0).gamma(2, 5, 500)
ESTIMATE = 1.3 * REFERENCE + np.random.default_rng(1).normal(2, 3, 500)


def test_scores_agree_with_scikit_learn_and_split_into_bias_and_scatter():
    found = scores(ESTIMATE, REFERENCE)
    assert found["r2"] == pytest.approx(r2_score(REFERENCE, ESTIMATE))
    assert found["rmse"] == pytest.approx(root_mean_squared_error(REFERENCE, ESTIMATE))
    assert found["mae"] == pytest.approx(mean_absolute_error(REFERENCE, ESTIMATE))
    assert found["mbe"] > 0
    assert np.hypot(found["mbe"], found["crmse"]) == pytest.approx(found["rmse"])


def test_the_regression_has_the_reference_on_x():
    line = linregress(REFERENCE, ESTIMATE)
    assert regress(ESTIMATE, REFERENCE) == pytest.approx((line.slope, line.intercept, line.rvalue**2))


def test_constants():
    flat = np.full(500, 0.1)
    assert "r2" not in scores(ESTIMATE, flat)
    assert np.isnan(regress(ESTIMATE, flat)).all()
    assert regress(flat, REFERENCE) == pytest.approx((0, 0.1, 0))


def test_an_interval_includes_its_ends():
    assert coverage(np.zeros(4), np.ones(4), np.array([0, 1, 1.1, -0.1])) == 0.5
