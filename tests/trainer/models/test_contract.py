"""What every kind of bundle promises."""

import hashlib

import numpy as np
import pytest

from gateway.bundle import load_bundle
from gateway.core.quality import Quality
from gateway.core.rings import Windows
from tests.bundles import load_on_old_runtime, outcome_of, simulated, steady
from trainer.bundles import read_weights
from trainer.fitting import Fitted
from trainer.models import LEARNED, PUBLISHED
from trainer.models.catalog import FAMILIES
from trainer.operators import too_new

every_kind = pytest.mark.parametrize("kind", [*LEARNED, *PUBLISHED])
learned = pytest.mark.parametrize("kind", LEARNED)


def ragged_windows(manifest, count=73):
    """Random readings within the training range, with gaps everywhere but in the newest signal."""
    rng, shape = np.random.default_rng(0), (count, manifest.window, len(manifest.inputs))
    low, high = np.array([(variable.low, variable.high) for variable in manifest.inputs]).T
    means = rng.uniform(low, high, shape).astype(np.float32)
    gaps = rng.random(shape) < rng.random((count, 1, 1))
    gaps[:, -1, 0] = False
    means[gaps] = np.nan
    return Windows(means, np.ones(shape[::2]))


def test_every_kind_that_can_be_asked_for_has_a_family():
    assert {*LEARNED, *PUBLISHED} - {"auto"} == set(FAMILIES) - {"forest", "boosting"}


@every_kind
def test_the_gateway_loads_it_and_reproduces_its_vectors(kind, bundle_of):
    manifest = load_bundle(bundle_of(kind)).manifest
    assert (manifest.kind, manifest.quantity, manifest.target.unit) == (kind, "pm25", "\u00b5g/m\u00b3")
    assert len({vector.value for vector in manifest.vectors}) > 1
    assert manifest.model_sha256 == hashlib.sha256((bundle_of(kind) / "model.tflite").read_bytes()).hexdigest()
    assert manifest.provenance.simulated == (kind in LEARNED)


@every_kind
def test_it_needs_no_operator_that_the_oldest_runtime_lacks(kind):
    assert too_new(outcome_of(kind).package.model) == []


def test_the_oldest_runtime_loads_every_kind(bundle_of):
    load_on_old_runtime(*(bundle_of(kind) for kind in (*LEARNED, *PUBLISHED)))


@every_kind
def test_the_file_agrees_with_the_model_restored_from_its_weights(kind, bundle_of):
    calibrator = load_bundle(bundle_of(kind))
    manifest, windows = calibrator.manifest, ragged_windows(calibrator.manifest)
    restored = Fitted.restore(manifest, read_weights(bundle_of(kind), manifest.training["weights_sha256"]))
    expected = np.maximum(restored.predict(windows.means), 0)
    np.testing.assert_allclose(calibrator.estimate(windows).value, expected, rtol=1e-5, atol=1e-3)


@every_kind
def test_gaps_give_a_bounded_value_whatever_the_batch(kind):
    calibrator = outcome_of(kind).package.calibrator
    windows = ragged_windows(calibrator.manifest)
    found = calibrator.estimate(windows)
    assert np.isfinite(found.outputs).all()
    assert ((found.lower >= 0) & (found.lower <= found.value) & (found.value < found.upper)).all()
    alone = [calibrator.estimate(Windows(means[None], windows.counts[:1])).value[0] for means in windows.means]
    np.testing.assert_allclose(alone, found.value, rtol=0, atol=1e-3)


@every_kind
@pytest.mark.parametrize("humidity", [35, 85, np.nan])
def test_smoke_is_flagged_and_keeps_the_value_rising(kind, humidity):
    calibrator = outcome_of(kind).package.calibrator
    signal = calibrator.manifest.inputs[0]
    found = steady(calibrator, **{signal.name: signal.high * np.array([1, 3, 10]), "humidity": humidity})
    assert (found.flags[1:] & Quality.OUT_OF_RANGE).all()
    assert (found.value[1:] > 2 * found.value[:-1]).all()
    assert (np.diff((found.upper - found.value) / found.value)[-1] > 0).all()


@learned
def test_it_beats_the_raw_signal_on_later_data(kind):
    scores = outcome_of(kind).package.manifest.scores
    assert scores["model"]["rmse"] < 0.3 * scores["raw"]["rmse"]
    assert scores["model"]["rmse"] < 1.1 * scores["linear"]["rmse"]
    assert scores["model"]["coverage"] > 0.7


@learned
def test_a_first_reading_without_covariates_gets_a_flagged_value_and_a_wider_interval(kind):
    calibrator = outcome_of(kind).package.calibrator
    full, manifest = steady(calibrator), calibrator.manifest
    means = np.full((1, manifest.window, 3), np.nan, np.float32)
    means[0, -1, 0] = manifest.inputs[0].centre
    first = calibrator.estimate(Windows(means, np.ones((1, 3))))
    assert full.flags[0] == 0
    assert first.flags[0] == Quality.MISSING_INPUT | Quality.WARMING_UP * (kind != "linear")
    assert first.value == pytest.approx(full.value, rel=0.25)
    assert first.upper - first.lower > full.upper - full.lower


@learned
def test_the_manifest_describes_the_training_data(kind):
    manifest, table = outcome_of(kind).package.manifest, simulated().table.dropna(subset=["pm25", "reference"])
    assert (manifest.step, manifest.hold, manifest.readings_per_step) == (600, 2, 1)
    for variable in manifest.inputs:
        values = table[variable.name]
        assert (variable.low, variable.high) == pytest.approx((values.min(), values.max()), abs=1e-3)
        assert variable.deciles[4] == pytest.approx(values.median(), rel=0.02)
    assert manifest.provenance.devices == ("unit-01", "unit-02", "unit-03")
