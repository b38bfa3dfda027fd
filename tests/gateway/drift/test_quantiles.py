import numpy as np
import pytest

from gateway.drift.quantiles import quantiles
from tests.rigs.watched import gappy


@pytest.mark.filterwarnings("ignore:All-NaN")
@pytest.mark.parametrize("seed", range(5))
def test_quantiles_match_numpy(seed):
    values = gappy(np.random.default_rng(seed), 200, 1 + 3 * seed)
    found, counts = quantiles(values, 0, 0.25, 0.5, 1)
    np.testing.assert_array_equal(found, np.nanquantile(values, [0, 0.25, 0.5, 1], axis=1, method="nearest"))
    np.testing.assert_array_equal(counts, np.isfinite(values).sum(axis=1))
