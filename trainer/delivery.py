"""Write an outcome's bundle and its report."""

from pathlib import Path

from trainer.bundles import write_bundle
from trainer.outcome import Outcome
from trainer.report.evidence import Evidence, Scored
from trainer.report.writing import write_report
from trainer.terminal import say, summarise

REPORT_FILE = "report.html"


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
