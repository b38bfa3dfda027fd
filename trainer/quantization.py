"""Choose the smallest TFLite file that still does the float model's job."""

from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Floats, Tensor
from gateway.core.features import Features
from gateway.interpreter import LiteModel
from trainer.conversion import convert, convert_apart, freeze
from trainer.examples import Examples
from trainer.fitting import Fitted
from trainer.operators import too_new
from trainer.recipe import QUANTIZATIONS
from trainer.report.metrics import rmse

TOLERANCE = 0.01
"""How much a quantized file may add to the RMSE, or change a value above the training range."""
OTHER_OUTPUT_TOLERANCE = 0.1
BATCH_TOLERANCE = 2e-4
"""In the value's unit. The gateway's batches differ from those of `trainer predict`, and its values must not."""
MAX_JUDGED = 4000
MAX_REPRESENTATIVE = 400
SMOKE = (3, 10)
"""Multiples of the highest signal in training."""


class Converted(NamedTuple):
    """A TFLite file, and why it is this one."""

    content: bytes
    quantization: str
    notes: list[str]


class Bench:
    """Runs files on real windows with their reference, on degraded ones, and on smoke."""

    def __init__(self, fitted: Fitted, examples: Examples) -> None:
        self._frame, windowing = fitted.frame, fitted.frame.windowing
        paired = examples[examples.paired].thinned(MAX_JUDGED)
        both = paired + paired.degraded(len(paired) // 8 + 1, np.random.default_rng(0))
        features, means = Features(windowing), both.windows(windowing.window).means
        self._reference, self._windows = paired.reference, features.tensor(means)
        self.representative = self._windows[:: -(-len(both) // MAX_REPRESENTATIVE)]

        smoke = means[np.linspace(0, len(paired) - 1, 16 * len(SMOKE)).astype(int)]
        smoke[:, :, 0] = np.resize(SMOKE, (len(smoke), 1)) * windowing.inputs[0].high
        self._smoke = features.tensor(smoke)

    def faults(self, content: bytes, exact: LiteModel) -> tuple[str | None, str | None]:
        """Return what rules a file out, and what only makes it less accurate."""
        if operators := too_new(content):
            return f"needs {', '.join(operators)}, which tflite-runtime 2.14 lacks", None
        try:
            model = LiteModel(content)
        except (ValueError, RuntimeError):
            return "does not load", None
        smoke, expected = self._values(model(self._smoke)), self._values(exact(self._smoke))
        if not np.allclose(smoke, expected, rtol=TOLERANCE, atol=10 * TOLERANCE * self._frame.target.scale):
            return "does not follow the signal above its training range", None
        outputs, expected_outputs = model(self._windows), exact(self._windows)
        alone = np.concatenate([model(window[None]) for window in self._windows[:256]])
        if not np.allclose(self._values(alone), self._values(outputs[:256]), rtol=0, atol=BATCH_TOLERANCE):
            return "gives values that depend on the batch", None

        error, exact_error = (self._error(found) for found in (outputs, expected_outputs))
        if not error <= (1 + TOLERANCE) * exact_error:
            return None, f"adds {error / max(exact_error, 1e-12) - 1:.1%} to the RMSE"
        change, size = (np.linalg.norm(found[:, 1:]) for found in (outputs - expected_outputs, expected_outputs))
        return None, "distorts the model's other outputs" if change > OTHER_OUTPUT_TOLERANCE * size else None

    def _values(self, outputs: Tensor) -> Floats:
        return self._frame.unscaled(outputs[:, 0].astype(np.float64))

    def _error(self, outputs: Tensor) -> float:
        return rmse(self._values(outputs[: len(self._reference)]), self._reference)


def quantize(fitted: Fitted, examples: Examples, wanted: str) -> Converted:
    """Convert a model as the user asked or, for `auto`, to the smallest file that has no fault on its own examples."""
    function = freeze(fitted.network())
    exact = convert(function)
    if wanted == "float32":
        return Converted(exact, wanted, [])

    bench, notes = Bench(fitted, examples), list[str]()
    files = convert_apart(function, QUANTIZATIONS[1:] if wanted == "auto" else [wanted], bench.representative)
    exact_model = LiteModel(exact)
    if wanted != "auto":
        fatal, lesser = bench.faults(files[wanted], exact_model) if files else ("could not be made", None)
        if fatal:
            return Converted(exact, "float32", [f"Warning: the {wanted} file {fatal}, so the bundle is float32."])
        return Converted(files[wanted], wanted, [f"Warning: {wanted} {lesser}."] if lesser else [])
    for name in sorted((name for name in files if len(files[name]) < len(exact)), key=lambda n: len(files[n])):
        if not (fault := next(filter(None, bench.faults(files[name], exact_model)), None)):
            return Converted(files[name], name, notes)
        notes.append(f"Passed over the smaller {name} file, which {fault}.")
    return Converted(exact, "float32", notes)


def convert_alike(fitted: Fitted, examples: Examples, quantization: str) -> bytes:
    """Convert a model in a way that has already worked for its twin."""
    representative = Bench(fitted, examples).representative if quantization == "int8" else None
    return convert(freeze(fitted.network()), quantization, representative)
