import numpy as np
import pytest

from trainer.selection import weigh
from trainer.validation import Trial

rng = np.random.default_rng(0)
TRUTH, NOISE, OTHER_NOISE, UNEXPLAINED = rng.normal(size=(4, 2000))


def weights(*heads):
    reference = TRUTH + 0.3 * UNEXPLAINED
    return weigh([Trial(np.column_stack(heads), np.zeros(2000), reference, None, np.ones(2000, bool))])


def test_a_clearly_better_candidate_takes_nearly_all_the_weight():
    assert weights(TRUTH, NOISE) == pytest.approx([1, 0], abs=0.1)


def test_equally_good_candidates_share_it():
    assert weights(TRUTH + 0.3 * NOISE, TRUTH + 0.3 * OTHER_NOISE) == pytest.approx([0.5, 0.5], abs=0.05)


def test_harmful_candidates_give_way_to_the_straight_line():
    assert weights(-3 * TRUTH, -4 * TRUTH).sum() < 0.1


def test_a_slight_edge_on_the_folds_moves_the_weights_only_slightly():
    better, worse = weights(TRUTH + 0.1 * NOISE, TRUTH + 0.15 * NOISE)
    assert 0.4 < worse < better < 0.6
