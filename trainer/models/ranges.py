"""The values that hyperparameters may take."""

from typing import Annotated

from voluptuous import Length, Range

from gateway.core.manifest import MAX_WINDOW

Count = Annotated[int, Range(1)]
Counts = Annotated[tuple[Count, ...], Length(1)]
Width = Annotated[int, Range(1, 4096)]
"""The size of a layer."""
Widths = Annotated[tuple[Width, ...], Length(max=32)]
Dropout = Annotated[float, Range(0, 1, max_included=False)]
Lookback = Annotated[int, Range(1, MAX_WINDOW)] | None
