"""The long short-term memory network, one of the CO paper's benchmarks."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from trainer.backend import keras
from trainer.models.neural import TRAINING_SPACE, Neural, output_layer
from trainer.models.ranges import Widths


class Lstm(Neural):
    """LSTM layers, each followed by dropout. They are unrolled, since a loop needs operators that TFLite lacks."""

    search_space: ClassVar[Mapping[str, Sequence[object]]] = {
        "lookback": (1, 3, 5, 16, None),
        "units": ((32,), (64,), (96,), (40, 10), (80, 10)),
        "activation": ("relu", "tanh"),
        **TRAINING_SPACE,
    }

    kind: Literal["lstm"] = "lstm"
    units: Widths = (32,)
    activation: Literal["relu", "tanh"] = "tanh"

    def body(self, patches: Any) -> Any:
        """Apply the layers."""
        x = patches
        for units in self.units:
            x = keras.layers.LSTM(units, self.activation, return_sequences=True, unroll=True)(x)
            x = keras.layers.Dropout(self.dropout)(x)
        return output_layer()(x[:, -1])
