"""What an export or a recalibration leaves behind."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

    from trainer.data.colocation import Colocation
    from trainer.models.family import Curve
    from trainer.packaging import Package


@dataclass(frozen=True)
class Outcome:
    """A bundle, and the evidence for it."""

    package: Package
    colocation: Colocation | None = None
    """None for a published formula that was given no data."""
    held_back: pd.DataFrame | None = None
    """The table's later rows that have signal and reference, with `raw`, `linear`, `value`, `lower`, `upper`, `flags`.

    The values are from the TFLite file of a twin, which was trained as the bundle's model was but without these rows.
    """
    curves: Mapping[str, Curve] = field(default_factory=dict)
    notes: Sequence[str] = ()
    """Plain lines for the user: what was left out, and what was chosen and why."""
