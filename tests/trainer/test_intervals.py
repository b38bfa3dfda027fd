import numpy as np
import pytest

from gateway.core.features import Conditions
from gateway.core.intervals import bounds
from trainer.intervals import fit_interval
from trainer.validation import Errors


def errors(seed, count=8000):
    """Errors that grow with the value, and are three times as large where a covariate is missing."""
    rng, none = np.random.default_rng(seed), np.zeros(count)
    value, missing = rng.lognormal(2.5, 0.8, count), rng.random(count) < 0.2
    error = rng.normal(size=count) * np.hypot(1, 0.2 * value) * (1 + 2 * missing)
    return Errors(value, error, Conditions(none, none, none, none, missing * 1.0, none > 0), ~missing)


def test_the_interval_covers_a_little_over_nine_in_ten_new_errors_under_every_condition():
    interval, (value, error, conditions, natural) = fit_interval([errors(0)]), errors(1)
    lower, upper = bounds(interval, value, conditions)
    covered = (lower <= value + error) & (value + error <= upper)
    for rows in (natural, ~natural, value < 6, value > 30):
        assert covered[rows].mean() == pytest.approx(0.93, abs=0.03)


def test_conditions_that_the_data_never_showed_still_widen_it():
    interval = fit_interval([errors(0)])
    assert min(interval.distance, interval.novelty, interval.sparse, interval.partial) > 0


def test_a_perfect_fit_gives_a_valid_interval():
    interval = fit_interval([errors(0)._replace(error=np.zeros(8000))])
    assert (interval.below, interval.above) == (0, 0)


def test_the_worst_fold_sets_the_width():
    usual = errors(0)
    bad = usual._replace(error=2 * usual.error)
    with_bad, only_bad = (bounds(fit_interval(folds), usual.value, usual.conditions) for folds in ([usual, bad], [bad]))
    assert np.ptp(with_bad, axis=0).mean() == pytest.approx(np.ptp(only_bad, axis=0).mean(), rel=0.05)
