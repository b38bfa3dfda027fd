"""The US EPA's performance targets for air sensors, with the figures and formulas of its `sensortoolkit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from gateway.core.errors import UserError
from gateway.core.units import MICROGRAMS, conversion
from trainer.report.evidence import column
from trainer.report.metrics import regress, rmse
from trainer.report.sites import side_by_side

LEAST_MEANS = 5
"""A unit with fewer is left out, since a line through so few points says nothing."""


class Targets(NamedTuple):
    """The limits for one pollutant. `slope` is the distance allowed from 1, and `intercept` that from 0."""

    unit: str
    periods: tuple[str, ...]
    r2: float
    slope: float
    intercept: float
    rmse: float
    nrmse: float | None
    sd: float
    cv: float = 30


TARGETS = {
    "pm25": Targets(MICROGRAMS, ("1h", "24h"), r2=0.7, slope=0.35, intercept=5, rmse=7, nrmse=30, sd=5),
    "pm10": Targets(MICROGRAMS, ("1h", "24h"), r2=0.7, slope=0.35, intercept=10, rmse=14, nrmse=30, sd=5),
    "o3": Targets("ppb", ("1h",), r2=0.8, slope=0.2, intercept=5, rmse=5, nrmse=None, sd=5),
    "co": Targets("ppm", ("1h",), r2=0.8, slope=0.2, intercept=0.05, rmse=0.15, nrmse=None, sd=0.02),
    "no2": Targets("ppb", ("1h",), r2=0.7, slope=0.35, intercept=5, rmse=15, nrmse=None, sd=5),
    "so2": Targets("ppb", ("1h",), r2=0.7, slope=0.35, intercept=5, rmse=15, nrmse=None, sd=5),
}


@dataclass(frozen=True)
class Check:
    """One target. `passed` is None where the data cannot show it."""

    passed: bool | None
    figures: dict[str, float]


@dataclass(frozen=True)
class Period:
    """The targets at one averaging period."""

    devices: int
    means: int
    met: int
    tested: int
    """How many targets the calibrated values met, and how many the data could show."""
    checks: dict[str, dict[str, Check]]
    """By estimate, then by `r2`, `slope`, `intercept`, `error` and `precision`. Empty where means are too few."""


@dataclass(frozen=True)
class Assessment:
    """How a test compares with the targets."""

    targets: dict[str, object]
    periods: dict[str, Period]
    not_assessed: str | None = None
    """The reason, where there are no periods."""


def assess(
    means: Mapping[str, pd.DataFrame], estimates: Sequence[str], quantity: str | None, unit: str | None
) -> Assessment:
    """Hold hourly and daily means against the pollutant's targets, in the EPA's unit."""
    if quantity is None or unit is None:
        return Assessment({}, {}, "The bundle does not say what it measures. Export it with --quantity and --unit.")
    if (targets := TARGETS.get(quantity)) is None:
        return Assessment({}, {}, f"The EPA has targets for {', '.join(TARGETS)}, and none for {quantity}.")
    try:
        gain = conversion(unit, targets.unit, quantity).gain
    except UserError:
        return Assessment({}, {}, f"The targets are in {targets.unit}, to which {unit} does not convert.")
    periods = {name: _period(means[name], estimates, targets, gain) for name in targets.periods if name in means}
    return Assessment(targets._asdict(), periods, None if periods else "The data is coarser than the targets' means.")


def _period(means: pd.DataFrame, estimates: Sequence[str], targets: Targets, gain: float) -> Period:
    means = means[means.groupby("device", observed=True)["time"].transform("size") >= LEAST_MEANS]
    if means.empty:
        return Period(devices=0, means=0, met=0, tested=0, checks={})
    means = means.assign(**{name: means[name] * gain for name in (*estimates, "reference")})
    units, groups = [own for _, own in means.groupby("device", observed=True)], side_by_side(means)
    checks = {
        name: {
            **_lines(units, name, targets),
            "error": _error(pd.concat(groups), name, targets),
            "precision": _precision(groups, name, targets),
        }
        for name in estimates
    }
    verdicts = [check.passed for check in checks["model"].values() if check.passed is not None]
    return Period(devices=len(units), means=len(means), met=sum(verdicts), tested=len(verdicts), checks=checks)


def _lines(units: Sequence[pd.DataFrame], name: str, targets: Targets) -> dict[str, Check]:
    """Regress each unit on its own. Every one of them has to pass."""
    slope, intercept, r2 = np.array([regress(column(own, name), column(own, "reference")) for own in units]).T
    found = {
        "r2": (r2, r2 >= targets.r2),
        "slope": (slope, np.abs(slope - 1) <= targets.slope),
        "intercept": (intercept, np.abs(intercept) <= targets.intercept),
    }
    if np.isnan(slope).any():
        return dict.fromkeys(found, Check(None, {}))
    return {
        key: Check(bool(passed.all()), {"lowest": float(values.min()), "highest": float(values.max())})
        for key, (values, passed) in found.items()
    }


def _error(means: pd.DataFrame, name: str, targets: Targets) -> Check:
    error = rmse(column(means, name), column(means, "reference"))
    if targets.nrmse is None:
        return Check(error <= targets.rmse, {"rmse": error})
    relative = _percent(error, means["reference"].mean())
    return Check(error <= targets.rmse or relative <= targets.nrmse, {"rmse": error, "nrmse": relative})


def _precision(groups: Sequence[pd.DataFrame], name: str, targets: Targets) -> Check:
    together = [group for group in groups if group["device"].nunique() > 1]
    if not together:
        return Check(None, {})
    apart = pd.concat(group[name] - group.groupby("time")[name].transform("mean") for group in together)
    sd = float(np.sqrt(np.square(apart).sum() / (len(apart) - 1)))
    cv = _percent(sd, pd.concat(together)[name].mean())
    return Check(sd <= targets.sd or cv <= targets.cv, {"sd": sd, "cv": cv})


def _percent(part: float, whole: float) -> float:
    return float(100 * part / whole) if whole > 0 else np.nan
