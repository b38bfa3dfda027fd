"""Windows, baselines and adjustments as one `.npz` file. History holds the readings since it was written."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gateway.core.errors import refuse_newer
from gateway.core.state import Snapshot
from gateway.files import replacing

SNAPSHOT_FILE = "state.npz"
FORMAT_VERSION = 1
CHUNK_BYTES = 1 << 16


class StateCopy:
    """A copy of each sensor type's state, which covers history up to `last_block`. Taking it is quick; saving is not.

    It lies in a file without a name, which is gone again before the system would write it from its cache to the card.
    """

    def __init__(self, path: Path, last_block: int, sensors: Mapping[str, Snapshot]) -> None:
        arrays = {"version": np.array(FORMAT_VERSION), "last_block": np.array(last_block)}
        arrays |= {f"{sensor}/{name}": array for sensor, state in sensors.items() for name, array in state.items()}
        self._path, self._ends = path, dict[str, int]()
        with ExitStack() as stack:
            self._file = stack.enter_context(TemporaryFile(dir=path.parent))
            for name, array in arrays.items():
                np.lib.format.write_array_header_1_0(self._file, np.lib.format.header_data_from_array_1_0(array))
                self._file.write(array.reshape(-1).view(np.uint8).data)  # `np.save` would hide why a write fails
                self._ends[name] = self._file.tell()
            self._file.seek(0)
            stack.pop_all()

    def save(self) -> None:
        """Compress it, and replace the last snapshot. Any thread may do this, while the state moves on."""
        with (
            self._file as copy,
            replacing(self._path) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name, end in self._ends.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    while chunk := copy.read(min(CHUNK_BYTES, end - copy.tell())):
                        member.write(chunk)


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
