"""Sens-BERT's encoder and decoder, and their pre-training on masked spans.

The paper gives no sizes and shows no skip connections. Those, the masking and the decoder's order follow LIMU-BERT,
from which it takes its method.
"""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from voluptuous import Range

from gateway.core.arrays import Bools, Floats, Ints, Tensor
from gateway.core.records import Record
from trainer.backend import keras, tf
from trainer.models.descent import Schedule, descend, watched
from trainer.models.family import Curve, Shape
from trainer.models.ranges import Count, Width

layers, ops = keras.layers, keras.ops

MASKED_SHARE = 0.2
SPAN_END_CHANCE = 0.2
MAX_SPAN = 10
INTACT_SHARE = 0.2
"""Windows that are scored on their spans without being blanked, since no window is blanked in service."""


class Sizes(Record):
    """The encoder's dimensions."""

    refuses_unknown_keys = True

    hidden_dim: Annotated[int, Range(1, 1024)] = 24
    intermediate_dim: Width = 48
    num_heads: Count = 2
    num_repeats: Annotated[int, Range(1, 32)] = 2

    def check(self) -> None:
        """Refuse heads of unequal size."""
        if self.hidden_dim % self.num_heads:
            raise ValueError(
                f"num_heads must divide hidden_dim, and {self.num_heads} does not divide {self.hidden_dim}"
            )


class Positions(layers.Layer):  # type: ignore[misc,name-defined]
    """Adds a learned vector to each token."""

    def build(self, shape: Sequence[int]) -> None:
        """Allocate the vectors."""
        self.table = self.add_weight(shape=shape[1:], initializer=keras.initializers.RandomNormal(stddev=0.3))

    def call(self, tokens: Any) -> Any:
        """Add them."""
        return tokens + self.table


def autoencoder(shape: Shape, sizes: Sizes) -> keras.Model:
    """Lay out patches -> (embeddings, reconstruction). One attention block is applied repeatedly."""
    (count, width), hidden = shape, sizes.hidden_dim
    head_dim = hidden // sizes.num_heads
    queries, keys, values, projection, narrow = (layers.Dense(hidden) for _ in range(5))
    widen = layers.Dense(sizes.intermediate_dim, _gelu)
    after_attention, after_projection, after_feedforward = (layers.LayerNormalization() for _ in range(3))

    def by_head(tokens: Any, order: tuple[int, ...] = (0, 2, 1, 3)) -> Any:
        return ops.transpose(ops.reshape(tokens, (-1, count, sizes.num_heads, head_dim)), order)

    def as_rows(tokens: Any) -> Any:
        """Give dense layers a row for each token. On three axes they convert to shape arithmetic, which is slow."""
        return ops.reshape(tokens, (-1, tokens.shape[-1]))

    def by_window(rows: Any) -> Any:
        return ops.reshape(rows, (-1, count, rows.shape[-1]))

    patches = keras.Input(shape)
    x = layers.LayerNormalization()(layers.Dense(hidden, bias_initializer="glorot_uniform")(as_rows(patches)))
    x = layers.LayerNormalization()(as_rows(Positions()(by_window(x))))
    for _ in range(sizes.num_repeats):
        weights = ops.softmax(ops.matmul(by_head(queries(x) * head_dim**-0.5), by_head(keys(x), (0, 2, 3, 1))))
        attended = ops.reshape(ops.transpose(ops.matmul(weights, by_head(values(x))), (0, 2, 1, 3)), (-1, hidden))
        x = after_attention(x + attended)
        x = after_projection(x + projection(x))
        x = after_feedforward(x + narrow(widen(x)))
    reconstruction = layers.Dense(width)(layers.LayerNormalization()(layers.Dense(hidden, _gelu)(x)))
    return keras.Model(patches, [by_window(x), by_window(reconstruction)], name="autoencoder")


def _gelu(x: Any) -> Any:
    return x * ops.sigmoid(1.702 * x)  # the form that every TFLite runtime vectorises


def span_masks(count: int, length: int, rng: np.random.Generator) -> Bools:
    """Draw (count, length) masks of runs with geometric lengths, which together cover about `MASKED_SHARE`."""
    longest = int(np.clip(length // 4, 1, MAX_SPAN))
    place = np.arange(1 - longest, length)  # a run may begin before the window does
    runs = np.minimum(rng.geometric(SPAN_END_CHANCE, (count, len(place))), longest)
    begins = rng.random(runs.shape) < 1 - (1 - MASKED_SHARE) ** (1 / runs.mean())
    masks: Bools = np.maximum.accumulate(place + runs * begins, axis=1) > place
    return masks[:, -length:]


def fill_in_spans(model: keras.Model, patches: Tensor, times: Floats, schedule: Schedule, seed: int) -> Curve:
    """Teach an autoencoder to fill in masked spans."""
    rng = np.random.default_rng(seed)

    def draw(rows: Ints) -> tuple[Any, ...]:
        masks = span_masks(len(rows), patches.shape[1], rng)
        blanked = masks & (rng.random((len(rows), 1)) >= INTACT_SHARE)
        return patches[rows] * ~blanked[:, :, None], patches[rows], masks

    def masked_error(reconstruction: Any, original: Any, masks: Any) -> Any:
        error = tf.reduce_mean(tf.square(reconstruction - original), axis=2)
        return tf.reduce_sum(error * masks) / tf.maximum(tf.reduce_sum(masks), 1.0)

    return descend(keras.Model(model.input, model.outputs[1]), draw, masked_error, watched(times), schedule, seed)
