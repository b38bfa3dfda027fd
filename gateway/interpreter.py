"""Run a TFLite file on batches of any size."""

import importlib.util
from typing import Any

import numpy as np

from gateway.core.arrays import Tensor
from gateway.noise import silenced

if importlib.util.find_spec("ai_edge_litert"):
    from ai_edge_litert.interpreter import Interpreter
else:  # 32-bit ARM has only the older runtime
    from tflite_runtime.interpreter import Interpreter

BATCH_SIZES = (16, 1)
"""Resizing an interpreter costs more than many inferences, so there is one for each size. Larger ones are no faster."""


class LiteModel:
    """A model with one float32 input and one float32 output, each with a free batch dimension."""

    def __init__(self, content: bytes) -> None:
        with silenced():  # the runtime announces its delegate
            self._runners = {size: _Runner(content, size) for size in BATCH_SIZES}
        self.input_shape = self._runners[1].input_shape
        self.output_width = self._runners[1].output_width

    def __call__(self, inputs: Tensor) -> Tensor:
        """Return a row of outputs for each input."""
        outputs = np.empty((len(inputs), self.output_width), np.float32)
        done = 0
        for size, runner in self._runners.items():
            while len(inputs) - done >= size:
                outputs[done : done + size] = runner(inputs[done : done + size])
                done += size
        return outputs


class _Runner:
    def __init__(self, content: bytes, size: int) -> None:
        self._interpreter = Interpreter(model_content=content, num_threads=1)
        given = self._interpreter.get_input_details()[0]
        self.input_shape = tuple(given["shape"][1:].tolist())
        self._interpreter.resize_tensor_input(given["index"], (size, *self.input_shape))
        self._interpreter.allocate_tensors()
        taken = self._interpreter.get_output_details()[0]
        self.output_width = int(taken["shape"][-1])
        self._input, self._output = given["index"], taken["index"]

    def __call__(self, inputs: Tensor) -> Any:
        self._interpreter.set_tensor(self._input, inputs)
        self._interpreter.invoke()
        return self._interpreter.get_tensor(self._output)
