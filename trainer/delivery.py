"""Write an outcome's bundle, and tell the user how well it did."""

from pathlib import Path

from rich import box, get_console
from rich.table import Table

from gateway.core.manifest import Manifest
from trainer.bundles import write_bundle
from trainer.outcome import Outcome

_COLUMNS = {"rmse": "RMSE", "mae": "MAE", "mbe": "Bias", "r2": "R²"}
_ROWS = {"raw": "Raw signal", "linear": "Linear regression", "teacher": "Boosted trees", "previous": "Previous bundle"}


def say(*lines: str) -> None:
    """Print text that may hold users' names, so without markup."""
    for line in lines:
        get_console().print(line, markup=False, emoji=False, highlight=False, soft_wrap=True)


def deliver(outcome: Outcome, folder: Path) -> None:
    """Write the bundle, then print the notes and the scores."""
    manifest, files = outcome.package.manifest, outcome.package.files
    write_bundle(folder, files)
    summarise(outcome)
    size = f"{len(outcome.package.model) / 1000:.0f} kB, {manifest.training.get('quantization')}"
    say(f"Wrote {manifest.model_id} ({size}) to {folder}")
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
    get_console().print(_table(manifest))
    say(f"The 90% interval held the reference {manifest.scores['model']['coverage']:.0%} of the time.")
    if manifest.scores["model"].get("r2", 1) < 0:
        say("Warning: the reference's own mean was closer than this model. Check the clocks, columns and sensor.")


def _table(manifest: Manifest) -> Table:
    table = Table("", box=box.SIMPLE_HEAD)
    for title in _COLUMNS.values():
        table.add_column(title, justify="right")
    for name, title in (_ROWS | {"model": f"This model ({manifest.kind})"}).items():
        if found := manifest.scores.get(name):
            table.add_row(title, *(_figure(found[key]) if key in found else "" for key in _COLUMNS))
    return table


def _figure(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:#.3g}"
