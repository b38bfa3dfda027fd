"""Real TFLite bundles whose values a test can work out by hand."""

import hashlib
from functools import cache

from gateway.core.manifest import Interval, Manifest, Provenance, Variable
from gateway.core.units import standard_unit

INPUTS = ("pm25", "temperature", "humidity")


@cache
def _window_mean(window, width, gain):
    import tensorflow as tf

    @tf.function(input_signature=[tf.TensorSpec((None, 2, window, width))], autograph=False)
    def model(x):
        totals = tf.reduce_sum(x[:, :, :, 0], axis=2)
        return gain * totals[:, :1] / totals[:, 1:]

    return tf.lite.TFLiteConverter.from_concrete_functions([model.get_concrete_function()], tf.Module()).convert()


def mean_bundle(folder, *, gain=1.0, window=4, step=60, inputs=INPUTS, **changes):
    """Write a bundle whose value is `gain` times the mean of the signal's steps in the window, give or take 2."""

    def variable(name):
        return Variable(name=name, unit=standard_unit(name), centre=0, scale=1, low=-50, high=150)

    model = _window_mean(window, len(inputs), gain)
    keys = {
        "kind": "mean",
        "model_sha256": hashlib.sha256(model).hexdigest(),
        "inputs": tuple(map(variable, inputs)),
        "target": variable("pm25"),
        "quantity": "pm25",
        "step": step,
        "window": window,
        "hold": min(window - 1, 2),
        "interval": Interval(base=1, below=2, above=2),
        "provenance": Provenance(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.tflite").write_bytes(model)
    (folder / "manifest.json").write_bytes(Manifest(**keys | changes).to_json())
    return folder
