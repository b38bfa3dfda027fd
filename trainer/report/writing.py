"""Write a report's page, and its JSON beside it."""

from pathlib import Path

import orjson

from gateway.files import replacing
from trainer.report.averages import averages
from trainer.report.evidence import Evidence
from trainer.report.findings import Findings, find
from trainer.report.page import render


def write_report(page: Path, evidence: Evidence) -> Findings:
    """Write both files, and return what they say."""
    tested = evidence.tested
    means = averages(tested.rows, ["reference", *tested.estimates], tested.colocation.step) if tested else {}
    findings = find(evidence, means)
    options = orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
    contents = {
        page: render(findings, evidence, means).encode(),
        page.with_suffix(".json"): orjson.dumps(findings, option=options),
    }
    page.parent.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        with replacing(path) as file:
            file.write(content)
    return findings
