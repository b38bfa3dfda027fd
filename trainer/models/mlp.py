"""The multilayer perceptron, one of the CO paper's benchmarks."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from trainer.backend import keras
from trainer.models.layers import contrasts
from trainer.models.neural import TRAINING_SPACE, Neural, output_layer
from trainer.models.ranges import Widths


class Mlp(Neural):
    """Dense layers, each followed by dropout."""

    search_space: ClassVar[Mapping[str, Sequence[object]]] = {
        "units": ((40,), (100,), (64, 32), (120, 60)),
        "activation": ("relu", "tanh"),
        **TRAINING_SPACE,
    }

    kind: Literal["mlp"] = "mlp"
    units: Widths = (64, 32)
    activation: Literal["relu", "tanh"] = "relu"

    def body(self, patches: Any) -> Any:
        """Apply the layers."""
        x = contrasts(patches)
        for units in self.units:
            x = keras.layers.Dropout(self.dropout)(keras.layers.Dense(units, self.activation)(x))
        return output_layer()(x)
