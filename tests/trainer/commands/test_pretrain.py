import json
import shutil

import numpy as np
import pytest

from gateway.bundle import read_manifest
from gateway.core.errors import UserError
from tests.bundles import run_trainer, simulated, tidy_file
from trainer.bundles import read_weights
from trainer.fitting import Fitted
from trainer.models.catalog import FAMILIES
from trainer.pretraining import Encoder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    data = tidy_file(folder / "field.csv", simulated(seed=1).table.drop(columns="reference"))
    run_trainer("pretrain", "--data", data, "--out", folder, "--window", 4, "--set", "pretraining_rounds=3")
    return folder


def test_an_encoder_learns_from_readings_alone(folder):
    losses = Encoder.load(folder).description.losses
    assert losses[-1] < min(losses[0], 0.3)


def test_another_make_is_fine_tuned_over_the_frozen_encoder(folder, tmp_path):
    other = simulated().table.rename(columns={"pm25": "counts"}).assign(counts=lambda table: 40 * table["counts"])
    options = "--encoder", folder, "--set", "rounds=1", "--quantization", "float32", "--out", tmp_path
    assert "Fine-tuned from an encoder" in run_trainer(
        "export", "--data", tidy_file(tmp_path / "o.csv", other), *options
    )
    manifest = read_manifest(tmp_path)
    assert (manifest.kind, manifest.window, manifest.names[0]) == ("sens-bert", 4, "counts")
    assert manifest.scores["model"]["r2"] > 0.85
    head = Fitted.restore(manifest, read_weights(tmp_path, manifest.training["weights_sha256"])).head
    np.testing.assert_equal(head.get_layer("body").get_layer("autoencoder").get_weights(), Encoder.load(folder).weights)


def test_covariates_are_matched_by_name(folder):
    encoder, patches = Encoder.load(folder), np.random.default_rng(0).normal(size=(5, 3, 3))

    def outputs(inputs, patches):
        family = encoder.fitting(FAMILIES["sens-bert"], inputs)
        model = family.build((3, 3)).get_layer("body").get_layer("autoencoder")
        model.set_weights(family.encoder)
        return model(patches)

    embeddings, reconstruction = outputs(["pm25", "temperature", "humidity"], patches)
    swapped = outputs(["pm10", "humidity", "celsius"], patches[:, :, [0, 2, 1]])
    np.testing.assert_allclose(swapped[0], embeddings, atol=1e-4)
    np.testing.assert_allclose(swapped[1], np.asarray(reconstruction)[:, :, [0, 2, 1]], atol=1e-4)
    with pytest.raises(UserError, match="choose 3 with --input"):
        encoder.fitting(FAMILIES["sens-bert"], ["pm25", "humidity"])


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 2}, "upgrade"), ({"sizes": None}, "is damaged"), ({"weights_sha256": ""}, "or damaged")],
)
def test_a_newer_or_damaged_encoder_is_refused(folder, tmp_path, change, message):
    path = shutil.copytree(folder, tmp_path / "copy") / "encoder.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(UserError, match=message):
        Encoder.load(path.parent)
