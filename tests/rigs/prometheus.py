"""A private Prometheus on the shipped config and rules, scraping quickly."""

import json
import subprocess
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import yaml

from tests.rigs.programs import eventually, free_port, is_listening, require

DEPLOY = Path(__file__).parents[2] / "deploy"


def promtool(*arguments, stdin=None):
    """Return what it printed, and fail with that if it is not content."""
    command = [require("promtool", "prometheus"), *arguments]
    done = subprocess.run(command, input=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


class Prometheus:
    def __init__(self, folder, metrics_ports):
        self.port, self._log = free_port(), folder / "prometheus.log"
        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        config["scrape_configs"][0]["static_configs"] = [{"targets": [f"127.0.0.1:{port}" for port in metrics_ports]}]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        command = [require("prometheus", "prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [*command, f"--web.listen-address=127.0.0.1:{self.port}"], cwd=folder, stderr=log
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def await_ready(self):
        eventually(lambda: is_listening(self.port) and self._get("/-/ready")[0] == 200, explain=self._log.read_text)
        return self

    def api(self, path, **parameters):
        status, body = self._get(f"/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, f"{parameters}\n{body}"
        return json.loads(body)["data"]

    def query(self, expression, *, instant=True):
        """Return the labels of each series that has a number, now or in the last minute."""
        if instant:
            found = [s | {"values": [s["value"]]} for s in self.api("query", query=expression)["result"]]
        else:
            found = self.api("query_range", query=expression, start=time.time() - 60, end=time.time(), step=1)["result"]
        return [series["metric"] for series in found if any(value != "NaN" for _, value in series["values"])]

    def _get(self, path):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()
