"""The gateway as users run it."""

import csv
import io
import json
import re
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path

import yaml
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from gateway.cli import main
from tests.rigs.programs import eventually, free_port

GATEWAY = Path(sys.executable).with_name("gateway")
T0 = datetime(2026, 3, 14, 9, tzinfo=UTC).timestamp()
START = (time.time() // 3600 - 24) * 3600
"""A recent time, for readings that go to a running gateway."""


def iso(time):
    return datetime.fromtimestamp(time, UTC).isoformat().replace("+00:00", "Z")


def reading(minute, pm25):
    return {"time": iso(START + 60 * minute), "pm25": pm25, "temperature": 20, "humidity": 50}


def write_config(folder, **keys):
    path = folder / "config.yaml"
    path.write_text(yaml.safe_dump(json.loads(json.dumps(keys, default=str))))
    return path


def command(*arguments):
    """Run a command in this process."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write_capture(folder, messages):
    """Each message is (received, topic, payload), or that and True if it is retained."""
    path = folder / "capture.jsonl"
    with path.open("w") as file:
        for received, topic, payload, *retained in messages:
            text = json.dumps(payload) if isinstance(payload, dict) else payload
            line = {"received": iso(received), "topic": topic, "payload": text, "retained": bool(retained)}
            print(json.dumps(line), file=file)
    return path


def replay_all(folder, messages, **config):
    """Return every published (topic, payload)."""
    result = command("replay", "--config", write_config(folder, **config), write_capture(folder, messages))
    assert result.exit_code == 0, result.output
    return [(line["topic"], line["payload"]) for line in map(json.loads, result.stdout.splitlines())]


def replay(folder, messages, **config):
    """Return the calibrated messages, each with its `topic`."""
    published = replay_all(folder, messages, **config)
    return [json.loads(text) | {"topic": topic} for topic, text in published if topic.startswith("calibrated/")]


class Gateway:
    """`gateway run` in its own process, with its config, state and log in `folder`."""

    def __init__(self, folder, broker_port, **config):
        self.folder, self.metrics_port, self.process = folder, free_port(), None
        self._broker_port = broker_port
        self.configure(**config)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.kill()

    @property
    def pid(self):
        return self.process.pid

    def configure(self, mqtt=(), metrics=(), **config):
        mqtt = {"host": "127.0.0.1", "port": self._broker_port, **dict(mqtt)}
        self.config = write_config(
            self.folder, mqtt=mqtt, metrics={"port": self.metrics_port, **dict(metrics)}, **config
        )

    def start(self, connected=True, prefix=(), **popen):
        (self.folder / "gateway.log").write_text("")
        with (self.folder / "gateway.log").open("a") as log:
            arguments = [*prefix, GATEWAY, "run", "--allow-simulated", "--config", self.config]
            self.process = subprocess.Popen(arguments, **{"stderr": log, **popen})
        if "stderr" not in popen:
            self.await_log("connected to the broker" if connected else "serving")
        return self

    def run_to_end(self):
        """For a start that is expected to fail."""
        return subprocess.run([GATEWAY, "run", "--config", self.config], capture_output=True, text=True, timeout=60)

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def reload(self):
        before = self.log().count("INFO serving")
        self.process.send_signal(signal.SIGHUP)
        eventually(lambda: self.log().count("INFO serving") > before, explain=self.log)

    def history(self, *flags):
        return list(csv.DictReader(io.StringIO(command("history", "--config", self.config, *flags).stdout)))

    def stored_readings(self):
        return int(
            re.search(r"from ([\d,]+) readings", command("history", "--config", self.config).stderr)[1].replace(",", "")
        )

    def log(self):
        return (self.folder / "gateway.log").read_text()

    def await_log(self, text):
        eventually(lambda: text in self.log() or self.process.poll() is not None, explain=self.log)
        assert text in self.log()

    def get(self, path):
        connection = HTTPConnection("127.0.0.1", self.metrics_port, timeout=30)
        connection.request("GET", path)
        return connection.getresponse().read().decode()

    def metric(self, name, **labels):
        """Sum the samples of `calibrair_<name>` that have these labels; None if there is none."""
        samples = (
            sample for family in text_string_to_metric_families(self.get("/metrics")) for sample in family.samples
        )
        found = [s.value for s in samples if s.name == f"calibrair_{name}" and labels.items() <= s.labels.items()]
        return sum(found) if found else None
