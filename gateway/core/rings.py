"""Per-device ring buffers by time. Training, prediction, serving and monitoring all window through this file."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from gateway.core.arrays import Bools, Floats, Ints, Tensor, accumulate, ends, parts, starts
from gateway.core.readings import Batch
from gateway.core.state import State

_FIRST_LAP = 1 << 20
"""Laps count from here, so that zero marks a cell never written."""
_MAX_COUNT = np.iinfo(np.uint16).max
_CELLS_AT_ONCE = 4096


class Windows(NamedTuple):
    """Recent steps as they stood when each reading arrived."""

    means: Tensor
    """(readings, steps, fields), oldest step first. The last step holds its mean so far. NaN is a gap."""
    counts: Floats
    """(readings, fields): how many values the last step holds so far."""


class Rings:
    """The last `length` steps of `width` fields for each device. Values in one step are averaged.

    Step number `n` lives in cell `n % length`. Each cell records on which lap it was written, so gaps need no clearing.
    Cells are compact. Only the step that a device last wrote to keeps exact sums, so that rounding cannot pile up.
    """

    def __init__(self, state: State, name: str, *, step: float, length: int, width: int) -> None:
        self.step, self.length, self.width = step, length, width
        self.name = name = f"{name}/{step:g}s"
        lap_type: type[np.signedinteger] = np.int32 if step * length >= 256 else np.int64
        self._means = state.per_device(f"{name}/means", np.float32, length, width).reshape(-1, width)
        self._counts = state.per_device(f"{name}/counts", np.uint16, length, width).reshape(-1, width)
        self._laps = state.per_device(f"{name}/laps", lap_type, length).reshape(-1)
        self._open_step = state.per_device(f"{name}/open_step", np.int64)
        self._open_totals = state.per_device(f"{name}/open_totals", np.float64, 2 * width)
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
        return self._stored(np.repeat(slots, steps), numbers.ravel()).reshape(len(slots), steps, self.width)

    def _drop_after(self, time: float) -> None:
        lap, place = divmod(int(self._number(time)), self.length)
        laps = self._laps.reshape(-1, self.length)
        written = np.flatnonzero(self._open_step)
        laps[written] *= laps[written] <= lap + _FIRST_LAP - (np.arange(self.length) > place)

    def _number(self, time: float | Floats) -> Ints:
        return np.floor(np.divide(time, self.step)).astype(np.int64)

    def _locate(self, slots: Ints, numbers: Ints) -> tuple[Ints, Ints]:
        """Return each step's cell and lap."""
        laps = numbers // self.length
        return (slots - laps) * self.length + numbers, laps + _FIRST_LAP  # integer `%` is several times slower

    def _stored(self, slots: Ints, numbers: Ints) -> Tensor:
        means = np.empty((len(slots), self.width), np.float32)
        for part in parts(len(slots), _CELLS_AT_ONCE):
            cells, laps = self._locate(slots[part], numbers[part])
            cells = cells.astype(np.intp, copy=False)  # on a 32-bit Pi, `take` refuses anything wider
            means[part] = self._means.take(cells, axis=0)
            means[part][np.flatnonzero(self._laps.take(cells) != laps)] = np.nan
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
        for number in range(int(passes.max(initial=-1)) + 1):
            rows = order[passes == number]
            found = self._push_forward(batch.slots[rows], numbers[rows], batch.values[rows], wanted[rows], depth)
            places = place[rows[wanted[rows]]]
            windows.means[places], windows.counts[places] = found
        return windows

    def _push_forward(self, slots: Ints, numbers: Ints, values: Floats, wanted: Bools, depth: int) -> Windows:
        """Add rows that are grouped by device and in step order."""
        cells, laps = self._locate(slots, numbers)
        held, first = self._laps[cells], starts(slots)
        fits = held <= laps  # otherwise the ring has moved on, and the reading stands alone in its step
        opens = first | starts(numbers) | ~fits

        present = ~np.isnan(values)
        totals = np.hstack([np.where(present, values, 0), present])
        if len(resumed := np.flatnonzero(opens & (held == laps))):
            exact = first[resumed] & (self._open_step[slots[resumed]] == numbers[resumed])
            totals[resumed] += np.where(exact[:, None], self._open_totals[slots[resumed]], self._totals(cells[resumed]))
        totals = accumulate(np.add, totals, opens)
        counts = totals[:, self.width :]
        with np.errstate(invalid="ignore"):
            so_far = (totals[:, : self.width] / counts).astype(np.float32)

        closing = np.flatnonzero(ends(opens) & fits)
        means = np.empty((0, depth, self.width), np.float32)
        if wanted.any():
            means = self._slide(slots, numbers, so_far, closing, wanted, depth)

        # A long run laps its ring: of the steps that share a cell, the last one stays.
        _, from_end = np.unique(cells[closing][::-1], return_index=True)
        kept, last = closing[-1 - from_end], ends(first)
        self._laps[cells[kept]], self._means[cells[kept]] = laps[kept], so_far[kept]
        self._counts[cells[kept]] = np.minimum(counts[kept], _MAX_COUNT)
        self._open_step[slots[last]], self._open_totals[slots[last]] = numbers[last], totals[last]
        return Windows(means, counts[wanted])

    def _totals(self, cells: Ints) -> Floats:
        """Return sums and counts, side by side, as far as the cells' rounded means tell."""
        counts = self._counts[cells].astype(np.float64)
        return np.hstack([np.where(counts > 0, self._means[cells] * counts, 0), counts])

    def _slide(self, slots: Ints, numbers: Ints, so_far: Tensor, closing: Ints, wanted: Bools, depth: int) -> Tensor:
        """Lay every step that some window needs on one tape, and cut the windows from it."""
        advance = np.full(len(slots), depth)
        advance[1:] = np.where(slots[1:] == slots[:-1], np.minimum(np.diff(numbers), depth), depth)
        position = np.cumsum(advance) - 1
        tape = self._stored(
            np.repeat(slots, advance), np.repeat(numbers - position, advance) + np.arange(advance.sum())
        )
        tape[position[closing]] = so_far[closing]

        shape = (len(tape) - depth + 1, depth, self.width)
        means: Tensor = as_strided(tape, shape, (tape.strides[0], *tape.strides))[position[wanted] - depth + 1]
        means[:, -1] = so_far[wanted]
        return means
