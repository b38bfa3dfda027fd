"""What every model has around its head: scaling, patches, and a straight line that carries it beyond its range."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gateway.core.arrays import Floats, Tensor, parts
from gateway.core.features import Features
from gateway.core.manifest import Variable, Windowing
from gateway.core.units import PARTICLES
from trainer.examples import Examples
from trainer.models.family import Family
from trainer.models.growth import Growth
from trainer.models.layers import Patches
from trainer.models.ridge import Line, ridge

HOLD_SECONDS = 15 * 60
MAX_HOLD = 127
MARGIN = 2
"""How far beyond its training range, in widths of that range, a head's linear filter still follows an input."""
DIRECT = 0.5
"""A signal that correlates this well with the reference measures it directly, as a particle signal always does."""
LEAST_SLOPE = 0.25
"""A particle signal keeps this share of the slope that it has alone, however well other inputs stand in for it."""
BATCH = 2048
NO_GROWTH = Growth()


@dataclass(frozen=True)
class Frame:
    """All but the head. `line` takes the scaled newest step, and gives the scaled value."""

    windowing: Windowing
    target: Variable
    patches: Patches
    line: Line
    growth: Growth = NO_GROWTH

    @classmethod
    def blank(cls, family: Family, windowing: Windowing, target: Variable) -> Self:
        """Lay out a frame that has learned nothing."""
        width = len(windowing.inputs)
        return cls(
            windowing, target, Patches(family.spans(windowing.step), windowing.window, width), Line(np.zeros(width), 0)
        )

    def split(self, tensor: Any) -> tuple[Any, Any]:
        """Turn the gateway's tensor into the line's input and the head's."""
        current, patches = self.patches(tensor)
        return self.growth.apply(self.windowing, current), patches

    def see(self, means: Tensor) -> tuple[Floats, Tensor]:
        """Return the scaled newest step and the patches of each window."""
        features, means = Features(self.windowing), means[:, -self.windowing.window :]
        seen = [self.split(features.tensor(means[part])) for part in parts(len(means), BATCH)]
        current, patches = map(np.concatenate, zip(*seen, strict=True))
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
    centre, scale, low, high = np.array([(v.centre, v.scale, v.low, v.high) for v in windowing.inputs]).T
    given = (Features(windowing).current(examples.means[:, -windowing.window :]) - centre) / scale
    covariance = _covariance(given[~np.isnan(given).any(axis=1)])
    whitening = np.linalg.cholesky(np.linalg.inv(covariance) / len(covariance))
    windowing = windowing.replace(whitening=tuple(map(tuple, whitening.round(4).tolist())))
    frame = Frame.blank(family, windowing, describe(source.quantity or "value", source.unit, examples.reference))
    low, high, width = (low - centre) / scale, (high - centre) / scale, (high - low) / scale
    frame.patches.set_weights([low - MARGIN * width, ceiling := high + MARGIN * width, *_stand_ins(covariance)])
    if not (family.linear_path and examples.paired.all()):
        return frame

    current, reference = frame.see(examples.means)[0], frame.scaled(examples.reference)
    line, correlation = ridge(current, reference, 1e-5), np.mean(current[:, 0] * reference)
    least, particles = LEAST_SLOPE * correlation, source.quantity in PARTICLES and correlation > 0
    if particles and line.weights[0] < least:
        rest = ridge(current[:, 1:], reference - least * current[:, 0], 1e-5)
        line = Line(np.append(least, rest.weights), rest.bias)
    if particles or (correlation > DIRECT and line.weights[0] >= least):
        ceiling[0] = high[0]  # so that above its training range only the line answers to the signal
        frame.patches.high.assign(ceiling)
    swells = particles and family.kind != "linear"
    growth = Growth.fit(windowing, current, reference, line.weights[0]) if swells else NO_GROWTH
    return Frame(windowing, frame.target, frame.patches, line, growth)


def _covariance(complete: Floats) -> Floats:
    """Estimate the scaled inputs' covariance, drawn a little towards independence so that it can be inverted."""
    count, width = complete.shape
    covariance: Floats = (complete.T @ complete + np.eye(width) * (3 + 0.003 * count)) / (count + 3)
    return covariance


def _stand_ins(covariance: Floats) -> tuple[Floats, Floats]:
    """Regress each scaled input on the signal alone, and on all the other inputs."""
    width = len(covariance)
    precision = np.linalg.inv(covariance)
    return np.outer(np.eye(width)[0], covariance[0] / covariance[0, 0]), np.eye(width) - precision / np.diag(precision)
