"""The one-dimensional convolutional network of the CO paper."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from trainer.backend import keras
from trainer.models.neural import TRAINING_SPACE, Neural, output_layer
from trainer.models.ranges import Count, Width, Widths


class Cnn(Neural):
    """Convolutions, max pooling, dropout and a dense layer."""

    search_space: ClassVar[Mapping[str, Sequence[object]]] = {
        "lookback": (1, 3, 5, 16, None),
        "filters": ((16, 16), (32,), (64,), (64, 32), (96, 64, 64)),
        "kernel_size": (2, 3, 5),
        "pool_size": (1, 2),
        "dense_units": (32, 64, 96),
        "activation": ("relu", "tanh"),
        **TRAINING_SPACE,
    }

    kind: Literal["cnn"] = "cnn"
    filters: Widths = (24, 24)
    kernel_size: Count = 3
    pool_size: Count = 2
    dense_units: Width = 32
    activation: Literal["relu", "tanh"] = "relu"

    def body(self, patches: Any) -> Any:
        """Apply the layers."""
        layers, x = keras.layers, patches
        for filters in self.filters:
            x = layers.Conv1D(filters, self.kernel_size, padding="same", activation=self.activation)(x)
        x = layers.MaxPooling1D(self.pool_size, padding="same")(x)
        x = layers.Dropout(self.dropout)(keras.ops.reshape(x, (-1, x.shape[1] * x.shape[2])))
        return output_layer()(layers.Dense(self.dense_units, self.activation)(x))
