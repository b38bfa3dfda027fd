import itertools

import numpy as np
import pytest

from tests.bundles import simulated
from trainer.models.catalog import FAMILIES
from trainer.tuning import tune
from trainer.validation import examples_for

STIFF = FAMILIES["kernel"].replace(lookback=2, num_features=32, penalty=100)


def tuned(fits, **options):
    """Tune under a clock that ticks once for each fit."""
    examples = examples_for(STIFF, simulated(), np.ones(len(simulated().table), bool), seed=0)
    return tune(STIFF, examples, fits + 1, folds=3, clock=itertools.count().__next__, **options)


def test_it_finds_a_better_setting_and_leaves_fixed_ones_alone():
    found = tuned(12, fixed={"sharpness", "log_signal"})
    assert found.family == STIFF.replace(**found.changes)
    assert found.family.penalty < 1
    assert found.gain > 0.02
    assert not {"sharpness", "log_signal"} & set(found.changes)


def test_a_setting_that_the_budget_cut_short_cannot_win():
    assert tuned(5) == (STIFF, {}, 1, 0)


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_every_value_in_a_search_space_is_valid(family):
    for name, values in family.search_space.items():
        assert [getattr(family.replace(**{name: value}), name) for value in values] == list(values)
