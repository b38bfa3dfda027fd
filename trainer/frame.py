"""What every model has around its head: scaling, patches, and a straight line that carries it beyond its range."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gateway.core.arrays import Floats, Tensor
from gateway.core.features import Features
from gateway.core.manifest import Variable, Windowing
from gateway.core.units import PARTICLES
from trainer.examples import Examples
from trainer.models.family import Family
from trainer.models.layers import Patches
from trainer.models.ridge import Line, ridge

HOLD_SECONDS = 15 * 60
MAX_HOLD = 127
MARGIN = 2
"""How far beyond its training range, in widths of that range, a head's linear filter still follows an input."""
DIRECT = 0.5
"""A signal that correlates this well with the reference measures it directly, as a particle signal always does."""
LEAST_SLOPE = 0.25
"""A direct signal keeps this share of the slope that it has alone, however well other inputs stand in for it."""
BATCH = 2048


@dataclass(frozen=True)
class Frame:
    """All but the head. `line` takes the scaled newest step, and gives the scaled value."""

    windowing: Windowing
    target: Variable
    patches: Patches
    line: Line

    @classmethod
    def blank(cls, family: Family, windowing: Windowing, target: Variable) -> Self:
        """Lay out a frame that has learned nothing."""
        width = len(windowing.inputs)
        return cls(
            windowing, target, Patches(family.spans(windowing.step), windowing.window, width), Line(np.zeros(width), 0)
        )

    def see(self, means: Tensor) -> tuple[Floats, Tensor]:
        """Return the scaled newest step and the patches of each window."""
        features, means = Features(self.windowing), means[:, -self.windowing.window :]
        parts = [self.patches(features.tensor(means[at : at + BATCH])) for at in range(0, len(means), BATCH)]
        current, patches = (np.concatenate(part) for part in zip(*parts, strict=True))
        return current.astype(np.float64), patches

    def scaled(self, reference: Floats) -> Floats:
        """Bring values to the scale on which models work."""
        return (reference - self.target.centre) / self.target.scale

    def unscaled(self, estimate: Floats) -> Floats:
        """Undo `scaled`."""
        return estimate * self.target.scale + self.target.centre


def hold_steps(step: float) -> int:
    """Return for how many steps a covariate stays current, since some devices send each field at its own moment."""
    return int(np.clip(round(HOLD_SECONDS / step), 1, MAX_HOLD))


def window_steps(family: Family, step: float) -> int:
    """Return the length of the window that a family needs."""
    return max(sum(family.spans(step)), hold_steps(step) + 1)


def describe(name: str, unit: str | None, values: Floats | Tensor) -> Variable:
    """Find a variable's scaling, range and deciles."""
    known = values[~np.isnan(values)].astype(np.float64)
    if not len(known):
        return Variable(name=name, unit=unit, centre=0, scale=1, low=0, high=0)
    low, high = known.min(), known.max()
    deciles = tuple(np.quantile(known, np.arange(1, 10) / 10))
    scale = known.std() if high > low else 1
    return Variable(name=name, unit=unit, centre=known.mean(), scale=scale, low=low, high=high, deciles=deciles)


def measure_windowing(family: Family, examples: Examples) -> Windowing:
    """Fix how readings become this family's input."""
    source, lookback = examples.source, sum(family.spans(examples.step))
    window, hold = window_steps(family, examples.step), hold_steps(examples.step)
    inputs = []
    for column, name in enumerate(source.inputs):
        newest = examples.means[:, -1, column]
        values = examples.means[:, -1 - hold :, column] if np.isnan(newest).mean() > 0.5 else newest
        inputs.append(describe(name, source.units.get(name), values))
    return Windowing(
        inputs=tuple(inputs),
        step=examples.step,
        window=window,
        hold=hold,
        warm_up=lookback // 4,
        readings_per_step=max(1, round(float(np.quantile(examples.counts[:, 0], 0.9)))),
    )


def measure_frame(family: Family, examples: Examples) -> Frame:
    """Fit a frame to examples. Without a reference among them, it has no line."""
    source, windowing = examples.source, measure_windowing(family, examples)
    frame = Frame.blank(family, windowing, describe(source.quantity or "value", source.unit, examples.reference))
    centre, scale, low, high = np.array([(v.centre, v.scale, v.low, v.high) for v in windowing.inputs]).T
    given = (Features(windowing).current(examples.means[:, -windowing.window :]) - centre) / scale
    from_signal, from_others = _stand_ins(given[~np.isnan(given).any(axis=1)])
    reference = frame.scaled(examples.reference)
    correlation = np.mean(np.nan_to_num(given[:, 0] * reference))
    direct = correlation > (0 if source.quantity in PARTICLES else DIRECT)

    below, above = np.tile(MARGIN * (high - low), (2, 1))
    if direct:
        above[0] = 0  # so that above its training range only the line answers to the signal
    frame.patches.set_weights(
        [(low - below - centre) / scale, (high + above - centre) / scale, from_signal, from_others]
    )
    if not (family.linear_path and examples.paired.all()):
        return frame

    current, _ = frame.see(examples.means)
    line = ridge(current, reference, 1e-5)
    if direct and line.weights[0] < (least := LEAST_SLOPE * correlation):
        rest = ridge(current[:, 1:], reference - least * current[:, 0], 1e-5)
        line = Line(np.append(least, rest.weights), rest.bias)
    return Frame(windowing, frame.target, frame.patches, line)


def _stand_ins(complete: Floats) -> tuple[Floats, Floats]:
    """Regress each scaled input on the signal alone, and on all the other inputs."""
    count, width = complete.shape
    covariance = (complete.T @ complete + np.eye(width) * (10 + 0.01 * count)) / (count + 10)
    precision = np.linalg.inv(covariance)
    return np.outer(np.eye(width)[0], covariance[0] / covariance[0, 0]), np.eye(width) - precision / np.diag(precision)
