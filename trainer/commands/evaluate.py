"""`trainer evaluate`: test a bundle on new co-location data, and write a report."""

from pathlib import Path

import click

from gateway.core.errors import UserError
from trainer.commands.data_options import DataRequest, data_options
from trainer.progress import progress_bar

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
    bundle, page = request.bundle(bundle), _page(out)

    from gateway.bundle import load_bundle

    calibrator = load_bundle(bundle)
    colocation = request.load(calibrator.manifest)
    with progress_bar() as progress:
        from trainer import evaluation
        from trainer.report.writing import write_report
        from trainer.terminal import say, summarise_test

        progress("Calibrating", 0)
        evidence = evaluation.evaluate(bundle, calibrator, colocation, keep_seen=keep_seen)
        progress("Writing the report", 0.7)
        findings = write_report(page, evidence)
    say(*evidence.notes)
    summarise_test(findings)
    say(f"Wrote {page} and {page.with_suffix('.json')}")


def _page(out: Path) -> Path:
    """Find the page's place, and make sure that the JSON beside it replaces nothing but an earlier report."""
    page = out / PAGE if out.is_dir() or not out.suffix else out
    if page.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"the report is a web page; give --out a name such as {page.with_suffix('.html')}")
    if (figures := page.with_suffix(".json")).exists():
        with figures.open("rb") as file:
            if b'"report_version"' not in file.read(100):
                raise UserError(f"{figures} is not a report, and would be overwritten; give --out another name")
    return page
