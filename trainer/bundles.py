"""Write a bundle's files, and read back the trainable model among them."""

import hashlib
import io
import os
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from gateway.bundle import MANIFEST_FILE
from gateway.core.errors import UserError, refuse_newer
from gateway.core.manifest import FORMAT_VERSION
from gateway.files import replacing

WEIGHTS_FILE = "weights.npz"
ENCODER_FILE = "encoder.json"
ENCODER_VERSION = 1


def check_destination(folder: Path, *, for_encoder: bool = False) -> None:
    """Refuse, before any time is spent on training, a place where a bundle or an encoder cannot or must not go."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise UserError(f"{nearest} is a file, not a folder; give --out another name")
    if not os.access(nearest, os.W_OK):
        raise UserError(f"{nearest} cannot be written to; give --out another folder")
    own, other = (ENCODER_FILE, MANIFEST_FILE) if for_encoder else (MANIFEST_FILE, ENCODER_FILE)
    if (folder / other).exists():
        raise UserError(f"{folder} holds {other}, whose weights would be overwritten; give --out another folder")
    if (path := folder / own).exists():
        try:
            found = orjson.loads(path.read_bytes())
        except orjson.JSONDecodeError:
            return  # a damaged bundle is cured by exporting anew
        if not (isinstance(found, dict) and isinstance(found.get("format_version"), int)):
            raise UserError(f"{path} is not Calibrair's, and would be overwritten; give --out another folder")
        refuse_newer(path, found["format_version"], ENCODER_VERSION if for_encoder else FORMAT_VERSION)


def write_bundle(folder: Path, files: Mapping[str, bytes]) -> None:
    """Put every file on disk under a draft name, then rename them, the manifest last.

    The manifest holds the model's SHA-256, so no reader takes a mix of two bundles. Other files in the folder stay.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:
        for name in sorted(files, key=lambda name: name != MANIFEST_FILE):
            draft = drafts.enter_context(replacing(folder / name))
            draft.write(files[name])
            draft.flush()
            os.fsync(draft.fileno())


def pack(arrays: Sequence[Any]) -> bytes:
    """Return an `.npz` file, which holds plain numbers and is the same whenever they are."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w") as file:
                np.save(file, array, allow_pickle=False)
    return content.getvalue()


def read_weights(folder: Path, sha256: object) -> list[Any]:
    """Undo `pack` for the weights that a manifest or an encoder's description vouches for."""
    path = folder / WEIGHTS_FILE
    if not path.is_file() or digest(content := path.read_bytes()) != sha256:
        raise UserError(f"{path} is missing or damaged; copy the whole folder again, or train anew")
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return list(archive.values())


def digest(content: bytes) -> str:
    """Return the SHA-256."""
    return hashlib.sha256(content).hexdigest()
