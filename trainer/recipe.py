"""What a user can ask of an export, apart from the data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

QUANTIZATIONS = ("float32", "float16", "dynamic", "int8")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are those of `trainer export`."""

    kind: str = "auto"
    preset: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    """Hyperparameters, named as the family's fields are."""
    window: int | None = None
    encoder: Path | None = None
    tune_seconds: float = 0
    repeats: int = 1
    outliers: str = "faults"
    quantization: str = "auto"
    seed: int = 0
