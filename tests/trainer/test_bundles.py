import errno
import os

import numpy as np
import pytest

from gateway.core.errors import UserError
from trainer.bundles import check_destination, digest, pack, read_weights, write_bundle

OLD = {"manifest.json": b'{"format_version": 1}', "model.tflite": b"old", "weights.npz": b"old"}


def content(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_new_bundle_replaces_the_old_and_leaves_other_files(tmp_path):
    write_bundle(tmp_path, OLD | {"notes.txt": b"mine"})
    write_bundle(tmp_path, dict.fromkeys(OLD, b"new"))
    assert content(tmp_path) == dict.fromkeys(OLD, b"new") | {"notes.txt": b"mine"}


@pytest.mark.parametrize("written", range(3))
def test_a_full_disk_leaves_the_old_bundle_whole(tmp_path, monkeypatch, written):
    write_bundle(tmp_path, OLD)
    room = iter(range(written))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space"):
        write_bundle(tmp_path, dict.fromkeys(OLD, b"new"))
    assert content(tmp_path) == OLD


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("manifest.json", '{"name": "my web app"}', "is not Calibrair's"),
        ("manifest.json", '{"format_version": 99}', "upgrade Calibrair"),
        ("encoder.json", "{}", "holds encoder.json"),
    ],
)
def test_files_that_must_not_be_overwritten_are_refused(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(UserError, match=message):
        check_destination(tmp_path)


def test_a_path_below_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="is a file"):
        check_destination(tmp_path / "file" / "bundle")


def test_weights_come_back_in_order_and_only_if_intact(tmp_path):
    arrays = [np.full((2, number), number) for number in range(12)]
    write_bundle(tmp_path, {"weights.npz": pack(arrays)})
    np.testing.assert_equal(read_weights(tmp_path, digest(pack(arrays))), arrays)
    with pytest.raises(UserError, match="missing or damaged"):
        read_weights(tmp_path, digest(b"other"))
