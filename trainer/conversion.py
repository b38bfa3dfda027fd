"""Keras -> TFLite. Run as a program, it quantizes the graph in a folder, so that a crash ends only that process."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import flatbuffers  # type: ignore[import-untyped]
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from gateway.core.arrays import Tensor
from gateway.noise import silenced
from trainer.backend import keras, tf

_GRAPH, _WINDOWS = "graph.pb", "windows.npy"


def freeze(network: keras.Model) -> Any:
    """Trace a network with a free batch dimension and its weights as constants."""
    groups = network.trainable_variables, network.non_trainable_variables
    constants = [[variable.numpy() for variable in group] for group in groups]

    def frozen(windows: Any) -> Any:
        return network.stateless_call(*constants, windows)[0]

    signature = [tf.TensorSpec(network.input.shape, tf.float32, "windows")]
    return tf.function(frozen, input_signature=signature, autograph=False).get_concrete_function()


def convert(function: Any, quantization: str = "float32", representative: Tensor | None = None) -> bytes:
    """Return a TFLite file with built-in operators only. Its input and output stay float32."""
    with silenced():
        converter = tf.lite.TFLiteConverter.from_concrete_functions([function])
        if quantization != "float32":
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter._experimental_disable_per_channel = True  # tflite-runtime 2.14 lacks that FULLY_CONNECTED
        if quantization == "float16":
            converter.target_spec.supported_types = [tf.float16]
        content: bytes = converter.convert()
        if quantization == "int8" and representative is not None:
            content = _with_int8_body(converter, content, representative)
    return _without_names(content)


def convert_apart(function: Any, quantizations: Sequence[str], representative: Tensor) -> dict[str, bytes]:
    """Convert in another process, and return the files that it got to. The quantizer is known to abort."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / _GRAPH).write_bytes(function.graph.as_graph_def().SerializeToString())
        np.save(folder / _WINDOWS, representative)
        command = [sys.executable, "-P", "-m", __name__, name, function.outputs[0].name, *quantizations]
        subprocess.run(command, capture_output=True, check=False)
        return {kind: (folder / kind).read_bytes() for kind in quantizations if (folder / kind).exists()}


def _with_int8_body(converter: Any, content: bytes, representative: Tensor) -> bytes:
    """Quantize the network behind its fence. In int8 the straight line would saturate at its training range."""

    def windows() -> Iterator[list[Tensor]]:
        return ([window[None]] for window in representative)

    names = [tensor["name"] for tensor in tf.lite.Interpreter(model_content=content).get_tensor_details()]
    options = tf.lite.experimental.QuantizationDebugOptions(
        denylisted_nodes=[part for name in names if "/body" not in name for part in (name, *name.split(";"))]
    )
    converter.representative_dataset = windows
    debugger = tf.lite.experimental.QuantizationDebugger(converter=converter, debug_options=options)
    quantized: bytes = debugger.get_nondebug_quantized_model()
    return quantized


def _without_names(content: bytes) -> bytes:
    """Drop the tensors' names. They can outweigh the weights, and Keras numbers them by what else it has built."""
    model, builder = schema.ModelT.InitFromPackedBuf(content), flatbuffers.Builder(len(content))
    for tensor in model.subgraphs[0].tensors:
        tensor.name = None
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _main(name: str, output: str, *quantizations: str) -> None:
    folder = Path(name)
    graph = tf.compat.v1.GraphDef.FromString((folder / _GRAPH).read_bytes())
    imported = tf.compat.v1.wrap_function(lambda: tf.graph_util.import_graph_def(graph, name=""), [])
    function, representative = imported.prune("windows:0", output), np.load(folder / _WINDOWS)
    for quantization in quantizations:
        (folder / quantization).write_bytes(convert(function, quantization, representative))


if __name__ == "__main__":
    _main(*sys.argv[1:])
