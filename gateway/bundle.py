"""Load a bundle folder, and refuse one that is damaged, too new or wrong on this machine."""

import hashlib
from pathlib import Path
from typing import TypeVar

import numpy as np
import orjson

from gateway.core.calibrator import Calibrator
from gateway.core.errors import InvalidError, UserError, refuse_newer
from gateway.core.manifest import FORMAT_VERSION, Manifest
from gateway.core.records import Record
from gateway.core.rings import Windows
from gateway.interpreter import LiteModel

MANIFEST_FILE = "manifest.json"
MODEL_FILE = "model.tflite"
MAX_FILE_BYTES = 64 << 20
VECTOR_TOLERANCE = 0.02
"""As a share of the value or of the target's scale. Quantized kernels round differently on other processors."""

_CURE = "copy the bundle again, or export it anew"

Stored = TypeVar("Stored", bound=Record)


class _Versioned(Record):
    format_version: int


def read_manifest(folder: Path) -> Manifest:
    """Read a bundle's manifest without touching its model."""
    return read_versioned(folder / MANIFEST_FILE, Manifest, FORMAT_VERSION, cure=_CURE)


def read_versioned(path: Path, kind: type[Stored], version: int, *, cure: str) -> Stored:
    """Read a JSON file that the trainer wrote. A later format is refused as such, and not as damaged."""
    try:
        document = orjson.loads(_read(path))
        refuse_newer(path, _Versioned.read(document).format_version, version)
        return kind.read(document)
    except (orjson.JSONDecodeError, InvalidError) as error:
        raise UserError(f"{path} is damaged ({error}); {cure}") from None


def load_bundle(folder: Path) -> Calibrator:
    """Load a bundle, and prove it on its test vectors."""
    manifest, path = read_manifest(folder), folder / MODEL_FILE
    content = _read(path)
    if hashlib.sha256(content).hexdigest() != manifest.model_sha256:
        raise UserError(f"{path} is damaged (its SHA-256 is not the manifest's); {_CURE}")
    try:
        model = LiteModel(content)
    except (ValueError, RuntimeError) as error:
        raise UserError(f"{path} does not load on this TFLite runtime ({error}); upgrade Calibrair") from None
    if (*model.input_shape, model.output_width) != (2, manifest.window, len(manifest.inputs), len(manifest.outputs)):
        raise UserError(f"{path} does not have the inputs and outputs that its manifest describes; {_CURE}")
    calibrator = Calibrator(manifest, model)
    if manifest.vectors and not _reproduces_vectors(calibrator):
        raise UserError(f"{path} does not reproduce its test vectors on this machine; {_CURE}")
    return calibrator


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path} is larger than {MAX_FILE_BYTES >> 20} MB, which no bundle's file is; {_CURE}")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot read {path} ({error.strerror}); name a folder that `trainer export` wrote") from None


def _reproduces_vectors(calibrator: Calibrator) -> bool:
    manifest = calibrator.manifest
    with np.errstate(all="ignore"):
        means = np.array([vector.means for vector in manifest.vectors], np.float32)
        found = calibrator.estimate(Windows(means, np.ones((len(means), len(manifest.inputs))))).value
    expected = [vector.value for vector in manifest.vectors]
    return np.allclose(found, expected, rtol=VECTOR_TOLERANCE, atol=VECTOR_TOLERANCE * manifest.target.scale)
