import shutil
from dataclasses import replace

import numpy as np
import pytest

from gateway.bundle import load_bundle, read_manifest
from tests.bundles import run_trainer, simulated, steady, tidy_file
from trainer.bundles import read_weights
from trainer.examples import gather
from trainer.fitting import Fitted
from trainer.report.metrics import rmse
from trainer.updates import UPDATES


@pytest.fixture
def recalibrate(tmp_path, bundle_of):
    def run(kind, table, *options, exit_code=0):
        bundle, data = shutil.copytree(bundle_of(kind), tmp_path / "bundle"), tidy_file(tmp_path / "new.csv", table)
        options = "--bundle", bundle, "--data", data, "--quantization", "float32", *options
        return bundle, run_trainer("recalibrate", *options, exit_code=exit_code)

    return run


def aged(days):
    """A new co-location, in which the units have lost a third of their sensitivity."""
    return simulated(days=days, seed=2).table.assign(pm25=lambda table: table["pm25"] / 1.5)


@pytest.mark.parametrize(("kind", "days"), [("linear", 3), ("kernel", 3), ("epa-smoke", 3)])
def test_an_aged_sensor_gets_a_better_bundle_in_place(recalibrate, bundle_of, kind, days):
    bundle, output = recalibrate(kind, aged(days))
    old, new = read_manifest(bundle_of(kind)), load_bundle(bundle)
    assert new.manifest.scores["model"]["rmse"] < 0.7 * new.manifest.scores["previous"]["rmse"]
    assert new.manifest.training["recalibrated"]["from"] == old.model_id != new.manifest.model_id
    assert (new.manifest.kind, new.manifest.names, new.manifest.step) == (kind, old.names, old.step)
    assert new.manifest.provenance.simulated == old.provenance.simulated
    assert (np.diff(steady(new, pm25=old.inputs[0].high * np.array([1, 3, 10])).value) > 0).all()
    assert "Previous" in output


def test_the_old_bundle_stays_when_the_update_is_no_better(recalibrate, bundle_of):
    table = aged(3)
    last_day = table["time"] > table["time"].quantile(0.7)
    table.loc[last_day, "pm25"] *= 1.5
    bundle, output = recalibrate("linear", table)
    assert "no better" in output
    assert {path.name: path.read_bytes() for path in bundle.iterdir()} == {
        path.name: path.read_bytes() for path in bundle_of("linear").iterdir()
    }


def test_out_leaves_the_old_bundle_alone(recalibrate, bundle_of, tmp_path):
    bundle, _ = recalibrate("linear", aged(3), "--out", tmp_path / "update")
    assert read_manifest(bundle) == read_manifest(bundle_of("linear")) != read_manifest(tmp_path / "update")


def test_too_short_a_co_location_is_refused(recalibrate):
    assert "co-locate for longer" in recalibrate("linear", aged(3).head(30), exit_code=78)[1]


@pytest.mark.parametrize("kind", ["auto", "cnn", "gbr", "sens-bert"])
def test_fine_tuning_learns_more_than_a_gain_and_leaves_the_old_model_alone(kind, bundle_of):
    manifest = read_manifest(bundle_of(kind))
    old = Fitted.restore(manifest, read_weights(bundle_of(kind), manifest.training["weights_sha256"]))
    table = simulated(seed=2).table.assign(reference=lambda t: t["reference"] + 0.2 * abs(t["humidity"] - 60))
    usable = np.ones(len(table), bool)
    examples = gather(replace(simulated(), table=table), usable, step=manifest.step, window=manifest.window, seed=0)
    before = old.predict(examples.means)
    rescaled, tuned = (
        rmse(UPDATES[name](old, examples, 0).predict(examples.means), examples.reference)
        for name in ("gain and offset", "gain, offset and trained weights")
    )
    assert tuned < 0.95 * rescaled
    np.testing.assert_equal(old.predict(examples.means), before)
