"""Fit model families to examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from gateway.core.arrays import Floats, Tensor
from gateway.core.manifest import Manifest, Windowing
from trainer.backend import keras
from trainer.examples import Examples
from trainer.frame import Frame, measure_frame
from trainer.models.catalog import restore
from trainer.models.family import Curve, Family, Head, Lesson, run
from trainer.models.growth import Growth
from trainer.models.ridge import Line

DEGRADED_SHARE = 0.08


@dataclass(frozen=True)
class Fitted:
    """A trained model. Its scaled value is `frame.line(newest step) + gain * head(patches)`."""

    family: Family
    frame: Frame
    head: Head
    gain: float = 1.0
    curves: Mapping[str, Curve] = field(default_factory=dict)

    def predict(self, means: Tensor) -> Floats:
        """Return the value for each window of step means, not yet floored at zero."""
        return self.finish(*self.frame.see(means))

    def finish(self, current: Floats, patches: Tensor) -> Floats:
        """Return the values for what the frame has already seen."""
        return self.frame.unscaled(self.frame.line(current) + self.gain * run(self.head, patches)[:, 0])

    def weights(self) -> list[Any]:
        """Return all that was learned, beyond what the manifest holds."""
        head: keras.Model = self.head
        return [*self.frame.line, self.gain, self.frame.growth, *self.frame.patches.get_weights(), *head.get_weights()]

    @classmethod
    def restore(cls, manifest: Manifest, weights: Sequence[Any]) -> Self:
        """Rebuild the model of a bundle."""
        windowing = Windowing.read(manifest.given)
        family = restore(manifest.training["family"])
        frame = Frame.blank(family, windowing, manifest.target)
        slopes, bias, gain, growth, *rest = weights
        fixed = len(frame.patches.weights)
        frame.patches.set_weights(rest[:fixed])
        head = family.build(frame.patches.shape)
        head.set_weights(rest[fixed:])
        return cls(
            family, replace(frame, line=Line(slopes, float(bias)), growth=Growth(*growth.tolist())), head, float(gain)
        )

    def copy(self) -> Self:
        """Return a model whose head can be trained further without changing this one."""
        own: keras.Model = self.head
        head = self.family.build(self.frame.patches.shape)
        head.set_weights(own.get_weights())
        return replace(self, head=head)

    def network(self) -> keras.Model:
        """Assemble the one Keras model that is exported: the gateway's tensor in, the named outputs out."""
        windowing, line = self.frame.windowing, self.frame.line
        width, outputs = len(windowing.inputs), len(self.family.outputs)
        tensor = keras.Input((2, windowing.window, width))
        current, patches = self.frame.split(tensor)
        readout = keras.layers.Dense(outputs)
        network = keras.Model(tensor, readout(keras.ops.concatenate([current, self.head(patches)], axis=1)))
        mixing = np.eye(width + outputs, outputs, k=-width)
        mixing[: width + 1, 0] = *line.weights, self.gain
        readout.set_weights([mixing, np.eye(outputs)[0] * line.bias])
        return network


def prepare(frame: Frame, examples: Examples, seed: int) -> Lesson:
    """Turn examples into a head's lesson, adding some with missing history and missing covariates."""
    paired = examples[examples.paired]
    parts = paired, paired.degraded(int(np.ceil(DEGRADED_SHARE * len(paired))), np.random.default_rng(seed))
    current, patches = (
        np.concatenate(arrays) for arrays in zip(*(frame.see(part.means) for part in parts), strict=True)
    )
    return Lesson(
        patches=patches,
        target=frame.scaled(np.concatenate([part.reference for part in parts])) - frame.line(current),
        line=frame.line(current),
        times=np.concatenate([part.times for part in parts]),
        devices=np.concatenate([part.devices for part in parts]),
        unpaired=patches[:0] if examples.paired.all() else frame.see(examples.means[~examples.paired])[1],
        seed=seed,
    )


def fit_each(families: Sequence[Family], examples: Examples, seed: int, *, for_later: bool = True) -> list[Fitted]:
    """Fit families that see the same patches, and so share one frame."""
    with threadpool_limits(1):  # at these sizes, threads only wait for each other
        frame = measure_frame(families[0], examples[examples.paired])
        lesson = prepare(frame, examples, seed)
        lessons = [replace(lesson.nth(n), for_later=for_later, curves={}) for n in range(len(families))]
        return [
            Fitted(family, frame, family.fit(own), curves=own.curves)
            for family, own in zip(families, lessons, strict=True)
        ]


def fit(family: Family, examples: Examples, seed: int, *, for_later: bool = True) -> Fitted:
    """Fit one family."""
    return fit_each([family], examples, seed, for_later=for_later)[0]
