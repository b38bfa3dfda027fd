"""An embedded broker and the real gateway, on free loopback ports, for as long as the demo lasts."""

import asyncio
import logging
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml
from amqtt.broker import Broker

from gateway.core.errors import UnavailableError

HOST = "127.0.0.1"
SENSOR = "demo"
PATIENCE_SECONDS = 60


@contextmanager
def broker() -> Iterator[int]:
    """Run an MQTT broker in a thread, and give its port."""
    for name in ("amqtt", "asyncio"):  # amqtt speaks 3.1.1 only, and turns away each MQTT 5 login with a traceback
        logging.getLogger(name).setLevel(logging.CRITICAL)
    port, loop = _free_port(), asyncio.new_event_loop()
    config = {
        "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
    }
    server = Broker(config, loop=loop)
    loop.run_until_complete(server.start())
    threading.Thread(target=loop.run_forever, daemon=True).start()
    try:
        yield port
    finally:
        asyncio.run_coroutine_threadsafe(server.shutdown(), loop).result(PATIENCE_SECONDS)
        loop.call_soon_threadsafe(loop.stop)


@contextmanager
def gateway(folder: Path, bundle: Path, broker_port: int) -> Iterator[Path]:
    """Run `gateway run` on default settings, and give its config file once it has subscribed."""
    config, log = folder / "config.yaml", folder / "gateway.log"
    settings = {
        "mqtt": {"host": HOST, "port": broker_port},
        "metrics": {"host": HOST, "port": _free_port()},
        "sensors": {SENSOR: {"topic": f"sensors/{SENSOR}/{{device}}", "bundle": str(bundle)}},
    }
    config.write_text(yaml.safe_dump(settings))
    command = [sys.executable, "-m", "gateway", "run", "--allow-simulated", "--config", str(config)]
    with log.open("w") as file, subprocess.Popen(command, stderr=file) as process:
        try:
            deadline = time.monotonic() + PATIENCE_SECONDS
            while "connected to the broker" not in log.read_text():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise UnavailableError(f"the demo's gateway did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield config
        finally:
            process.terminate()


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])
