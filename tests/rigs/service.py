"""The gateway as deploy/install.sh sets it up, on a private machine."""

from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from tests.rigs.broker import Mosquitto
from tests.rigs.formulas import mean_bundle
from tests.rigs.machine import Machine
from tests.rigs.programs import eventually

INSTALL = "/checkout/deploy/install.sh"


class Pi(Machine):
    def boot(self):
        # Nothing sets this machine's clock, so each boot would wait in vain.
        self.override("Environment=WAIT_SECONDS=0.01", unit="calibrair-clock")
        return super().boot()

    def override(self, settings, unit="calibrair"):
        self.write(f"/etc/systemd/system/{unit}.service.d/override.conf", f"[Service]\n{settings}\n")

    def configure(self, port, bundle="models/air", mqtt=(), **keys):
        """Serve `air/{device}`, with the default `state_dir` unless told otherwise."""
        sensors = {"air": {"topic": "air/{device}", "bundle": bundle}}
        self.write(
            "/etc/calibrair/config.yaml",
            yaml.safe_dump({"mqtt": {"port": port, **dict(mqtt)}, "sensors": sensors, **keys}),
        )

    def add_bundle(self, path="/etc/calibrair/models/air", **keys):
        mean_bundle(self.root / path.lstrip("/"), **keys)

    def await_journal(self, text, count=1):
        eventually(lambda: self.journal().count(text) >= count, explain=self.journal)

    def history(self):
        return [float(row.split(",")[2]) for row in self.run("gateway history --fields pm25 2>/dev/null").split()[1:]]

    @contextmanager
    def broker(self, folder, *settings):
        """Put a Mosquitto, not yet started, on this machine's loopback."""
        folder.mkdir(exist_ok=True)
        with self.network(), Mosquitto(folder, *settings) as mosquitto:
            yield mosquitto


@contextmanager
def new_pi():
    """Its files are in memory, where writing, syncing and deleting whole releases takes no time."""
    with TemporaryDirectory(dir="/dev/shm") as root, Pi(Path(root)) as pi:
        yield pi.boot()
