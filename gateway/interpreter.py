"""Run a TFLite file on batches of any size."""

import importlib.util
from typing import Any

import numpy as np

from gateway.core.arrays import Tensor, parts
from gateway.noise import silenced

if importlib.util.find_spec("ai_edge_litert"):
    from ai_edge_litert.interpreter import Interpreter
else:  # 32-bit ARM has only the older runtime
    from tflite_runtime.interpreter import Interpreter

MAX_BATCH = 16
"""Larger batches are no faster."""
BATCH_NUMBERS = 1 << 21
"""How many numbers one batch may compute. A large model gets a smaller batch, so that a lone reading stays quick."""


class LiteModel:
    """A model with one float32 input and one float32 output, each with a free batch dimension.

    It always runs a whole batch: resizing costs more than many inferences, and a second interpreter megabytes.
    """

    def __init__(self, content: bytes) -> None:
        with silenced():  # the runtime announces its delegate
            self._interpreter = interpreter = Interpreter(model_content=content, num_threads=1)
            given = interpreter.get_input_details()[0]
            self.input_shape = tuple(given["shape"][1:].tolist())
            self._batch = _batch_size(interpreter)
            interpreter.resize_tensor_input(given["index"], (self._batch, *self.input_shape))
            interpreter.allocate_tensors()
        taken = interpreter.get_output_details()[0]
        self.output_width = int(taken["shape"][-1])
        self._input, self._output = interpreter.tensor(given["index"]), interpreter.tensor(taken["index"])

    def __call__(self, inputs: Tensor) -> Tensor:
        """Return a row of outputs for each input."""
        outputs = np.empty((len(inputs), self.output_width), np.float32)
        for part in parts(len(inputs), self._batch):
            rows = inputs[part]
            self._input()[: len(rows)], self._input()[len(rows) :] = rows, 0
            self._interpreter.invoke()
            outputs[part] = self._output()[: len(rows)]
        return outputs


def _batch_size(interpreter: Any) -> int:
    computed = (tensor for tensor in interpreter.get_tensor_details() if -1 in tensor["shape_signature"])
    per_window = sum(int(tensor["shape"].prod()) for tensor in computed)
    return min(max(BATCH_NUMBERS // max(per_window, 1), 1), MAX_BATCH)
