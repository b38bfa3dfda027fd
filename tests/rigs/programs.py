"""Real programs on loopback."""

import os
import shutil
import socket
import time

import pytest


def require(program, package):
    """Return a program's path, or skip. `CALIBRAIR_<PROGRAM>` picks another build."""
    search = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/usr/local/sbin"])
    path = os.environ.get(f"CALIBRAIR_{program.upper()}") or shutil.which(program, path=search)
    return path or pytest.skip(f"needs {program}: sudo apt install {package}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def eventually(condition, seconds=30, explain=str):
    """Wait until `condition` returns something true, and return that. The limit only ends a test that is failing."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s\n{explain()}"
        time.sleep(0.02)
    return result
