"""What the pipeline asks of fault and drift monitoring, which `gateway.drift` provides."""

from dataclasses import dataclass
from typing import Protocol

from gateway.core.arrays import Floats, Ints
from gateway.core.calibrator import Estimates
from gateway.core.readings import Batch


@dataclass(frozen=True, slots=True)
class References:
    """A reference instrument's interval means, a row for each device that stood beside it."""

    slots: Ints
    starts: Floats
    periods: Floats
    values: Floats


class Monitoring(Protocol):
    """Runs on reading time alone, so that neither batch boundaries nor a restart change a flag."""

    def review(self, now: float) -> None:
        """Judge the network. Called with the start of each hour, just before the first reading in that hour."""

    def observe(self, batch: Batch, estimates: Estimates) -> Ints:
        """Count readings, and return the `Quality` bits that they earn one by one.

        Duplicates and readings without a known time are never shown. Estimates have a row for each reading, NaN where
        it had no signal. They include the operator's gain and offset, but not `adjustment`.
        """

    def compare(self, references: References) -> None:
        """Take in reference values. They may be days late, and change no flag before the next review."""

    def standing(self, slots: Ints) -> Ints:
        """Return the `Quality` bits that the last review gave these devices."""

    def adjustment(self, slots: Ints) -> tuple[Floats, Floats]:
        """Return the gain and offset that the last review learned from a reference: 1 and 0 without one."""
