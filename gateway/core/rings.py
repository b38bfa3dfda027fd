"""Per-device ring buffers by time. Training, prediction, serving and monitoring all window through this file."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from gateway.core.arrays import Bools, Floats, Ints, Tensor, accumulate, ends, starts
from gateway.core.readings import Batch
from gateway.core.state import State


class Windows(NamedTuple):
    """Recent steps as they stood when each reading arrived."""

    means: Tensor
    """(readings, steps, fields), oldest step first. The last step holds its mean so far. NaN is a gap."""
    counts: Floats
    """(readings, fields): how many values the last step holds so far."""


class Rings:
    """The last `length` steps of `width` fields for each device. Values in one step are averaged.

    Step number `n` lives in cell `n % length`. Each cell records which step it holds, so gaps need no clearing.
    """

    def __init__(self, state: State, name: str, *, step: float, length: int, width: int) -> None:
        self.step, self.length, self.width = step, length, width
        self.name = f"{name}/{step:g}s"
        self._sums = state.per_device(f"{self.name}/sums", np.float64, length, width).reshape(-1, width)
        self._counts = state.per_device(f"{self.name}/counts", np.uint32, length, width).reshape(-1, width)
        self._held = state.per_device(f"{self.name}/steps", np.int64, length).reshape(-1)
        state.on_rewind(self._drop_after)

    def push(self, batch: Batch, wanted: Bools) -> Windows:
        """Add readings, and return the window of each wanted one, which no later row of the batch affects."""
        return self._push(batch, wanted, self.length)

    def add(self, batch: Batch) -> None:
        """Add readings whose windows are not needed."""
        self._push(batch, np.zeros(len(batch), np.bool_), 1)

    def read(self, slots: Ints, time: float | Floats, steps: int) -> Tensor:
        """Return (slots, steps, fields) means, oldest first, that end with the step containing `time`."""
        numbers = np.broadcast_to(self._number(time), slots.shape)[:, None] + np.arange(1 - steps, 1)
        return self._means(np.repeat(slots, steps), numbers.ravel()).reshape(len(slots), steps, self.width)

    def _drop_after(self, time: float) -> None:
        ahead = np.flatnonzero(self._held > self._number(time))
        self._held[ahead] = self._counts[ahead] = self._sums[ahead] = 0

    def _number(self, time: float | Floats) -> Ints:
        return np.floor(np.divide(time, self.step)).astype(np.int64)

    def _cells(self, slots: Ints, numbers: Ints) -> Ints:
        return (slots - numbers // self.length) * self.length + numbers  # integer `%` is several times slower

    def _means(self, slots: Ints, numbers: Ints) -> Tensor:
        cells = self._cells(slots, numbers)
        means = _divide(self._sums.take(cells, axis=0), self._counts.take(cells, axis=0))
        means[np.flatnonzero(self._held.take(cells) != numbers)] = np.nan
        return means

    def _push(self, batch: Batch, wanted: Bools, depth: int) -> Windows:
        """Work in passes, within each of which no device's time runs backwards. One pass is the rule."""
        numbers = self._number(batch.times)
        order = np.argsort(batch.slots, kind="stable")
        first = starts(batch.slots[order])
        backwards = np.zeros(len(batch))
        backwards[1:] = (np.diff(numbers[order]) < 0) & ~first[1:]
        passes = accumulate(np.add, backwards, first) if backwards.any() else backwards

        size, place = np.count_nonzero(wanted), np.cumsum(wanted) - 1
        windows = Windows(np.empty((size, depth, self.width), np.float32), np.empty((size, self.width)))
        for number in np.unique(passes):
            rows = order[passes == number]
            found = self._push_forward(batch.slots[rows], numbers[rows], batch.values[rows], wanted[rows], depth)
            places = place[rows[wanted[rows]]]
            windows.means[places], windows.counts[places] = found
        return windows

    def _push_forward(self, slots: Ints, numbers: Ints, values: Floats, wanted: Bools, depth: int) -> Windows:
        """Add rows that are grouped by device and in step order."""
        cells = self._cells(slots, numbers)
        held = self._held[cells]
        fits = held <= numbers  # otherwise the ring has moved on, and the reading stands alone in its step
        opens = starts(slots) | starts(numbers) | ~fits

        present = ~np.isnan(values)
        totals = np.hstack([np.where(present, values, 0), present])
        resumed = np.flatnonzero(opens & (held == numbers))
        totals[resumed] += np.hstack([self._sums[cells[resumed]], self._counts[cells[resumed]]])
        totals = accumulate(np.add, totals, opens)
        sums, counts = totals[:, : self.width], totals[:, self.width :]

        closing = np.flatnonzero(ends(opens) & fits)
        means = np.empty((0, depth, self.width), np.float32)
        if wanted.any():
            means = self._slide(slots, numbers, _divide(sums, counts), closing, wanted, depth)

        # A long run laps its ring: of the steps that share a cell, the last one stays.
        _, from_end = np.unique(cells[closing][::-1], return_index=True)
        kept = closing[-1 - from_end]
        self._held[cells[kept]] = numbers[kept]
        self._sums[cells[kept]], self._counts[cells[kept]] = sums[kept], counts[kept]
        return Windows(means, counts[wanted])

    def _slide(self, slots: Ints, numbers: Ints, so_far: Tensor, closing: Ints, wanted: Bools, depth: int) -> Tensor:
        """Lay every step that some window needs on one tape, and cut the windows from it."""
        advance = np.full(len(slots), depth)
        advance[1:] = np.where(slots[1:] == slots[:-1], np.minimum(np.diff(numbers), depth), depth)
        position = np.cumsum(advance) - 1
        tape_numbers = np.repeat(numbers - position, advance) + np.arange(position[-1] + 1)
        tape = self._means(np.repeat(slots, advance), tape_numbers)
        tape[position[closing]] = so_far[closing]

        shape = (len(tape) - depth + 1, depth, self.width)
        means: Tensor = as_strided(tape, shape, (tape.strides[0], *tape.strides))[position[wanted] - depth + 1]
        means[:, -1] = so_far[wanted]
        return means


def _divide(sums: Floats, counts: Floats | NDArray[np.uint32]) -> Tensor:
    with np.errstate(invalid="ignore"):
        return (sums / counts).astype(np.float32)
