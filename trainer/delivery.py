"""Write an outcome's bundle, and tell the user how well it did."""

from collections.abc import Mapping
from pathlib import Path

from rich import box, get_console
from rich.table import Table
from rich.text import Text

from trainer.bundles import write_bundle
from trainer.outcome import Outcome
from trainer.report.evidence import TITLES, Evidence, Scored
from trainer.report.wording import figure, fixed
from trainer.report.writing import write_report

REPORT_FILE = "report.html"


def say(*lines: str) -> None:
    """Print text that may hold users' names, so without markup."""
    for line in lines:
        get_console().print(line, markup=False, emoji=False, highlight=False, soft_wrap=True)


def deliver(outcome: Outcome, folder: Path) -> None:
    """Write the bundle and its report, and print the notes and the scores."""
    manifest, files = outcome.package.manifest, outcome.package.files
    write_bundle(folder, files)
    summarise(outcome)
    size = f"{len(outcome.package.model) / 1000:.0f} kB, {manifest.training.get('quantization')}"
    say(f"Wrote {manifest.model_id} ({size}) to {folder}")
    _report(outcome, folder / REPORT_FILE)
    if manifest.provenance.simulated:
        say("It was trained on SIMULATED data. `gateway run` serves it only with --allow-simulated.")


def summarise(outcome: Outcome) -> None:
    """Print the notes and the scores."""
    say(*outcome.notes)
    if (rows := outcome.held_back) is None:
        return
    manifest = outcome.package.manifest
    unit = f" in {manifest.target.unit}" if manifest.target.unit else ""
    period = " to ".join(f"{time:%Y-%m-%d %H:%M}" for time in rows["time"].iloc[[0, -1]])
    say("", f"Errors{unit} on {len(rows):,} held-back readings, {period} UTC:")
    print_scores(manifest.scores, manifest.kind)
    if manifest.scores["model"].get("r2", 1) < 0:
        say("Warning: the reference's own mean was closer than this model. Check the clocks, columns and sensor.")


def print_scores(scores: Mapping[str, Mapping[str, float]], kind: str) -> None:
    """Print each estimate's errors, and the coverage of the model's interval."""
    table = Table("", box=box.SIMPLE_HEAD)
    for title in ("RMSE", "MAE", "Bias", "R²"):
        table.add_column(title, justify="right")
    for name, title in (TITLES | {"model": f"This model ({kind})"}).items():
        if found := scores.get(name):
            table.add_row(Text(title), *(figure(found[key]) for key in ("rmse", "mae", "mbe")), fixed(found.get("r2")))
    get_console().print(table)
    say(f"The 90% interval held the reference {scores['model']['coverage']:.0%} of the time.")


def _report(outcome: Outcome, page: Path) -> None:
    """Write the report after the bundle, so that no fault in it can cost a trained model."""
    for earlier in (page, page.with_suffix(".json")):
        earlier.unlink(missing_ok=True)  # it describes another model
    tested = None
    if outcome.colocation and outcome.held_back is not None:
        tested = Scored("held-back", outcome.colocation, outcome.held_back.rename(columns={"value": "model"}))
    evidence = Evidence(
        name=page.parent.resolve().name,
        calibrator=outcome.package.calibrator,
        model_bytes=len(outcome.package.model),
        tested=tested,
        curves=outcome.curves,
        notes=outcome.notes,
    )
    write_report(page, evidence)
    say(f"Its report is {page}")
