import numpy as np
import pytest

from gateway.drift.groups import Groups
from tests.rigs.watched import gappy


@pytest.mark.parametrize("seed", range(5))
def test_groups_of_mixed_sizes_match_a_plain_loop(seed):
    random = np.random.default_rng(seed)
    labels, values = random.geometric(0.15, 120) * 1000, gappy(random, 120, 3)
    groups = Groups(labels)
    medians, beyond = groups.median(values, np.full(120, 3)), groups.beyond_majority(values, values)
    for (row, column), value in np.ndenumerate(values):
        votes = values[labels == labels[row], column]
        votes = votes[np.isfinite(votes)]
        if len(votes) < 3:
            assert np.isnan([medians[row, column], beyond[row, column]]).all()
            continue
        assert medians[row, column] == pytest.approx(np.median(votes), abs=1e-6)
        if np.isfinite(value):
            sides = (np.sort(side)[::-1][len(votes) // 2] for side in (votes - value, value - votes))
            assert beyond[row, column] == pytest.approx(max(0, *sides), abs=1e-6)
