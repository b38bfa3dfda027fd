"""A private Debian with a real systemd, which can change nothing outside its folder.

It has its own users, processes, mounts, network and control group, and no privilege over the real machine.
"""

import ctypes
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.rigs.programs import eventually, require

CHECKOUT = Path(__file__).parents[2]
CLONE_NEWNET = 0x40000000

ETC = {
    "passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n",
    "group": "root:x:0:\nnogroup:x:65534:\n",
    "hosts": "127.0.0.1 localhost\n",
    "machine-id": "",
    "os-release": "ID=debian\n",
    # Debian's own targets would start whatever else is installed in /usr.
    "systemd/system/sysinit.target": "[Unit]\nWants=systemd-journald.service\nAfter=systemd-journald.service\n",
}
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": "/wheels"}


def prepared(name):
    """Return a folder that `.ci/arm` has set up, or skip."""
    folder = os.environ.get("CALIBRAIR_RIGS") or pytest.skip("needs `.ci/arm DIR`, and CALIBRAIR_RIGS=DIR")
    return Path(folder, name).absolute()


class Machine:
    def __init__(self, root):
        if os.geteuid():
            pytest.skip("needs root, to give a private systemd its own users")
        require("systemctl", "systemd")
        self.root, self._wheels, self._process = root, prepared("wheels"), None
        root.chmod(0o755)
        for name, text in ETC.items():
            self.write(f"/etc/{name}", text)
        for wanted in Path("/usr/lib/systemd/system").glob("*.target.wants/*"):
            mask = root / "etc/systemd/system" / wanted.name
            if "journald" not in wanted.name and not mask.is_symlink():
                mask.symlink_to("/dev/null")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.cut_power()

    def boot(self):
        self._group = Path(tempfile.mkdtemp(prefix="calibrair-test-", dir=_own_control_group()))
        self._group.chmod(0o755)
        namespaces = ["--mount", "--pid", "--net", "--uts", "--ipc", "--cgroup", "--kill-child"]
        boot = ["unshare", *namespaces, "bash", Path(__file__).with_name("boot.sh"), self.root, CHECKOUT, self._wheels]
        gate = ["unshare", "--user", "sh", "-c", 'echo && read -r _ && exec "$@"', "-"]
        self._process = subprocess.Popen([*gate, *boot], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        pid = self._process.pid
        with self._process.stdin as go, self._process.stdout as waiting:
            waiting.readline()
            for kind in ("uid", "gid"):
                Path(f"/proc/{pid}/{kind}_map").write_text("0 0 65536")
            (self._group / "cgroup.procs").write_text(str(pid))
            go.write(b"\n")
        [self._init] = eventually(lambda: Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        # Until then its root is still the real one, and nothing may be run in it.
        eventually(lambda: Path(f"/proc/{self._init}/comm").read_text() == "systemd\n")
        eventually(lambda: self.attempt("systemctl is-active basic.target").returncode == 0)
        return self

    def cut_power(self):
        """End every process at once."""
        if self._process:
            (self._group / "cgroup.kill").write_text("1")
            self._process.wait()
            eventually(lambda: "populated 0" in (self._group / "cgroup.events").read_text())
            for group, _, _ in os.walk(self._group, topdown=False):
                Path(group).rmdir()
            self._process = None

    def attempt(self, script):
        """Run a shell script as the machine's root. Both of its outputs are in `stdout`."""
        join = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', self._group / "init.scope/cgroup.procs"]
        enter = ["nsenter", "--all", "--target", self._init, "bash", "-ec", script]
        return subprocess.run(
            [*join, *enter], env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600
        )

    def run(self, script):
        result = self.attempt(script)
        assert result.returncode == 0, f"{result.stdout}\n{self.journal()}"
        return result.stdout.strip()

    def write(self, path, text):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def show(self, key, unit="calibrair"):
        return self.run(f"systemctl show --value --property {key} {unit}")

    def journal(self):
        return self.attempt("journalctl --sync; journalctl --output cat").stdout

    @contextmanager
    def network(self):
        """Move this thread, and whatever it starts, onto the machine's loopback."""
        with Path("/proc/thread-self/ns/net").open() as outside, Path(f"/proc/{self._init}/ns/net").open() as inside:
            _join_network(inside)
            try:
                yield
            finally:
                _join_network(outside)


def _join_network(namespace):
    assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0


def _own_control_group():
    mount = subprocess.check_output(["findmnt", "-fn", "--types", "cgroup2", "--output", "TARGET"], text=True).strip()
    return mount + Path("/proc/self/cgroup").read_text().rpartition("0::")[2].strip()
