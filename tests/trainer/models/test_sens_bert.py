import numpy as np
import pytest

from gateway.core.rings import Windows
from tests.bundles import outcome_of, simulated
from trainer.models.encoder import MASKED_SHARE, MAX_SPAN, span_masks
from trainer.models.sens_bert import PRESETS
from trainer.prediction import estimates
from trainer.recipe import PRESET_NAMES


@pytest.mark.parametrize("length", [8, 128])
def test_masks_cover_a_fifth_of_every_position(length):
    masks = span_masks(4000, length, np.random.default_rng(0))
    assert masks.mean(axis=0) == pytest.approx(MASKED_SHARE, abs=0.04)


def test_masks_come_in_spans():
    masks = span_masks(1000, 128, np.random.default_rng(0))
    beginnings = np.diff(masks, prepend=False, axis=1) & masks
    assert 3 < masks.sum() / beginnings.sum() < MAX_SPAN


def test_the_paper_preset_has_a_token_for_each_of_128_steps_and_the_default_far_fewer():
    assert tuple(PRESETS) == PRESET_NAMES
    assert PRESETS["paper"].spans(60) == (1,) * 128
    assert PRESETS["fast"].spans(60) == (64, 32, 16, 8, 4, 2, 1, 1)


def test_it_is_pre_trained_and_then_fine_tuned():
    assert list(outcome_of("sens-bert").curves) == ["pre-training", "fine-tuning"]


def test_the_reconstruction_error_is_one_at_its_99th_percentile_and_higher_for_noise():
    calibrator = outcome_of("sens-bert").package.calibrator
    manifest = calibrator.manifest
    assert manifest.outputs == ("value", "reconstruction_error")
    usual = np.concatenate([found.outputs[:, 1] for _, found in estimates(calibrator, simulated().table)])
    assert np.quantile(usual, 0.99) == pytest.approx(1, abs=0.2)

    ends = np.array([(variable.low, variable.high) for variable in manifest.inputs], np.float32).T
    flapping = np.resize(ends, (1, manifest.window, 3))
    assert calibrator.estimate(Windows(flapping, np.ones((1, 3)))).outputs[0, 1] > np.quantile(usual, 0.9)
