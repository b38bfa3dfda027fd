import numpy as np
import pytest

from trainer.data.splits import forward, forward_folds, k_folds, shuffled

TIMES, DEVICES = np.repeat(np.arange(100.0), 4), np.tile(np.arange(4), 100)
PAIRED = TIMES % 10 != 0


def test_a_forward_split_tests_paired_rows_after_all_that_train():
    train, test = forward(TIMES, PAIRED, 0.8)
    assert TIMES[train].max() < TIMES[test].min()
    assert PAIRED[test].all()
    assert test.sum() / PAIRED.sum() == pytest.approx(0.2, abs=0.02)


def test_folds_test_on_later_rows_of_other_devices_and_reach_every_device():
    folds = list(forward_folds(TIMES, DEVICES, PAIRED, [0.4, 0.6, 0.8]))
    for train, test in folds:
        assert TIMES[train].max() < TIMES[test].min()
        assert not set(DEVICES[train]) & set(DEVICES[test])
    assert {device for fold in folds for device in DEVICES[fold.test]} == {0, 1, 2, 3}


@pytest.mark.parametrize("devices", [0 * DEVICES, (TIMES > 3).astype(int)], ids=["one", "one that soon left"])
def test_folds_keep_all_devices_where_there_are_too_few(devices):
    for train, test in forward_folds(TIMES, devices, PAIRED, [0.5, 0.7]):
        assert ((train | test) >= PAIRED).all()


def test_k_folds_test_each_paired_row_once_in_blocks_of_time():
    folds = list(k_folds(TIMES, PAIRED, 10))
    assert (sum(fold.test.astype(int) for fold in folds) == PAIRED).all()
    assert all(np.ptp(TIMES[fold.test]) < 11 and not (fold.train & fold.test).any() for fold in folds)


def test_a_shuffled_split_divides_the_paired_rows_by_its_seed():
    train, test = shuffled(PAIRED, 0.9, seed=1)
    assert ((train ^ test) == PAIRED).all()
    assert train.sum() == 0.9 * PAIRED.sum()
    assert (train != shuffled(PAIRED, 0.9, seed=2).train).any()
