"""`trainer evaluate`: test a bundle on new co-location data, and write a report."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from trainer.commands.data_options import DataRequest, data_options
from trainer.progress import progress_bar

if TYPE_CHECKING:
    from trainer.report.findings import Findings

PAGE = "evaluation.html"


@click.command()
@click.option(
    "--bundle", metavar="DIR", type=click.Path(path_type=Path), help="The model to test.  [default: the sensor's]"
)
@click.option(
    "--out",
    metavar="FILE.html",
    type=click.Path(path_type=Path),
    default=PAGE,
    show_default=True,
    help="The report, or a folder for it. Its figures go beside it as JSON.",
)
@click.option("--keep-seen", is_flag=True, help="Also score readings from the units and the period of training.")
@data_options
def evaluate(request: DataRequest, bundle: Path | None, out: Path, keep_seen: bool) -> None:
    """Test a bundle on new co-location data, and write a report."""
    if bundle is None and request.sensor.name is None:
        raise click.UsageError("name the model with --bundle, or a sensor of the config with --sensor")
    bundle, page = bundle or request.sensor.bundle, _page(out)

    from gateway.bundle import load_bundle

    calibrator = load_bundle(bundle)
    with progress_bar() as progress:
        progress("Reading", 0)
        colocation = request.load(calibrator.manifest)
        from trainer import evaluation
        from trainer.report.writing import write_report

        progress("Calibrating", 0.3)
        evidence = evaluation.evaluate(bundle, calibrator, colocation, keep_seen=keep_seen)
        progress("Writing the report", 0.8)
        findings = write_report(page, evidence)
    _summarise(findings)
    click.echo(f"Wrote {page} and {page.with_suffix('.json')}")


def _page(out: Path) -> Path:
    """Find the page's place, and make sure that the JSON beside it replaces nothing but an earlier report."""
    from gateway.core.errors import UserError

    page = out / PAGE if out.is_dir() or not out.suffix else out
    if page.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"the report is a web page; give --out a name such as {page.with_suffix('.html')}")
    if (figures := page.with_suffix(".json")).exists():
        with figures.open("rb") as file:
            if b'"report_version"' not in file.read(100):
                raise UserError(f"{figures} is not a report, and would be overwritten; give --out another name")
    return page


def _summarise(findings: Findings) -> None:
    from trainer.data.ledger import counted
    from trainer.delivery import print_scores, say
    from trainer.report.wording import PERIODS

    model, test = findings.model, findings.test
    assert test is not None
    unit, readings = f" in {model.unit}" if model.unit else "", counted(test.counts["readings"], "reading")
    say(
        *findings.notes,
        "",
        f"Errors{unit} on {readings}, {test.start:%Y-%m-%d %H:%M} to {test.end:%Y-%m-%d %H:%M} UTC:",
    )
    print_scores(test.scores["readings"], model.kind)
    for name, period in test.epa.periods.items():
        if period.tested:
            say(f"{PERIODS[name]} meet {period.met} of {counted(period.tested, 'US EPA target')} that could be tested.")
    say(*(f"Warning: {caution}" for caution in findings.cautions))
