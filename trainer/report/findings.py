"""Every figure in a report. These classes are the JSON file, and the page shows nothing that they lack."""

import platform
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from gateway.core.manifest import Manifest
from trainer.report import breakdowns
from trainer.report.breakdowns import Band, Device, Scores
from trainer.report.epa import Assessment, assess
from trainer.report.evidence import Basis, Evidence, Scored, raw_is_estimate
from trainer.report.latency import microseconds_per_reading

FORMAT_VERSION = 1
BATCH = 64
MAX_SAMPLE = 200_000
"""Bands and plots come from a random sample of this many readings. Scores and targets use all of them."""
LOW_COVERAGE = 0.8
NOTICEABLY_WORSE = 1.05
WARNING = "Warning: "
"""A note that begins so goes to the top of the page."""


@dataclass(frozen=True)
class Model:
    """The bundle's model, and what it costs to run."""

    id: str
    kind: str
    sha256: str
    quantity: str | None
    unit: str | None
    inputs: list[dict[str, Any]]
    step_seconds: float
    window_steps: int
    size_bytes: int
    quantization: str | None
    latency_microseconds: dict[str, float]
    """For each reading: when it comes `alone`, and `batched` with others."""
    processor: str
    trained_on: dict[str, Any]


@dataclass(frozen=True)
class Results:
    """What was tested, and how it went."""

    basis: Basis
    simulated: bool
    sources: tuple[str, ...]
    start: datetime
    end: datetime
    clock: str | None
    clock_offset_seconds: float | None
    reference: dict[str, float]
    raw_is_estimate: bool
    counts: dict[str, int]
    """Of `readings`, and of the `1h` and `24h` means."""
    scores: dict[str, Scores]
    """Keyed as `counts` is."""
    epa: Assessment
    devices: list[Device]
    by_reference: list[Band]
    by_value: list[Band]
    by_humidity: list[Band]
    flags: dict[str, float]


@dataclass(frozen=True)
class Findings:
    """One report."""

    report_version: int
    calibrair: str
    created: datetime
    name: str
    cautions: list[str]
    model: Model
    test: Results | None
    notes: list[str]


def find(evidence: Evidence, means: Mapping[str, pd.DataFrame]) -> Findings:
    """Work out the figures. `means` holds the tested rows' hourly and daily means."""
    manifest, tested = evidence.calibrator.manifest, evidence.tested
    results = _results(tested, manifest, means) if tested else None
    notes = dict.fromkeys([*(tested.colocation.notes if tested else ()), *evidence.notes])
    if results and results.clock and results.clock_offset_seconds:
        notes.pop(results.clock, None)  # it is a caution instead
    warned = [_sentence(note.removeprefix(WARNING)) for note in notes if note.startswith(WARNING)]
    return Findings(
        report_version=FORMAT_VERSION,
        calibrair=version("calibrair"),
        created=datetime.now(UTC).replace(microsecond=0),
        name=evidence.name,
        cautions=[*_cautions(manifest, results), *evidence.cautions, *warned],
        model=_model(evidence),
        test=results,
        notes=[note for note in notes if not note.startswith(WARNING)],
    )


def sample(rows: pd.DataFrame, count: int = MAX_SAMPLE) -> pd.DataFrame:
    """Return at most `count` rows, the same ones each time."""
    if len(rows) <= count:
        return rows
    return rows.iloc[np.sort(np.random.default_rng(0).choice(len(rows), count, replace=False))]


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _model(evidence: Evidence) -> Model:
    calibrator, manifest = evidence.calibrator, evidence.calibrator.manifest
    quantization = manifest.training.get("quantization")
    return Model(
        id=manifest.model_id,
        kind=manifest.kind,
        sha256=manifest.model_sha256,
        quantity=manifest.quantity,
        unit=manifest.target.unit,
        inputs=[{"name": v.name, "unit": v.unit, "low": v.low, "high": v.high} for v in manifest.inputs],
        step_seconds=manifest.step,
        window_steps=manifest.window,
        size_bytes=evidence.model_bytes,
        quantization=quantization if isinstance(quantization, str) else None,
        latency_microseconds={
            "alone": microseconds_per_reading(calibrator, 1),
            "batched": microseconds_per_reading(calibrator, BATCH),
        },
        processor=platform.machine(),
        trained_on=asdict(manifest.provenance),
    )


def _results(tested: Scored, manifest: Manifest, means: Mapping[str, pd.DataFrame]) -> Results:
    rows, estimates, some = tested.rows, tested.estimates, sample(tested.rows)
    comparable = [name for name in estimates if name != "raw" or raw_is_estimate(manifest)]
    tables = {"readings": rows, **{period: table for period, table in means.items() if len(table)}}
    scores = {period: breakdowns.score(table, estimates) for period, table in tables.items()}
    if tested.basis == "held-back":  # the export may have scored a teacher or a previous bundle on the same rows
        scores["readings"] = manifest.scores | scores["readings"]
    reference = rows["reference"]
    return Results(
        basis=tested.basis,
        simulated=tested.colocation.simulated,
        sources=tested.colocation.sources,
        start=rows["time"].iloc[0].to_pydatetime(warn=False),
        end=rows["time"].iloc[-1].to_pydatetime(warn=False),
        clock=tested.colocation.clock,
        clock_offset_seconds=tested.colocation.clock_offset,
        reference={name: float(reference.agg(name)) for name in ("min", "mean", "max")}
        | {"sd": float(reference.std(ddof=0))},
        raw_is_estimate="raw" in comparable,
        counts={period: len(table) for period, table in tables.items()},
        scores=scores,
        epa=assess(means, comparable, manifest.quantity, manifest.target.unit),
        devices=breakdowns.by_device(rows, estimates, set(manifest.provenance.devices)),
        by_reference=breakdowns.by_decile(some, "reference", comparable),
        by_value=breakdowns.by_decile(some, "model", ["model"]),
        by_humidity=breakdowns.by_humidity(some, comparable),
        flags=breakdowns.flag_shares(rows),
    )


def _cautions(manifest: Manifest, results: Results | None) -> Iterator[str]:
    if results and results.simulated:
        yield "The test data is simulated. These figures say nothing about real sensors or real air."
    elif manifest.provenance.simulated:
        yield "The model was trained on simulated data, and is not meant for real sensors."
    if results is None:
        yield "This formula was not tested on your sensors. To test it, run `trainer evaluate` on co-location data."
        return
    if results.clock and results.clock_offset_seconds:
        yield results.clock.removeprefix(WARNING)
    if results.basis == "held-back" and manifest.training.get("outliers") == "iqr":
        yield "The quartile rule removed pollution episodes from this test, so the errors are smaller than in real use."
    scores = results.scores["readings"]
    model = scores["model"]
    if model.get("r2", 0) < 0:
        yield "The reference's own mean was closer than the calibrated values. Check the clocks, columns and sensor."
    for name, title in {"raw": "the raw signal", "linear": "linear regression"}.items():
        if name in scores and model["rmse"] > NOTICEABLY_WORSE * (rival := scores[name]["rmse"]) > 0:
            yield f"In this test the model's RMSE was {model['rmse'] / rival - 1:.0%} above that of {title}."
    if model["coverage"] < LOW_COVERAGE:
        yield f"The 90% interval held the reference only {model['coverage']:.0%} of the time, so it was too narrow."
