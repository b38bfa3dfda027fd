"""Findings and plots as one HTML page, which loads nothing and runs no script."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from gateway.core.spelling import counted, rough_duration
from trainer.report import wording
from trainer.report.canvas import embedded, styled
from trainer.report.epa import LEAST_MEANS
from trainer.report.evidence import TITLES, Evidence
from trainer.report.findings import BATCH, MAX_SAMPLE, Findings
from trainer.report.plots import MAX_DOTS, Plots, loss_curves

MAX_LISTED = 40
"""Devices and file names on the page. The JSON has all of them."""
LEAST_SCATTERED_HOURS = 48


def render(findings: Findings, evidence: Evidence, means: Mapping[str, pd.DataFrame]) -> str:
    """Return the page."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    spellings = wording.figure, wording.fixed, wording.percent, counted, rough_duration
    templates.filters.update({spelling.__name__: spelling for spelling in spellings})
    templates.globals.update(
        vars(findings),
        TITLES=TITLES,
        PERIODS=wording.PERIODS,
        QUANTITIES=wording.QUANTITIES,
        BATCH=BATCH,
        LEAST_MEANS=LEAST_MEANS,
        MAX_DOTS=MAX_DOTS,
        MAX_LISTED=MAX_LISTED,
        MAX_SAMPLE=MAX_SAMPLE,
    )
    return templates.get_template("page.html").render(_illustrations(findings, evidence, means))


def _illustrations(findings: Findings, evidence: Evidence, means: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    if evidence.tested is None or findings.test is None:
        return {"plots": {}}
    rows = evidence.tested.rows
    plots = Plots(rows, findings.test, findings.model.unit, evidence.tested.colocation.step)
    scattered = "1h" if len(means.get("1h", ())) >= LEAST_SCATTERED_HOURS else "readings"
    with styled():
        figures = {
            "time_series": plots.time_series(),
            "scatter": plots.scatter(means.get(scattered, rows)),
            "error_cdf": plots.error_cdf(),
            "target_diagram": plots.target_diagram(),
            "by_decile": plots.by_decile(),
            "by_humidity": plots.by_humidity(),
            "coverage": plots.coverage(),
            "loss_curves": loss_curves(evidence.curves),
        }
        images = {name: embedded(figure) for name, figure in figures.items() if figure}
    return {"plots": images, "resolution": plots.resolution, "scattered": scattered}
