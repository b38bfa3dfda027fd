"""What can be checked without a container engine."""

import getpass
import re
import shutil
import subprocess

import yaml

from tests.rigs.broker import Client
from tests.rigs.programs import eventually, free_port, is_listening, require
from tests.rigs.prometheus import DEPLOY

SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]


def mounts(service):
    """Container path -> the file or folder in deploy/."""
    pairs = (volume.split(":")[:2] for volume in SERVICES[service]["volumes"] if volume.startswith("./"))
    return {inside: DEPLOY / outside for outside, inside in pairs}


def test_everything_listens_on_loopback_and_grafana_has_no_default_password():
    grafana = SERVICES["grafana"]["environment"]
    assert grafana["GF_SERVER_HTTP_ADDR"] == "127.0.0.1"
    assert grafana["GF_SECURITY_ADMIN_PASSWORD"].startswith("${GRAFANA_PASSWORD:?")
    assert "--web.listen-address=127.0.0.1:9090" in SERVICES["prometheus"]["command"]
    broker = mounts("mosquitto")["/mosquitto/config/mosquitto.conf"].read_text()
    assert re.findall(r"^listener (.*)", broker, re.M) == ["1883 127.0.0.1"]


def test_mounts_exist_and_grafana_is_pointed_at_them():
    assert all(path.exists() for service in SERVICES for path in mounts(service).values())
    provisioning = mounts("grafana")["/etc/grafana/provisioning"]
    [provider] = yaml.safe_load((provisioning / "dashboards/calibrair.yaml").read_text())["providers"]
    assert (mounts("grafana")[provider["options"]["path"]] / "calibrair.json").exists()
    [source] = yaml.safe_load((provisioning / "datasources/prometheus.yaml").read_text())["datasources"]
    assert f"--web.listen-address={source['url'].removeprefix('http://')}" in SERVICES["prometheus"]["command"]


def test_mosquitto_runs_on_the_mounted_files(tmp_path):
    port = free_port()
    for folder in ("mosquitto/data", "mosquitto/config/conf.d"):
        (tmp_path / folder).mkdir(parents=True)
    for inside, source in mounts("mosquitto").items():
        shutil.copy(source, tmp_path / inside.lstrip("/"))
    config = tmp_path / "mosquitto/config/mosquitto.conf"
    text = config.read_text().replace(" /mosquitto/", f" {tmp_path}/mosquitto/").replace("1883", str(port))
    config.write_text(f"{text}user {getpass.getuser()}\n")
    with subprocess.Popen([require("mosquitto", "mosquitto"), "-c", config]) as broker:
        try:
            eventually(lambda: is_listening(port))
            Client(port, ["air/#"]).close()
        finally:
            broker.terminate()
    assert (tmp_path / "mosquitto/data/mosquitto.db").exists()
