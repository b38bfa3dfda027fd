"""False flags and delays of drift monitoring, on real fleets whose raw signals are given artificial faults.

Every trial is a group of its own in one `Monitor`, which is fed hourly means as the gateway would feed it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pandas as pd

from benchmarks.datasets import example, folder_argument
from benchmarks.markdown import print_table
from gateway.core.arrays import Floats, Ints
from gateway.core.calibrator import Estimates
from gateway.core.devices import Devices
from gateway.core.entries import has
from gateway.core.manifest import Manifest
from gateway.core.quality import SIGNAL_FAULTS, Quality
from gateway.core.readings import HOUR, Batch
from gateway.core.state import State
from gateway.drift.monitor import Monitor
from gateway.drift.settings import Watch
from trainer.data.colocation import Colocation
from trainer.data.loading import load
from trainer.data.settings import Training
from trainer.recipe import Recipe
from trainer.training import train

Fault = Callable[[Floats, Floats], Floats]
"""(signal, days since the fault began) -> the faulty signal."""


class Trial(NamedTuple):
    """(units, hours) of signal. From hour `start`, either `unit` is at fault or any flag is false."""

    name: str
    signals: Floats
    start: int = 0
    unit: int | None = None


@dataclass(frozen=True)
class Fleet:
    """Real units, and a linear model that was trained on their first days."""

    signals: Floats
    manifest: Manifest

    @classmethod
    def of(cls, colocation: Colocation, training_days: float) -> "Fleet":
        """Average by the hour, and train."""
        table = colocation.table
        early = table[table["time"] < table["time"].min() + pd.Timedelta(days=training_days)]
        manifest = train(replace(colocation, table=early), Recipe(kind="linear")).package.manifest
        hourly = table.pivot_table(colocation.inputs[0], table["time"].dt.floor("h"), "device", observed=True)
        return cls(hourly.asfreq("h").to_numpy(np.float64).T, manifest)

    def faults(self, name: str, fault: Fault, days: Sequence[int], units: Sequence[int] = ()) -> Iterator[Trial]:
        """Give the fault to each unit in turn, from each of these days."""
        for day in days:
            for unit in range(len(units or self.signals)):
                signals, start = self.signals[list(units) or slice(None)].copy(), day * 24
                signals[unit, start:] = fault(signals[unit, start:], np.arange(signals.shape[1] - start) / 24)
                yield Trial(name, signals, start, unit)

    def smoke(self, day: int, days: int, clean: Floats | float = 0) -> Trial:
        """Multiply every unit's response, which is its signal less that in `clean` air, by five. Then end."""
        signals = self.signals.copy()
        signals[:, day * 24 :] = clean + 5 * (signals[:, day * 24 :] - clean)
        signals[:, (day + days) * 24 :] = np.nan
        return Trial("Smoke, x5 on all units", signals, day * 24)

    def started(self, name: str, day: int, days: float = np.inf, scored_from: int = 0) -> Trial:
        """Leave the signals as they are, but only for these days."""
        elapsed = np.arange(self.signals.shape[1]) / 24 - day
        return Trial(name, np.where((elapsed >= 0) & (elapsed < days), self.signals, np.nan), scored_from * 24)


def _loss(signal: Floats, _days: Floats) -> Floats:
    return signal * 0.7


def _decline(signal: Floats, days: Floats) -> Floats:
    return signal * 0.99**days


def denver_trials(fleet: Fleet) -> Iterator[Trial]:
    """Five units at three sites, for nine months."""
    days, weeks = (40, 80, 120, 160, 200, 240), range(35, 270, 7)
    triples = list(combinations(range(5), 3))
    yield from (fleet.started("Untouched, from six starting days", day) for day in (0, 20, 50, 80, 120, 160))
    yield from (Trial("Untouched, every group of three", fleet.signals[list(units)]) for units in triples)
    yield from (fleet.started("Untouched, week by week", 0, day + 7, day) for day in weeks)
    yield from (fleet.smoke(day, 7) for day in weeks)
    yield from fleet.faults("Gain x0.7", _loss, days)
    yield from fleet.faults("Gain x1.45", lambda signal, _: signal * 1.45, days[::2])
    yield from fleet.faults("Offset +5 µg/m³", lambda signal, _: signal + 5, days[::2])
    yield from fleet.faults("Gain falls 1% a day", _decline, days[1:4])
    yield from fleet.faults("Gain falls 1% a day from the first day", _decline, [0])
    yield from fleet.faults("Blocked inlet, x0.02", lambda signal, _: signal * 0.02, days[::2])
    for units in triples:
        yield from fleet.faults("Gain x0.7, in every group of three", _loss, [120], units)


