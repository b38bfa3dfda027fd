"""A network of optical PM2.5 sensors in simulated air, for demos and tests. No accuracy claim may rest on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from gateway.core.arrays import Bools, Floats
from gateway.core.readings import DAY, HOUR

INPUTS = ("pm25", "temperature", "humidity")
START = datetime(2025, 3, 1, tzinfo=UTC)

_KAPPA = 0.3
"""Hygroscopicity of mixed urban aerosol, in the kappa-Köhler growth law."""
_DENSITY = 1.65
"""Of the dry particles, relative to water."""
_CEILING = 1000
_KNOT = 600
"""Seconds between the random values of weather and pollution, which are interpolated."""


@dataclass(frozen=True)
class Ageing:
    """A unit whose sensitivity changes steadily, as dust settles on its optics."""

    per_day: float
    """The share of its sensitivity lost each day. A negative share is a gain."""
    from_day: float = 0


@dataclass(frozen=True)
class Smoke:
    """A plume over the whole network."""

    from_day: float
    days: float = 2
    peak: float = 200
    """µg/m³ on top of the usual air."""


@dataclass(frozen=True)
class _Air:
    pm25: Floats
    temperature: Floats
    dew_point: Floats


def simulate(
    *,
    devices: int | Sequence[str] = 3,
    start: datetime = START,
    days: float = 30,
    step: float = 600,
    seed: int = 0,
    ageing: Mapping[str, Ageing] | None = None,
    smoke: Smoke | None = None,
    gaps: bool = True,
) -> pd.DataFrame:
    """Return a tidy table, sorted by time, with the `true` concentration after the noisy `reference`.

    A number of devices is named `unit-01` and so on. A unit's gain depends on its name alone, so the same unit can
    be co-located with one seed and deployed with another.
    """
    names = [f"unit-{number + 1:02}" for number in range(devices)] if isinstance(devices, int) else list(devices)
    elapsed = np.arange(0, days * DAY, step, dtype=np.float64)
    air = _air(start.timestamp(), elapsed, seed, smoke)
    random = np.random.default_rng([seed, 1])
    reference = air.pm25 * random.normal(1, 0.02, len(elapsed)) + random.normal(0, 0.4, len(elapsed))
    if gaps:
        reference[_outages(random, elapsed)] = np.nan
    shared = {"reference": reference.round(2), "true": air.pm25.round(2)}
    times = pd.to_datetime(start, utc=True) + pd.to_timedelta(elapsed, unit="s")

    units = []
    for name in names:
        random = np.random.default_rng([seed, 2, *name.encode()])
        readings = _sense(air, _sensitivity(name, elapsed, (ageing or {}).get(name)), random)
        unit = pd.DataFrame({"time": times, "device": name, **readings, **shared})
        units.append(unit[~_outages(random, elapsed)] if gaps else unit)
    return pd.concat(units).astype({"device": "category"}).sort_values("time", kind="stable", ignore_index=True)


def _air(start: float, elapsed: Floats, seed: int, smoke: Smoke | None) -> _Air:
    def wander(stream: int, hours: float) -> Floats:
        return _wander(np.random.default_rng([seed, 0, stream]), elapsed, hours * HOUR)

    hour = (start + elapsed) % DAY / HOUR
    sun = np.cos(2 * np.pi * (hour - 15) / 24)
    season = np.cos(2 * np.pi * ((start + elapsed) / DAY - 200) / 365.25)
    daily_mean = 13 + 7 * season + 3.5 * wander(0, 72)
    temperature = daily_mean + 5 * sun + 0.6 * wander(1, 2)
    dew_point = np.minimum(daily_mean - 7 + 2.5 * wander(2, 30), temperature - 0.5)

    rush_hours = np.exp(-(((hour - 8) / 1.5) ** 2)) + np.exp(-(((hour - 19) / 2) ** 2))
    background = 9 * np.exp(0.45 * wander(3, 36) + 0.2 * wander(4, 1.5))
    episodes = 30 * np.maximum(wander(5, 48) - 0.9, 0)
    pm25 = background * (1 + 0.45 * rush_hours - 0.15 * sun) + episodes
    if smoke:
        progress = np.clip((elapsed / DAY - smoke.from_day) / smoke.days, 0, 1)
        pm25 += smoke.peak * np.sin(np.pi * progress) ** 2
    return _Air(pm25, temperature, dew_point)


def _wander(random: np.random.Generator, elapsed: Floats, memory: float) -> Floats:
    """Sample red noise of unit variance that forgets its past in `memory` seconds."""
    kept = np.exp(-_KNOT / memory)
    knots = random.normal(size=int(elapsed[-1] / _KNOT) + 2)
    knots[1:] *= np.sqrt(1 - kept**2)
    for index in range(1, len(knots)):
        knots[index] += kept * knots[index - 1]
    return np.interp(elapsed / _KNOT, np.arange(len(knots)), knots)


def _sensitivity(name: str, elapsed: Floats, ageing: Ageing | None) -> Floats:
    as_built = 1.25 * np.random.default_rng(list(name.encode())).lognormal(0, 0.05)
    ageing = ageing or Ageing(0)
    return as_built * (1 - ageing.per_day) ** np.maximum(elapsed / DAY - ageing.from_day, 0)


def _sense(air: _Air, sensitivity: Floats, random: np.random.Generator) -> dict[str, Floats]:
    """Read the air as a light-scattering sensor does, counting the water on the particles as mass."""

    def noise(size: float) -> Floats:
        return random.normal(0, size, len(sensitivity))

    humidity = _vapour_pressure(air.dew_point) / _vapour_pressure(air.temperature)
    activity = np.minimum(humidity, 0.95)
    growth = 1 + _KAPPA / _DENSITY * activity / (1 - activity)
    warmth = 1 - 0.006 * (air.temperature - 20)
    pm25 = air.pm25 * growth * warmth * sensitivity * (1 + noise(0.05)) + noise(0.7)
    return {
        "pm25": pm25.clip(0, _CEILING).round(1),
        "temperature": (air.temperature + noise(0.15)).round(1),
        "humidity": (100 * humidity + noise(0.8)).clip(0, 100).round(1),
    }


def _vapour_pressure(celsius: Floats) -> Floats:
    """Apply the Magnus formula, in hPa."""
    return 6.112 * np.exp(17.62 * celsius / (243.12 + celsius))


def _outages(random: np.random.Generator, elapsed: Floats) -> Bools:
    """Mark single lost readings, and an outage of some hours about every ten days."""
    lost = random.random(len(elapsed)) < 0.005
    for begin in random.uniform(0, elapsed[-1], random.poisson(elapsed[-1] / (10 * DAY))):
        lost |= (begin <= elapsed) & (elapsed < begin + random.exponential(3 * HOUR))
    return lost
