import numpy as np
import pytest

from gateway.core.features import Features
from gateway.core.manifest import Variable, Windowing
from trainer.models.layers import Patches

SPANS = (4, 2, 1, 1)


def patches_of(means):
    unscaled = Variable(name="x", centre=0, scale=1, low=0, high=1)
    windowing = Windowing(inputs=(unscaled,), step=60, window=len(means))
    tensor = Features(windowing).tensor(np.array(means, np.float32)[None, :, None])
    return np.asarray(Patches(SPANS, len(means), 1)(tensor)[1])[0, :, 0]


def test_a_patch_is_the_mean_of_its_steps_and_older_steps_are_ignored():
    assert patches_of([99, 1, 2, 3, 4, 5, 6, 7, 8]) == pytest.approx([2.5, 5.5, 7, 8], abs=0.01)


def test_a_patch_averages_only_the_steps_that_it_has():
    assert patches_of([np.nan, 2, np.nan, 4, np.nan, 6, 7, 8]) == pytest.approx([3, 6, 7, 8], abs=0.01)


def test_an_empty_patch_takes_the_mean_of_newer_steps():
    assert patches_of([np.nan] * 6 + [6, 8]) == pytest.approx([7, 7, 6, 8], abs=0.01)