def ispra_trials(fleet: Fleet) -> Iterator[Trial]:
    """Ten boxes at one site, for 13 days. The faults begin on the fifth day of the signal."""
    day, spread = 4, float(np.nanstd(fleet.signals, axis=1).mean())
    yield Trial("Untouched", fleet.signals)
    rises = np.nanmedian(fleet.signals) > 0  # the NO2 cells' current falls with the gas, each from its own zero
    yield fleet.smoke(day, 3, np.nanquantile(fleet.signals, 0.01 if rises else 0.99, axis=1, keepdims=True))
    yield from fleet.faults("Gain x0.7", _loss, [day])
    yield from fleet.faults("Offset of one standard deviation", lambda signal, _: signal + spread, [day])


def run(manifest: Manifest, trials: Sequence[Trial]) -> list[Ints]:
    """Return each trial's (units, hours) of `Quality` bits."""
    signals = np.vstack([trial.signals for trial in trials])
    groups = {f"t{n}": tuple(f"{n}-{unit}" for unit in range(len(t.signals))) for n, t in enumerate(trials)}
    devices = Devices(state := State(len(signals)), {})
    devices.enrol([name for names in groups.values() for name in names], 0)
    monitor = Monitor(
        state, devices, manifest.replace(inputs=manifest.inputs[:1], whitening=(), vectors=()), Watch(groups=groups), ()
    )
    flags = np.zeros(signals.shape, np.int64)
    for hour, column in enumerate(signals.T):
        monitor.review(now := (500_000 + hour) * HOUR)
        slots = np.flatnonzero(~np.isnan(column))
        values = column[slots]
        unused = Estimates(values, values, values, np.zeros(len(slots), np.int64), values[:, None].astype(np.float32))
        monitor.observe(Batch(slots, np.full(len(slots), float(now)), values[:, None]), unused)
        flags[slots, hour] = monitor.standing(slots)
    return np.split(flags, np.cumsum([len(trial.signals) for trial in trials])[:-1])


def summarize(trials: Sequence[Trial], results: Sequence[Ints]) -> Iterator[list[str]]:
    """Yield a table row for each kind of trial."""
    rows = []
    for (name, signals, start, unit), flags in zip(trials, results, strict=True):
        sent, flagged = ~np.isnan(signals[:, start:]), has(flags[:, start:], Quality.DRIFT | SIGNAL_FAULTS)
        sound = np.arange(len(signals)) != unit
        row = {"name": name, "false": flagged[sound].sum(), "sound": sent[sound].sum(), "delay": np.nan}
        if unit is not None:
            first = int(flagged[unit].argmax())
            row["delay"] = first / 24 if flagged[unit].any() else np.inf
            row["kept"] = flagged[unit, first:].sum() / max(sent[unit, first:].sum(), 1)
        rows.append(row)
    for kind, group in pd.DataFrame(rows).groupby("name", sort=False):
        cells = [str(kind), str(len(group)), f"{group['false'].sum() / group['sound'].sum():.1%}", "", "", "", ""]
        if len(delays := group["delay"].dropna().to_numpy()):
            median, most = np.quantile(delays, [0.5, 0.9], method="higher")
            cells[3:] = str(np.isfinite(delays).sum()), f"{median:.1f}", f"{most:.1f}", f"{group['kept'].mean():.0%}"
        yield cells


def _ispra_gas(folder: Path, column: str) -> Colocation:
    inputs = {"current": column, "temperature": "SHT31TE", "humidity": "SHT31HE"}
    return load(Training.read({"data": folder / "ispra/{device}.csv", "inputs": inputs, "reference": f"ref_{column}"}))


@click.command(help=__doc__)
@folder_argument
def main(folder: Path) -> None:
    """Print a Markdown table for each fleet."""
    for title, colocation, training_days, plan in (
        ("Denver, PM2.5", example(folder, "denver", "canary"), 90, denver_trials),
        ("Ispra, CO", _ispra_gas(folder, "CO_A4_P1"), 4, ispra_trials),
        ("Ispra, NO2", _ispra_gas(folder, "NO2_B43F_P1"), 4, ispra_trials),
        ("Ispra, PMS5003", example(folder, "ispra", "pms5003"), 4, ispra_trials),
    ):
        fleet = Fleet.of(colocation, training_days)
        trials = list(plan(fleet))
        header = [
            "Change",
            "Trials",
            "Sound readings flagged",
            "Found",
            "Median days",
            "90th percentile",
            "Flag then on",
        ]
        print_table(title, header, summarize(trials, run(fleet.manifest, trials)))


if __name__ == "__main__":
    main()
