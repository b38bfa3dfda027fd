"""The account of what was read, and of what was left out and why."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import SupportsInt

from gateway.core.spelling import counted


def listed(names: Collection[str], limit: int = 6) -> str:
    """Write the first few names, and how many follow."""
    return ", ".join(list(names)[:limit]) + (f" and {len(names) - limit:,} more" if len(names) > limit else "")


class Ledger:
    """Counts for one set of files, which become lines for the user."""

    def __init__(self, noun: str = "row") -> None:
        self.rows: Counter[str] = Counter()
        """How many were read from each sheet."""
        self.assumed_utc = False
        """Whether some times had no zone from anywhere."""
        self._noun = noun
        self._left_out: Counter[str] = Counter()
        self._blanked: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._examples: dict[str, str] = {}
        self._remarks: dict[str, None] = {}

    def leave_out(self, count: SupportsInt, reason: str, example: str = "") -> None:
        """Count rows that were dropped. The reason continues "Left out 3 rows"."""
        if count:
            self._left_out[reason] += int(count)
            self._examples.setdefault(reason, example)

    def blank(self, field: str, count: SupportsInt, reason: str, example: str = "") -> None:
        """Count values that were taken as missing. The reason continues "Took 3 values as missing"."""
        if count:
            self._blanked[reason][field] += int(count)
            self._examples.setdefault(reason, example)

    def remark(self, line: str) -> None:
        """Add a line, once."""
        self._remarks[line] = None

    def lines(self) -> list[str]:
        """Give the account."""
        lines = [f"Read {counted(self.rows.total(), self._noun)} from {listed(self.rows)}."] if self.rows else []
        for reason, count in self._left_out.items():
            lines.append(f"Left out {counted(count, self._noun)} {reason}{self._example(reason)}.")
        for reason, counts in self._blanked.items():
            fields = ", ".join(f"{count:,} of {field}" for field, count in counts.items())
            total = counted(counts.total(), "value")
            lines.append(f"Took {total} as missing, {reason}: {fields}{self._example(reason)}.")
        return [*lines, *self._remarks]

    def _example(self, reason: str) -> str:
        return f" (first: {self._examples[reason]})" if self._examples[reason] else ""
