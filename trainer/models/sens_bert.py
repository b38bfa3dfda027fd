"""Sens-BERT: an encoder pre-trained without a reference, then frozen under a recurrent calibration head."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from voluptuous import Length, Range

from trainer.backend import keras
from trainer.models.descent import descend, huber, watched
from trainer.models.encoder import Sizes, autoencoder, fill_in_spans
from trainer.models.family import Lesson, run
from trainer.models.neural import TRAINING_SPACE, Neural, output_layer
from trainer.models.ranges import Count, Dropout, Width, Widths


class SensBert(Neural):
    """The default is the fast form, whose tokens are patches.

    Its second output is the decoder's mean squared error, as a multiple of the 99th percentile in training.
    """

    search_space: ClassVar[Mapping[str, Sequence[object]]] = {
        "gru_units": ((16, 16, 8), (20, 20, 10), (32, 32, 16)),
        **TRAINING_SPACE,
        "dropout": (0.1, 0.25, 0.5),
    }

    kind: Literal["sens-bert"] = "sens-bert"
    sizes: Sizes = Sizes()
    gru_units: Annotated[Widths, Length(3, 3)] = (16, 16, 8)
    dense_units: Width = 16
    dropout: Dropout = 0.4
    rounds: Count = 15
    pretraining_rounds: Annotated[int, Range(0)] = 8
    """With zero, and no `encoder`, the encoder keeps its random weights: the control for what pre-training adds."""
    encoder: tuple[Any, ...] = field(default=(), repr=False)
    """The weights of an encoder from `trainer pretrain`, which then replace pre-training."""

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of the head's columns."""
        return "value", "reconstruction_error"

    @property
    def pretrains(self) -> bool:
        """Whether rows without a reference are of use."""
        return self.pretraining_rounds > 0 and not self.encoder

    def body(self, patches: Any) -> Any:
        """Apply the encoder, then the calibration head and the decoder."""
        layers, ops = keras.layers, keras.ops
        embeddings, reconstruction = autoencoder(patches.shape[1:], self.sizes)(patches)
        x = given = keras.Input(embeddings.shape[1:])
        for last, units in zip((False, False, True), self.gru_units, strict=True):
            x = layers.GRU(units, return_sequences=not last, unroll=True)(x)
        x = output_layer()(layers.Dense(self.dense_units, "relu")(layers.Dropout(self.dropout)(x)))
        error = ops.mean(ops.square(reconstruction - patches), axis=(1, 2))
        return ops.concatenate([keras.Model(given, x, name="calibration")(embeddings), error[:, None]], axis=1)

    def adapt(self, head: keras.Model, lesson: Lesson) -> None:
        """Train the calibration head further, over the encoder as it is."""
        Neural.adapt(self.replace(pretraining_rounds=0, encoder=()), head, lesson)

    def pretrain(self, model: keras.Model, lesson: Lesson) -> None:
        """Train an autoencoder on all of the lesson's windows."""
        patches = np.concatenate([lesson.patches, lesson.unpaired])
        order = np.arange(len(patches), dtype=np.float64)  # each part is in time order
        schedule = self.schedule._replace(rounds=self.pretraining_rounds)
        lesson.curves["pre-training"] = fill_in_spans(model, patches, order, schedule, lesson.seed)

    def teach(self, body: keras.Model, lesson: Lesson) -> None:
        """Pre-train or load the encoder, freeze it, and train the calibration head on its embeddings."""
        model, calibration = body.get_layer("autoencoder"), body.get_layer("calibration")
        if self.encoder:
            model.set_weights(self.encoder)
        elif self.pretrains:
            self.pretrain(model, lesson)
        patches = self.jittered(lesson, np.arange(len(lesson.patches)), np.random.default_rng(lesson.seed))
        embeddings = run(lambda part: model(part)[0], patches, np.float16)
        recurrent = [layer for layer in calibration.layers if isinstance(layer, keras.layers.GRU)]
        for layer in recurrent:
            layer.unroll = False  # a loop is much quicker to trace, but does not convert to TFLite
        lesson.curves["fine-tuning"] = descend(
            calibration,
            lambda rows: (embeddings[rows], lesson.target[rows]),
            huber,
            watched(lesson.times),
            self.schedule,
            lesson.seed,
        )
        for layer in recurrent:
            layer.unroll = True


PRESETS = {
    "fast": SensBert(),
    "paper": SensBert(
        lookback=128,
        patched=False,
        sizes=Sizes(hidden_dim=72, intermediate_dim=144, num_heads=4, num_repeats=4),
        gru_units=(20, 20, 10),
        dropout=0.5,
        learning_rate=0.001,
    ),
}
