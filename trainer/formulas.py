"""Bundles of published formulas, which need no co-location."""

import numpy as np

from gateway.core.manifest import Provenance, Variable, Windowing
from gateway.core.units import MICROGRAMS
from trainer.baseline import Baseline
from trainer.candidates import count_steps
from trainer.conversion import convert, freeze
from trainer.data.colocation import Colocation
from trainer.data.splits import TRAINING_SHARE, forward
from trainer.fitting import Fitted
from trainer.frame import Frame, hold_steps
from trainer.models.published import HUMIDITY_CENTRE, HUMIDITY_SCALE, SIGNAL_SCALE, Published
from trainer.outcome import Outcome
from trainer.packaging import package
from trainer.scoring import hold_up, score
from trainer.screening import paired_rows

DEFAULT_STEP = 60.0


def publish(family: Published, step: float | None = None) -> Outcome:
    """Export a formula as an ordinary bundle."""
    step = step or DEFAULT_STEP
    signal = Variable(
        name=family.signal, unit=MICROGRAMS, centre=0, scale=SIGNAL_SCALE, low=0, high=family.highest_signal
    )
    humidity = Variable(
        name="humidity", unit="%", centre=HUMIDITY_CENTRE, scale=HUMIDITY_SCALE, low=0, high=family.highest_humidity
    )
    windowing = Windowing(inputs=(signal, humidity), step=step, window=hold_steps(step) + 1, hold=hold_steps(step))
    frame = Frame.blank(family, windowing, signal.replace(name="pm25"))
    fitted = Fitted(family, frame, family.build((1, 2)))

    sample = np.full((4, windowing.window, 2), np.nan, np.float32)
    sample[:, -1] = (10, 50), (40, 80), (235, 30), (400, np.nan)
    model = convert(freeze(fitted.network()))
    notes = [
        f"{family.kind} is a fixed formula: {family.citation}.",
        f"It needs `{family.signal}`, {family.needs}, and the unit's own uncorrected `humidity`.",
        "Its interval is assumed, not measured. `trainer recalibrate` fits both to a short co-location.",
    ]
    done = package(fitted, model, sample, kind=family.kind, quantity="pm25", interval=family.interval).noting(
        {"quantization": "float32", "notes": notes}, provenance=Provenance(sources=(family.citation,))
    )
    return Outcome(done, notes=notes)


def put_to_test(outcome: Outcome, colocation: Colocation) -> Outcome:
    """Score a formula on the rows that would be held back from a learned model, so that the two compare."""
    paired = paired_rows(colocation)
    count_steps(colocation, paired, colocation.step)
    held_back = hold_up(outcome.package.calibrator, colocation, forward(colocation.seconds, paired, TRAINING_SHARE))
    record = {"baseline": Baseline.fit(colocation, paired).given}
    return Outcome(outcome.package.noting(record, scores=score(held_back)), colocation, held_back, notes=outcome.notes)
