import hashlib
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway import interpreter
from gateway.bundle import load_bundle
from gateway.core.errors import UserError
from gateway.core.manifest import FORMAT_VERSION, Vector
from gateway.interpreter import LiteModel
from tests.rigs.formulas import mean_bundle
from tests.rigs.fuzzing import mutations
from tests.rigs.gateway import T0, command, write_capture, write_config

WINDOW = ((None, None, None), (10, 1, 1), (None, 1, 1), (30, 1, 1))


def rewrite(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def not_a_model(folder):
    (folder / "model.tflite").write_bytes(b"text")
    rewrite(folder, model_sha256=hashlib.sha256(b"text").hexdigest())


@pytest.mark.parametrize(
    ("damage", "named", "cause"),
    [
        (lambda folder: (folder / "manifest.json").unlink(), "manifest.json", "cannot read"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "manifest.json", "damaged"),
        (lambda folder: rewrite(folder, step=-1), "manifest.json", "step"),
        (lambda folder: rewrite(folder, format_version=FORMAT_VERSION + 1, step={}), "manifest.json", "upgrade"),
        (lambda folder: (folder / "model.tflite").write_bytes(b""), "model.tflite", "SHA-256"),
        (not_a_model, "model.tflite", "does not load"),
        (lambda folder: rewrite(folder, window=5), "model.tflite", "inputs and outputs"),
        (lambda folder: rewrite(folder, vectors=[{"means": WINDOW, "value": 25}]), "model.tflite", "test vectors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_bundle_is_refused_by_name(tmp_path, damage, named, cause):
    damage(mean_bundle(tmp_path))
    with pytest.raises(UserError, match=cause) as refusal:
        load_bundle(tmp_path)
    assert str(tmp_path / named) in str(refusal.value)


def test_a_bundle_that_reproduces_its_vectors_loads(tmp_path):
    assert load_bundle(mean_bundle(tmp_path, vectors=(Vector(means=WINDOW, value=20),))).manifest.kind == "mean"


@pytest.mark.parametrize("size", [0, 1, 7, 8, 73, 200])
@pytest.mark.parametrize("budget", [1, 100, interpreter.BATCH_NUMBERS])
def test_a_model_takes_batches_of_any_size(tmp_path, monkeypatch, size, budget):
    monkeypatch.setattr(interpreter, "BATCH_NUMBERS", budget)
    model = LiteModel((mean_bundle(tmp_path) / "model.tflite").read_bytes())
    inputs = np.ones((size, 2, 4, 3), np.float32)
    inputs[:, 0] = np.arange(size)[:, None, None]
    assert model(inputs)[:, 0].tolist() == list(range(size))


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    manifest = json.loads((mean_bundle(folder) / "manifest.json").read_text())
    config = write_config(folder, sensors={"air": {"topic": "air/{device}", "bundle": "."}}, home_assistant=True)
    capture = write_capture(folder, [(T0 + 3000 * n, "air/a", {"pm25": n, "humidity": 50}) for n in range(3)])
    return folder, manifest, ["replay", "--config", config, capture]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.data())
def test_any_manifest_is_either_refused_or_served_with_finite_values(served, data):
    folder, manifest, arguments = served
    (folder / "manifest.json").write_text(json.dumps(data.draw(mutations(manifest))))
    result = command(*arguments)
    assert result.exit_code in (0, 78)
    for line in map(json.loads, result.stdout.splitlines()):
        if line["topic"].startswith("calibrated/"):
            assert all(json.loads(line["payload"])[key] is not None for key in ("value", "lower", "upper"))
