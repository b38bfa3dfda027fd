"""Which group each device belongs to."""

import fnmatch
import re
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from gateway.core.arrays import Ints


class Membership:
    """Matches device names against the config's groups. Devices that match none share the group named ``""``."""

    def __init__(self, groups: Mapping[str, Sequence[str]], capacity: int) -> None:
        self._names = [*groups, ""]
        self._listed = {name: number for number, names in reversed([*enumerate(groups.values())]) for name in names}
        wildcards = (
            "|".join(fnmatch.translate(name) for name in names if {*name} & {*"*?"}) for names in groups.values()
        )
        self._patterns = [(number, re.compile(pattern)) for number, pattern in enumerate(wildcards) if pattern]
        self.group_of = lru_cache(capacity)(self._find)

    def labels(self, devices: Sequence[str]) -> Ints:
        """Return a number for each device's group, which stays the same however the config is rearranged."""
        return np.array([zlib.crc32(self.group_of(device).encode()) for device in devices], np.int64)

    def _find(self, device: str) -> str:
        listed = self._listed.get(device, len(self._names) - 1)
        matches = (number for number, pattern in self._patterns if number < listed and pattern.match(device))
        return self._names[next(matches, listed)]
