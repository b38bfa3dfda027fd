import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
from click.testing import CliRunner

from trainer.cli import main
from trainer.data.public import DATA_SETS

FILES = {"DD1(Jun).csv": b"june", "DD1 #2.csv": b"october"}


def fetch(*arguments):
    return CliRunner().invoke(main, ["fetch", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    monkeypatch.setitem(DATA_SETS, "delhi", DATA_SETS["delhi"]._replace(files=hashes))
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "mirror/delhi").mkdir(parents=True)
    for name, content in FILES.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def url(mirror, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=mirror)) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def fetched(tmp_path):
    return {path.name: path.read_bytes() for path in (tmp_path / "data/delhi").glob("*")}


def test_a_download_prints_credit_and_terms_and_is_not_repeated(tmp_path, mirror, url):
    result = fetch("delhi", "--source", url)
    assert fetched(tmp_path) == FILES
    assert "Credit: Sahu et al. 2021" in result.output
    assert "Terms: MIT" in result.output
    (mirror / "DD1(Jun).csv").unlink()
    assert fetch("delhi", "--source", url).exit_code == 0


@pytest.mark.parametrize("folder", ["mirror", "mirror/delhi"])
def test_a_local_folder(tmp_path, mirror, folder):
    assert fetch("delhi", "--source", folder).exit_code == 0
    assert fetched(tmp_path) == FILES


@pytest.mark.parametrize("remote", [True, False])
def test_a_changed_or_absent_file_is_refused_and_leaves_nothing(tmp_path, mirror, url, remote):
    (mirror / "DD1(Jun).csv").write_bytes(b"changed")
    result = fetch("delhi", "--source", url if remote else mirror)
    assert result.exit_code
    assert "SHA-256 differs" in result.output
    (mirror / "DD1(Jun).csv").unlink()
    assert ("HTTP 404" if remote else "has no DD1(Jun).csv") in fetch(
        "delhi", "--source", url if remote else mirror
    ).output
    assert fetched(tmp_path) == {}


def test_a_users_own_file_is_not_overwritten(tmp_path, mirror):
    (tmp_path / "DD1(Jun).csv").write_bytes(b"edited")
    assert "move it away" in fetch("delhi", "--source", mirror, "--out", tmp_path).output
    assert (tmp_path / "DD1(Jun).csv").read_bytes() == b"edited"


def test_without_a_name_the_sets_are_listed():
    assert all(f"{name}: " in fetch().output for name in DATA_SETS)
