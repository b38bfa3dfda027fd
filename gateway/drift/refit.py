"""A bounded gain and offset from recent pairs, and whether the same rule would have helped in the past week."""

from typing import NamedTuple

import numpy as np

from gateway.core.arrays import Bools, Floats
from gateway.drift.quantiles import quantiles

GAINS = (0.5, 2.0)
GAIN_HALF_LIFE = 14 * 24
OFFSET_HALF_LIFE = 2 * 24
TRIAL_HALF_LIFE = 7 * 24
"""All in hours."""
TRIAL_LAG = 24
"""Each past hour is predicted from the pairs that were at least this many hours older."""
MIN_TRIALS = 12
MIN_SAVING = 0.02
"""The share of the squared error that an adjustment must save, plus `_LUCK` over the number of trials."""
MIN_CORRELATION = 0.3
"""Below this, of late, the device is not measuring the reference's air, or one of the two is broken."""
_LUCK = 4
_PRIOR_PAIRS = 12
_WILD_SPREADS = 5
_FROZEN_HOURS = 3


class Refit(NamedTuple):
    """One row for each pool of devices."""

    gain: Floats
    offset: Floats
    helps: Bools
    decided: Bools
    """False where the pairs cannot tell, so that whatever is in force should stay."""


def refit(model: Floats, reference: Floats, pools: Bools, *, max_offset: float, floor: float) -> Refit:
    """Fit `reference = gain * model + offset` on (devices, hours). Each row of `pools` marks devices to fit as one."""
    usable = _plausible(model, reference)
    x, y = np.where(usable, model, 0), np.where(usable, reference, 0)
    moments = pools.astype(np.float64) @ np.array([usable, x, y, x * x, x * y, y * y])
    with np.errstate(invalid="ignore", divide="ignore"):
        long, short = _Moments.of(moments, GAIN_HALF_LIFE), _Moments.of(moments, OFFSET_HALF_LIFE)
        # Where the model varies little more than it errs, as in clean air, the slope is mostly noise. Left alone, it
        # would flatten the next smoke.
        doubt = long.yy - long.xy**2 / long.xx
        evidence = long.pairs / (long.pairs + _PRIOR_PAIRS)
        gain = np.nan_to_num(1 + evidence * (long.xy - long.xx) / (long.xx + doubt), nan=1).clip(*GAINS)
        offset = np.nan_to_num(short.y - gain * short.x).clip(-max_offset, max_offset)
        follows = (short.xy / np.sqrt(short.xx * short.yy))[:, -1] >= MIN_CORRELATION

    pool, device = np.nonzero(pools)
    tried = usable[device, TRIAL_LAG:] & (long.pairs[pool, :-TRIAL_LAG] > 0)
    plain, truth = x[device, TRIAL_LAG:], y[device, TRIAL_LAG:]
    adjusted = np.maximum(gain[pool, :-TRIAL_LAG] * plain + offset[pool, :-TRIAL_LAG], floor)
    weights = tried * _weights(tried.shape[1], TRIAL_HALF_LIFE)
    error, plain_error, trials = (
        np.bincount(pool, each.sum(axis=1), len(pools))
        for each in (weights * (adjusted - truth) ** 2, weights * (plain - truth) ** 2, tried)
    )
    helps = error < (1 - MIN_SAVING - _LUCK / np.maximum(trials, 1)) * plain_error
    return Refit(gain[:, -1], offset[:, -1], helps, follows & (trials >= MIN_TRIALS))


class _Moments(NamedTuple):
    """Fading means and covariances, as they stood at each hour."""

    pairs: Floats
    x: Floats
    y: Floats
    xx: Floats
    xy: Floats
    yy: Floats

    @classmethod
    def of(cls, moments: Floats, half_life: float) -> "_Moments":
        weights = _weights(moments.shape[-1], half_life)
        sums = (moments * weights).cumsum(axis=-1)
        x, y, xx, xy, yy = sums[1:] / sums[0]
        return cls(sums[0] / weights, x, y, xx - x * x, xy - x * y, yy - y * y)


def _weights(hours: int, half_life: float) -> Floats:
    return np.exp2(np.arange(1 - hours, 1) / half_life)


def _plausible(model: Floats, reference: Floats) -> Bools:
    """Leave out gaps, a frozen feed, and the rare wild pair: a monitor's error code, a span check, an insect."""
    error = reference - model
    (low, middle, high), _ = quantiles(error.astype(np.float32), 0.1, 0.5, 0.9)
    room = _WILD_SPREADS * (high - low)[:, None] + np.minimum(np.abs(model), np.abs(reference))
    plausible: Bools = np.abs(error - middle[:, None]) <= room
    repeats = np.lib.stride_tricks.sliding_window_view(reference[:, 1:] == reference[:, :-1], _FROZEN_HOURS, axis=1)
    plausible[:, _FROZEN_HOURS:] &= ~repeats.all(axis=2)
    return plausible
