"""What a user can ask of an export, apart from the data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from trainer.models import LEARNED, PUBLISHED

QUANTIZATIONS = ("float32", "float16", "dynamic", "int8")
OUTLIER_RULES = ("faults", "iqr", "keep")
PRESET_NAMES = ("fast", "paper")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are those of `trainer export`."""

    kind: str = "auto"
    preset: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    """Hyperparameters, named as the family's fields are."""
    step: float | None = None
    window: int | None = None
    encoder: Path | None = None
    tune_seconds: float = 0
    repeats: int = 1
    outliers: str = "faults"
    quantization: str = "auto"
    seed: int = 0

    def mistake(self) -> str | None:
        """Describe the first option that is unknown, or that contradicts another."""
        if self.kind not in (kinds := (*LEARNED, *PUBLISHED)):
            return f"there is no model {self.kind!r}; set --model or `training.model` to one of {', '.join(kinds)}"
        if (self.encoder or self.preset) and self.kind != "sens-bert":
            return f"--encoder and --preset are for --model sens-bert, not {self.kind}"
        if self.settings and self.kind == "auto":
            return "--set needs one kind of model; name it, as in --model cnn"
        if (self.tune_seconds or self.repeats > 1) and self.kind in ("auto", "linear", *PUBLISHED):
            return f"--tune and --repeats are not for {self.kind}; name another model, as in --model cnn"
        if self.kind in PUBLISHED and self.quantization not in ("auto", "float32"):
            return f"{self.kind} is an exact formula; leave out --quantization"
        return None
