"""What a report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from gateway.core.arrays import Floats
from gateway.core.calibrator import Calibrator
from gateway.core.manifest import Manifest
from gateway.core.units import known_unit
from trainer.data.colocation import Colocation

Basis = Literal["held-back", "new-data"]
"""The end of the training co-location, or data that `trainer evaluate` was given."""

TITLES = {
    "raw": "Raw signal",
    "linear": "Linear regression",
    "teacher": "Boosted trees",
    "previous": "Previous bundle",
    "model": "Calibrated",
}
"""Every estimate that is scored, in the order of the tables."""


@dataclass(frozen=True)
class Scored:
    """A model's values beside the reference."""

    basis: Basis
    colocation: Colocation
    rows: pd.DataFrame
    """The scored rows of its table, with `raw`, `model`, `lower`, `upper`, `flags` and perhaps `linear`."""

    @property
    def estimates(self) -> list[str]:
        """The columns that are compared with the reference."""
        return [name for name in TITLES if name in self.rows]


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A model, and all that is known of how it does."""

    name: str
    """Of the bundle's folder."""
    calibrator: Calibrator
    model_bytes: int
    tested: Scored | None
    """None for a published formula that was given no data."""
    curves: Mapping[str, tuple[Sequence[float], Sequence[float]]] = field(default_factory=dict)
    """The training and the validation loss, by the name of each phase."""
    notes: Sequence[str] = ()
    cautions: Sequence[str] = ()
    """What a reader must know before trusting the figures."""


def raw_is_estimate(manifest: Manifest) -> bool:
    """Say whether the raw signal is known to be in the reference's unit. Only then do its errors mean anything."""
    signal, target = (unit and (known_unit(unit) or unit) for unit in (manifest.inputs[0].unit, manifest.target.unit))
    return bool(signal) and signal == target


def column(rows: pd.DataFrame, name: str) -> Floats:
    """Return a column's numbers."""
    return rows[name].to_numpy(float)
