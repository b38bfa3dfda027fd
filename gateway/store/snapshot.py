"""Windows, baselines and adjustments as one `.npz` file. History holds the readings since it was written."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from gateway.core.errors import refuse_newer
from gateway.core.state import Snapshot
from gateway.files import replacing

SNAPSHOT_FILE = "state.npz"
FORMAT_VERSION = 1
CHUNK_BYTES = 1 << 16


def write_snapshot(path: Path, last_block: int, sensors: Mapping[str, Snapshot]) -> None:
    """Save each sensor type's state, which covers history up to `last_block`."""
    arrays = {"version": np.array(FORMAT_VERSION), "last_block": np.array(last_block)}
    arrays |= {f"{sensor}/{name}": array for sensor, state in sensors.items() for name, array in state.items()}
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                _save(member, array)


def _save(file: IO[bytes], array: NDArray[Any]) -> None:
    """Do as `np.save`, which would first copy the whole array."""
    np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(array))
    data = array.reshape(-1).view(np.uint8).data
    for start in range(0, len(data), CHUNK_BYTES):
        file.write(data[start : start + CHUNK_BYTES])


@contextmanager
def open_snapshot(path: Path) -> Iterator[tuple[int, dict[str, Snapshot]]]:
    """Give the last block covered, and each sensor type's state. Arrays are read one at a time, when asked for."""
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        if damaged := archive.zip and archive.zip.testzip():
            raise zipfile.BadZipFile(f"{damaged} fails its checksum")
        refuse_newer(path, int(archive["version"]), FORMAT_VERSION)
        sensors = {name.split("/")[0] for name in archive if "/" in name}
        yield int(archive["last_block"]), {sensor: _Folder(archive, f"{sensor}/") for sensor in sensors}


class _Folder(Snapshot):
    def __init__(self, archive: Snapshot, prefix: str) -> None:
        self._archive, self._prefix = archive, prefix

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._archive[self._prefix + name]

    def __iter__(self) -> Iterator[str]:
        return (name.removeprefix(self._prefix) for name in self._archive if name.startswith(self._prefix))

    def __len__(self) -> int:
        return sum(1 for _ in self)
