"""`manifest.json`: everything that shapes a model's input and output, and where the model came from."""

from dataclasses import field
from math import inf
from typing import Annotated, Any

from voluptuous import Length, Range

from gateway.core.records import Record

FORMAT_VERSION = 1
MAX_WINDOW = 2048
MAX_INPUTS = 64

Positive = Annotated[float, Range(0, min_included=False)]
NonNegative = Annotated[float, Range(0)]


class Variable(Record):
    """A model input, or the value that it estimates. The model sees `(x - centre) / scale`."""

    name: str
    unit: str | None = None
    centre: float
    scale: Positive
    low: float
    high: float
    """`low` and `high` bound the step means seen in training."""
    deciles: tuple[float, ...] = ()
    """The nine inner deciles of those step means."""


class Windowing(Record):
    """How readings become a model's input."""

    inputs: Annotated[tuple[Variable, ...], Length(1, MAX_INPUTS)]
    """The raw signal comes first."""
    step: Annotated[float, Range(0.001)]
    """Seconds."""
    window: Annotated[int, Range(1, MAX_WINDOW)]
    """Steps."""
    hold: Annotated[int, Range(0)] = 0
    """For how many steps a covariate's last value stands in for the newest, as fields arrive at different rates."""
    warm_up: Annotated[int, Range(0)] = 0
    """A value is `warming_up` until its window holds a signal this many steps old."""
    readings_per_step: Positive = 1
    """How many readings made a full step in training."""
    whitening: tuple[tuple[float, ...], ...] = ()
    """Scaled inputs times this matrix have an RMS of one in training, and more in combinations that it seldom saw."""

    def check(self) -> None:
        """Refuse sizes that do not fit the window."""
        if max(self.hold, self.warm_up) >= self.window:
            raise ValueError("hold and warm_up must be shorter than the window")
        if self.whitening and {len(self.whitening), *map(len, self.whitening)} != {len(self.inputs)}:
            raise ValueError("whitening must have a row and a column for each input")

    @property
    def names(self) -> tuple[str, ...]:
        """The inputs' field names."""
        return tuple(variable.name for variable in self.inputs)


class Interval(Record):
    """Parameters of the 90% interval; `gateway.core.intervals` has the formula."""

    base: NonNegative
    relative: NonNegative = 0
    below: NonNegative = 1.645
    above: NonNegative = 1.645
    distance: NonNegative = 0
    novelty: NonNegative = 0
    sparse: NonNegative = 0
    partial: NonNegative = 0
    missing: NonNegative = 0


class Provenance(Record):
    """The data behind a model."""

    simulated: bool = False
    sources: tuple[str, ...] = ()
    """File names without their folders, or the publication of a fixed formula."""
    sha256: str | None = None
    """Of the tidy table."""
    devices: tuple[str, ...] = ()
    rows: int = 0
    start: str | None = None
    end: str | None = None


class Vector(Record):
    """A window of step means (null is a gap), and the value that the exported model gave for it."""

    means: tuple[tuple[float | None, ...], ...]
    value: float


class Manifest(Windowing):
    """A bundle's description of its model."""

    format_version: int = FORMAT_VERSION
    kind: str
    model_sha256: str
    quantity: str | None = None
    target: Variable
    """The calibrated value: its unit, and its scaling in the model's first output."""
    outputs: Annotated[tuple[str, ...], Length(1)] = ("value",)
    """Names of the columns of the model's one output tensor."""
    non_negative: bool = True
    interval: Interval
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    """Errors on held-back later data, by estimate (`raw`, `linear`, `model`) and then by metric."""
    provenance: Provenance
    vectors: tuple[Vector, ...] = ()
    training: dict[str, Any] = field(default_factory=dict)
    """The trainer's own record: settings, choices and reasons. The gateway ignores it."""

    def check(self) -> None:
        """Also refuse test vectors of another shape."""
        super().check()
        for vector in self.vectors:
            if len(vector.means) != self.window or any(len(step) != len(self.inputs) for step in vector.means):
                raise ValueError("a test vector does not have the shape of the window")

    @property
    def floor(self) -> float:
        """The lowest value that is published."""
        return 0.0 if self.non_negative else -inf

    @property
    def model_id(self) -> str:
        """The name under which values are published, such as `cnn-3f9a1c`."""
        return f"{self.kind}-{self.model_sha256[:6]}"
