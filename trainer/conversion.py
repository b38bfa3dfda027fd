"""Keras -> TFLite."""

from typing import Any

from gateway.core.arrays import Tensor
from trainer.backend import keras, tf
from trainer.noise import silenced


def convert(network: keras.Model, quantization: str = "float32", representative: Tensor | None = None) -> bytes:
    """Return a TFLite file with a free batch dimension and built-in operators only."""
    groups = network.trainable_variables, network.non_trainable_variables
    constants = [[variable.numpy() for variable in group] for group in groups]

    def frozen(windows: Any) -> Any:
        return network.stateless_call(*constants, windows)[0]

    signature = [tf.TensorSpec(network.input.shape, tf.float32, "windows")]
    function = tf.function(frozen, input_signature=signature, autograph=False)
    with silenced():
        converter = tf.lite.TFLiteConverter.from_concrete_functions([function.get_concrete_function()])
        content: bytes = converter.convert()
    return content
