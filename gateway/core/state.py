"""Everything that one sensor type remembers, as named arrays."""

import math
import mmap
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gateway.core.arrays import Floats, Ints
from gateway.core.readings import TRUSTED_FUTURE

Scalar = TypeVar("Scalar", bound=np.generic)
Snapshot = Mapping[str, NDArray[Any]]


class State:
    """Hands out fixed arrays in which zero means "nothing yet", and saves, restores and clears them for their owners.

    Owners write in place. Rows that no device has touched cost no memory: the system maps zero pages lazily.
    An array is restored only under the same name and shape, so a name should hold whatever gives it its meaning.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._per_device: dict[str, NDArray[Any]] = {}
        self._shared: dict[str, NDArray[Any]] = {}
        self._rewinders: list[Callable[[float], object]] = []

    def per_device(self, name: str, dtype: type[Scalar], *shape: int) -> NDArray[Scalar]:
        """Allocate an array with a row of `shape` for each device slot."""
        array = self._per_device[name] = _untouched((self.capacity, *shape), dtype)
        return array

    def shared(self, name: str, dtype: type[Scalar], *shape: int) -> NDArray[Scalar]:
        """Allocate an array that belongs to no single device."""
        array = self._shared[name] = np.zeros(shape, dtype)
        return array

    def timestamps(self, name: str) -> Floats:
        """Allocate one time for each device, which `rewind` keeps out of the future."""
        times = self.per_device(name, np.float64)
        self.on_rewind(lambda limit: np.putmask(times, times > limit, limit - TRUSTED_FUTURE))
        return times

    def on_rewind(self, rewinder: Callable[[float], object]) -> None:
        """Register how an owner drops what lies after a time, when the clock is set back."""
        self._rewinders.append(rewinder)

    def rewind(self, now: float) -> None:
        """Drop what lies too far after `now`. A clock that ran ahead put it there, and would make all readings late."""
        for rewinder in self._rewinders:
            rewinder(now + TRUSTED_FUTURE)

    def forget(self, slots: Ints) -> None:
        """Return these slots to the state of a device never seen."""
        for array in self._per_device.values():
            array[slots] = 0

    def snapshot(self, used: int) -> Snapshot:
        """View all state, for the first `used` slots."""
        return {name: array[:used] for name, array in self._per_device.items()} | self._shared

    def restore(self, snapshot: Snapshot) -> set[str]:
        """Take over what fits from a snapshot, and return the names of the arrays that stay empty."""
        empty = set()
        for name, array in (self._per_device | self._shared).items():
            saved = snapshot.get(name)
            if saved is not None and name in self._per_device:
                array, saved = array[: len(saved)], saved[: self.capacity]
            if saved is not None and saved.shape == array.shape:
                array[...] = saved
            else:
                empty.add(name)
        return empty


def _untouched(shape: tuple[int, ...], dtype: type[Scalar]) -> NDArray[Scalar]:
    """Return zeros straight from the system. `np.zeros` would clear small arrays, and map large ones coarsely."""
    count = math.prod(shape)
    try:
        pages = mmap.mmap(-1, max(count * np.dtype(dtype).itemsize, 1), access=mmap.ACCESS_COPY)
    except (OSError, OverflowError):
        raise MemoryError from None
    return np.frombuffer(pages, dtype, count).reshape(shape)
