"""The look that all plots share, and a finished figure as an image inside the page."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, GREY, BAND = "#1c2733", "#5b6875", "#cfe3f1"
COLOURS = {"reference": INK, "raw": "#e08a1e", "linear": "#8a94a0", "model": "#0b7fd1"}
"""They stay apart for colour-blind readers."""
WIDE, HALF, LOW = 9.6, 4.7, 3.0
"""Inches: the page's width, and the width and height of a plot of which six fill a printed page."""
MAX_LABEL = 40

_STYLE: dict[str, Any] = {
    "font.size": 10,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "text.parse_math": False,  # a `$` in a unit's name is only a dollar sign
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "calibrair",
    "date.converter": "concise",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#b9c2cb",
    "axes.labelcolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "grid.color": "#e9edf1",
    "xtick.color": "#b9c2cb",
    "ytick.color": "#b9c2cb",
    "xtick.labelcolor": GREY,
    "ytick.labelcolor": GREY,
    "legend.frameon": False,
    "legend.handlelength": 1.4,
    "legend.columnspacing": 1.2,
    "lines.linewidth": 1.5,
}


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the report's style, whatever the user's own matplotlibrc says."""
    with (
        matplotlib.style.context(["default", _STYLE]),
        matplotlib.rc_context({"timezone": "UTC"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, with fonts of its own
        yield


def panels(width: float, height: float, rows: int = 1, columns: int = 1, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """Start a figure."""
    figure = Figure((width, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def legend(figure: Figure) -> None:
    """Name the first panel's series in one row above the plot, where the names hide no data."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper right", ncols=len(labels), borderaxespad=0)


def label(text: str) -> str:
    """Make users' text fit a plot. SVG cannot hold control characters."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= MAX_LABEL else text[: MAX_LABEL - 1] + "…"


def embedded(figure: Figure) -> str:
    """Return a `data:` address. As an image, a plot can be saved from the page, and can run no script."""
    content = io.BytesIO()
    figure.savefig(content, format="svg", dpi=160, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return f"data:image/svg+xml;base64,{base64.b64encode(content.getvalue()).decode()}"
