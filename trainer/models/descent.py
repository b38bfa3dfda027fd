"""Gradient descent with early stopping. A whole round runs inside one TensorFlow graph, unlike in `Model.fit`."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gateway.core.arrays import Bools, Floats, Ints
from trainer.backend import keras, tf
from trainer.data.splits import blocks
from trainer.models.family import Curve

PATIENCE = 5
MAX_VALIDATION = 4096
VALIDATION_BATCH = 512
WEIGHT_DECAY = 0.05

Draw = Callable[[Ints], Sequence[Any]]
"""Example numbers -> the arrays that the loss takes. It may add noise or masks, which are drawn afresh each round."""
Loss = Callable[..., Any]
"""(model output, the drawn arrays after the first) -> a scalar."""


class Schedule(NamedTuple):
    """How long and how fast to train."""

    learning_rate: float
    batch_size: int
    rounds: int
    steps_per_round: int = 50


def huber(output: Any, target: Any) -> Any:
    """Return a loss on the first column that is the squared error up to 1, and grows linearly beyond."""
    error = tf.abs(output[:, 0] - target)
    near = tf.minimum(error, 1.0)
    return tf.reduce_mean(near * (2 * error - near))


def watched(times: Floats) -> Bools:
    """Mark the examples that decide when to stop: whole blocks of time, since neighbours share most of a window."""
    marked: Bools = blocks(times, 24) % 6 == 3
    return marked if marked.any() else np.arange(len(times)) % 6 == 0


def descend(model: keras.Model, draw: Draw, loss: Loss, held: Bools, schedule: Schedule, seed: int) -> Curve:
    """Train on the examples that are not `held`, and keep the weights that did best on those that are."""
    rng, variables = np.random.default_rng(seed), model.trainable_variables
    optimizer = keras.optimizers.Adam(schedule.learning_rate, weight_decay=WEIGHT_DECAY)
    optimizer.build(variables)

    def learn(total: Any, batch: Sequence[Any]) -> Any:
        with tf.GradientTape() as tape:
            value = loss(model(batch[0], training=True), *batch[1:])
        optimizer.apply(tape.gradient(value, variables))
        return total + value / schedule.steps_per_round

    train_round = tf.function(lambda *batches: tf.foldl(learn, batches, 0.0, parallel_iterations=1), autograph=False)
    infer = tf.function(lambda inputs: model(inputs), autograph=False)
    training = np.flatnonzero(~held)
    watching = rng.permutation(np.flatnonzero(held))[:MAX_VALIDATION]
    parts = -(-len(watching) // VALIDATION_BATCH)
    inputs, *others = _floats(draw(watching[: len(watching) // parts * parts]))  # equal parts are traced once

    curve, best = Curve([], []), model.get_weights()
    for done in range(schedule.rounds):
        drawn = _floats(draw(rng.choice(training, schedule.steps_per_round * schedule.batch_size)))
        batches = (array.reshape(schedule.steps_per_round, -1, *array.shape[1:]) for array in drawn)
        curve.train.append(float(train_round(*batches)))
        curve.validation.append(float(loss(np.concatenate([infer(part) for part in np.split(inputs, parts)]), *others)))
        since_best = done - np.argmin(np.nan_to_num(curve.validation, nan=np.inf))
        if since_best == 0 and np.isfinite(curve.validation[-1]):
            best = model.get_weights()
        elif since_best >= PATIENCE:
            break
    model.set_weights(best)
    return curve


def _floats(arrays: Sequence[Any]) -> list[Any]:
    return [np.asarray(array, np.float32) for array in arrays]
