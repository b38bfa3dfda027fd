"""Tell the user on the terminal how well a model did."""

from collections.abc import Mapping
from datetime import datetime

from rich import box, get_console
from rich.table import Table
from rich.text import Text

from gateway.core.spelling import counted
from trainer.outcome import Outcome
from trainer.report.evidence import TITLES
from trainer.report.findings import Findings
from trainer.report.wording import PERIODS, figure, fixed


def say(*lines: str) -> None:
    """Print text that may hold users' names, so without markup."""
    for line in lines:
        get_console().print(line, markup=False, emoji=False, highlight=False, soft_wrap=True)


def summarise(outcome: Outcome) -> None:
    """Print the notes and the scores of an export or a recalibration."""
    say(*outcome.notes)
    if (rows := outcome.held_back) is None:
        return
    manifest = outcome.package.manifest
    _heading(manifest.target.unit, counted(len(rows), "held-back reading"), *rows["time"].iloc[[0, -1]])
    _scores(manifest.scores, manifest.kind)
    if manifest.scores["model"].get("r2", 1) < 0:
        say("Warning: the reference's own mean was closer than this model. Check the clocks, columns and sensor.")


def summarise_test(findings: Findings) -> None:
    """Print the scores, the EPA's verdicts and the cautions of an evaluation."""
    model, test = findings.model, findings.test
    assert test is not None
    _heading(model.unit, counted(test.counts["readings"], "reading"), test.start, test.end)
    _scores(test.scores["readings"], model.kind)
    for name, period in test.epa.periods.items():
        if period.tested:
            say(f"{PERIODS[name]} meet {period.met} of {counted(period.tested, 'US EPA target')} that could be tested.")
    say(*(f"Warning: {caution}" for caution in findings.cautions))


def _heading(unit: str | None, readings: str, start: datetime, end: datetime) -> None:
    say("", f"Errors{f' in {unit}' if unit else ''} on {readings}, {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC:")


def _scores(scores: Mapping[str, Mapping[str, float]], kind: str) -> None:
    table = Table("", box=box.SIMPLE_HEAD)
    for title in ("RMSE", "MAE", "Bias", "R²"):
        table.add_column(title, justify="right")
    for name, title in (TITLES | {"model": f"This model ({kind})"}).items():
        if found := scores.get(name):
            table.add_row(Text(title), *(figure(found[key]) for key in ("rmse", "mae", "mbe")), fixed(found.get("r2")))
    get_console().print(table)
    say(f"The 90% interval held the reference {scores['model']['coverage']:.0%} of the time.")
