"""The report's plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from trainer.report import wording
from trainer.report.breakdowns import Band, Device
from trainer.report.canvas import BAND, COLOURS, GREY, HALF, INK, LOW, WIDE, label, legend, panels
from trainer.report.evidence import TITLES, column
from trainer.report.findings import Results, sample
from trainer.report.metrics import regress

MAX_POINTS = 600
"""Along one line of the time series."""
RESOLUTIONS = (1, 10, 60, 600, 1800, 3600, 3 * 3600, 6 * 3600, 86_400, 7 * 86_400)
MAX_DOTS = 4000
MAX_MARKED_DEVICES = 200
MARKERS = {"raw": "s", "linear": "^", "model": "o"}


@dataclass(frozen=True)
class Plots:
    """Draws one test."""

    rows: pd.DataFrame
    results: Results
    unit: str | None
    step: float

    @property
    def estimates(self) -> list[str]:
        """The columns that can share an axis with the reference."""
        return [name for name in MARKERS if name in self.rows and (name != "raw" or self.results.raw_is_estimate)]

    @property
    def resolution(self) -> float:
        """The seconds that one point of the time series averages."""
        least = (self.results.end - self.results.start).total_seconds() / MAX_POINTS
        return self.step if least <= self.step else next((size for size in RESOLUTIONS if size >= least), least)

    def time_series(self) -> Figure:
        """Show up to three units. A mean over units would hide their errors, so a fleet shows its range."""
        shown, drawn = _examples(self.results.devices), [name for name in self.estimates if name != "linear"]
        figure, axes = panels(WIDE, 1.2 + 1.3 * len(shown), rows=len(shown), sharex=True)
        for panel, (device, rank) in zip(axes, shown, strict=True):
            own = self.rows.loc[self.rows["device"] == device.name, ["time", "lower", "upper", "reference", *drawn]]
            means = own.resample(pd.Timedelta(seconds=self.resolution), on="time").mean()
            times, known = means.index.to_numpy("datetime64[us]"), means["model"].notna()
            lone = known & ~known.shift(1, fill_value=False) & ~known.shift(-1, fill_value=False)
            for name in (*drawn, "reference"):
                title = TITLES.get(name, "Reference")
                panel.plot(times, means[name], color=COLOURS[name], linewidth=0.9, label=title)
                panel.plot(times[lone], means[name][lone], ".", color=COLOURS[name], markersize=3)
            panel.fill_between(times, means["lower"], means["upper"], facecolor=BAND, label="90% interval")
            limits = _limits(means, means["model"].max(), means[[*drawn, "upper"]].max().max())
            panel.set(title=label(device.name) + rank, ylabel=label(self.unit or ""), ylim=limits, xmargin=0.005)
        legend(figure)
        return figure

    def scatter(self, points: pd.DataFrame) -> Figure:
        """Set each estimate against the reference, with the line of agreement and the fitted one."""
        names, dots = [name for name in MARKERS if name in points], sample(points, MAX_DOTS)
        figure, axes = panels(WIDE, 3.2, columns=len(names))
        limits = _limits(points, float(points["model"].quantile(0.99)), points[self.estimates].max().max())
        for panel, name in zip(axes, names, strict=True):
            panel.set(title=TITLES[name], xlabel=self._in_unit("Reference"), xlim=limits)
            size, alpha = (16, 0.7) if len(dots) < 300 else (7, 0.3)
            panel.scatter(dots["reference"], dots[name], size, COLOURS[name], lw=0, alpha=alpha, rasterized=True)
            if name in self.estimates:
                panel.set(ylim=limits)
                panel.plot(limits, limits, color=GREY, linewidth=0.8, linestyle="--")
                above = sample(points[points[name] > limits[1]], MAX_POINTS)["reference"]
                panel.scatter(above, np.full(len(above), limits[1]), 14, COLOURS[name], marker="^", clip_on=False)
            line = regress(column(points, name), column(points, "reference"))
            if np.isfinite(line.slope):
                panel.plot(limits, line.intercept + line.slope * np.array(limits), color=INK, linewidth=1, scaley=False)
                text = f"slope {wording.figure(line.slope)}\nintercept {wording.figure(line.intercept)}"
                panel.text(0.97, 0.04, text, transform=panel.transAxes, ha="right", fontsize=9, backgroundcolor="#fffc")
        return figure

    def error_cdf(self) -> Figure:
        """Show which share of readings lies within any distance of the reference."""
        figure, [panel] = panels(HALF, LOW)
        rows, shares, reach = sample(self.rows), np.linspace(0, 1, 201), 0.0
        for name in self.estimates:
            errors = np.quantile(np.abs(rows[name] - rows["reference"]), shares)
            panel.plot(errors, shares, color=COLOURS[name], label=TITLES[name])
            reach = max(reach, np.interp(0.85 if name == "raw" else 0.99, shares, errors))
        panel.set(xlim=(0, reach or 1), ylim=(0, 1.01), xlabel=self._in_unit("Absolute error"), ylabel="Readings")
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        legend(figure)
        return figure

    def target_diagram(self) -> Figure | None:
        """Split each unit's RMSE into bias and scatter, as multiples of its reference's standard deviation."""
        rows = sample(self.rows)
        groups = rows.groupby("device", observed=True).indices
        spreads = {name: rows.iloc[own][["reference", *self.estimates]].std(ddof=0) for name, own in groups.items()}
        devices = [
            (device.scores, spreads[device.name])
            for device in self.results.devices[:: 1 + len(self.results.devices) // MAX_MARKED_DEVICES]
            if device.name in spreads and spreads[device.name]["reference"] > 0
        ]
        if not devices:
            return None
        figure, [panel] = panels(HALF, LOW)
        reach = 1.0
        for name in self.estimates:
            x = [np.copysign(own[name]["crmse"], sd[name] - sd["reference"]) / sd["reference"] for own, sd in devices]
            y = [own[name]["mbe"] / sd["reference"] for own, sd in devices]
            panel.plot(x, y, MARKERS[name], color=COLOURS[name], mec="white", mew=0.6, ms=7, label=TITLES[name])
            reach = max(reach, np.abs([x, y]).max())
        panel.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linewidth=1))
        for draw in (panel.axhline, panel.axvline):
            draw(0, color=GREY, linewidth=0.6, zorder=1)
        reach *= 1.12
        panel.set(xlim=(-1.4 * reach, 1.4 * reach), ylim=(-reach, reach), aspect="equal")
        panel.set(xlabel="Signed CRMSE / SD of the reference", ylabel="MBE / SD of the reference")
        legend(figure)
        return figure

    def residuals(self, bands: Sequence[Band], across: str) -> Figure | None:
        """Draw a box for the raw and the calibrated values in each band."""
        if not bands:
            return None
        figure, [panel] = panels(HALF, LOW)
        names, places = [name for name in self.estimates if name != "linear"], np.arange(len(bands))
        for number, name in enumerate(names):
            x = places + 0.36 * (number - (len(names) - 1) / 2)
            lowest, low, median, high, highest = np.array([band.residuals[name] for band in bands]).T
            panel.vlines(x, lowest, highest, color=COLOURS[name], linewidth=1)
            panel.bar(x, high - low, 0.3, low, color=COLOURS[name], label=TITLES[name], zorder=2)
            panel.hlines(median, x - 0.15, x + 0.15, color="white", linewidth=1.2, zorder=3)
        panel.axhline(0, color=INK, linewidth=0.8, zorder=1)
        panel.set(xlabel=across, ylabel=self._in_unit("Estimate minus reference"))
        panel.use_sticky_edges = False
        _mark_edges(panel, bands)
        legend(figure)
        return figure

    def coverage(self) -> Figure | None:
        """Show how often the interval held the reference, in each tenth of the calibrated values."""
        if not (bands := self.results.by_value):
            return None
        figure, [panel] = panels(HALF, LOW)
        panel.bar(range(len(bands)), [band.coverage for band in bands], 0.7, color=COLOURS["model"], label="Observed")
        panel.axhline(0.9, color=INK, linewidth=1, linestyle="--", label="Nominal")
        panel.set(
            ylim=(0, 1), xlabel=self._in_unit("Calibrated value, by decile"), ylabel="Reference inside the interval"
        )
        panel.yaxis.set_major_formatter(PercentFormatter(1))
        _mark_edges(panel, bands)
        legend(figure)
        return figure

    def by_decile(self) -> Figure | None:
        """Show whether errors change with the concentration."""
        return self.residuals(self.results.by_reference, self._in_unit("Reference, by decile"))

    def by_humidity(self) -> Figure | None:
        """Show whether errors change with the humidity."""
        return self.residuals(self.results.by_humidity, "Relative humidity (%)")

    def _in_unit(self, text: str) -> str:
        return f"{text} ({label(self.unit)})" if self.unit else text


def loss_curves(curves: Mapping[str, tuple[Sequence[float], Sequence[float]]]) -> Figure | None:
    """Draw each phase of gradient descent."""
    if not curves:
        return None
    columns = min(len(curves), 2)
    rows = -(-len(curves) // columns)
    figure, axes = panels(HALF, max(LOW, 1.7 * rows), rows, columns)
    for panel, (name, (train, validation)) in zip(axes, curves.items(), strict=False):
        rounds = range(1, len(train) + 1)
        panel.plot(rounds, train, ".-", color=COLOURS["linear"], label="Training")
        panel.plot(rounds, validation, ".-", color=COLOURS["model"], label="Validation")
        panel.set(title=name, xlabel="Round")
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    for spare in axes[len(curves) :]:
        spare.remove()
    axes[0].set(ylabel="Loss")
    legend(figure)
    return figure


def _examples(worst_first: Sequence[Device]) -> list[tuple[Device, str]]:
    if len(worst_first) <= 3:
        return [(device, "") for device in sorted(worst_first, key=lambda device: device.name)]
    places = {"lowest": -1, "median": len(worst_first) // 2, "highest": 0}
    return [(worst_first[place], f" ({rank} RMSE of {len(worst_first)} units)") for rank, place in places.items()]


def _limits(values: pd.DataFrame, needed: float, wanted: float) -> tuple[float, float]:
    """Span the reference and `needed`, and `wanted` if it is near. One reading in fog must not flatten the rest."""
    low, high = values[["reference", "model"]].min().min(), max(values["reference"].max(), needed)
    high = float(np.clip(wanted, high, high + 0.4 * (high - low)))
    margin = 0.04 * (high - low) or 1
    return (0 if 0 <= low < high - low else low - margin), high + margin


def _mark_edges(panel: Axes, bands: Sequence[Band]) -> None:
    """Write the bands' limits between their boxes. Where a band is missing, both its limits share one mark."""
    decimals = int(np.clip(-np.floor(np.log10(min(band.high - band.low for band in bands) or 1)), 0, 4))
    ends, starts = [bands[0].low, *(band.high for band in bands)], [*(band.low for band in bands), bands[-1].high]
    marks = [dict.fromkeys(f"{edge:z.{decimals}f}" for edge in pair) for pair in zip(ends, starts, strict=True)]
    labels = ["\n".join(mark) for mark in marks]
    panel.set_xticks(np.arange(len(labels)) - 0.5, labels, fontsize=9, rotation=45 if len("".join(labels)) > 48 else 0)
    panel.set(xlim=(-0.6, len(bands) - 0.4))
