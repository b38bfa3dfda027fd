"""The base install on the Pi's processors, under qemu. This shows agreement, not speed."""

import json
import subprocess
import time

import numpy as np
import pytest

from tests.rigs.gateway import GATEWAY, T0, command, iso, write_capture, write_config
from tests.rigs.machine import CHECKOUT, prepared
from tests.rigs.programs import require
from trainer.models import LEARNED, PUBLISHED

KINDS = [kind for kind in (*LEARNED, *PUBLISHED) if kind != "auto"]  # which picks from the others
PROCESSORS = {"aarch64": ("qemu-aarch64-static", "cortex-a72"), "armv7l": ("qemu-arm-static", "cortex-a7")}


def python_on(machine):
    """Return the command for Debian's Python on that processor, which has nothing but the base dependencies."""
    root, (qemu, processor) = prepared(machine), PROCESSORS[machine]
    algebra = ":".join(str(path) for name in ("blas", "lapack") for path in root.glob(f"usr/lib/*/{name}"))
    modules = f"{CHECKOUT}:{root}/site:{root}/usr/lib/python3/dist-packages"
    emulator = [require(qemu, "qemu-user-static"), "-cpu", processor, "-L", root]
    return [
        *emulator,
        "-E",
        f"LD_LIBRARY_PATH={algebra}",
        "-E",
        f"PYTHONPATH={modules}",
        root / "usr/bin/python3",
        "-s",
    ]


def run_on(machine, *arguments):
    result = subprocess.run([*python_on(machine), GATEWAY, *arguments], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def replay(tmp_path_factory, bundle_of):
    """Arguments that replay two hours, with gaps and smoke, through a model of each kind."""
    folder, random, messages = tmp_path_factory.mktemp("arm"), np.random.default_rng(0), []
    for step in range(12):
        for device in range(4):
            values = {"pm25": random.lognormal(2.5, 1.2), "temperature": random.normal(15, 5)}
            values |= {"pm25_cf1": values["pm25"]} | ({"humidity": random.uniform(30, 95)} if device else {})
            messages.append((T0 + 600 * step, f"air/{device}", values))
    sensors = {kind: {"topic": "air/{device}", "bundle": bundle_of(kind)} for kind in KINDS}
    config = write_config(folder, sensors=sensors, max_devices=10)
    return ["replay", "--config", config, write_capture(folder, messages)], len(sensors) * len(messages)


def calibrated(output):
    """Return the calibrated messages' numbers, and all the rest of them."""
    lines = [line for line in map(json.loads, output.splitlines()) if line["topic"].startswith("calibrated/")]
    messages = [json.loads(line["payload"]) | {"topic": line["topic"]} for line in lines]
    numbers = [[message.pop(key) for key in ("value", "lower", "upper", "nowcast")] for message in messages]
    return np.array(numbers, float), messages


@pytest.mark.parametrize("machine", PROCESSORS)
def test_every_kind_of_model_gives_what_it_gives_here(machine, replay):
    arguments, count = replay
    (numbers, rest), (expected_numbers, expected_rest) = map(
        calibrated, [run_on(machine, *arguments), command(*arguments).stdout]
    )
    assert len(rest) == count
    assert rest == expected_rest
    np.testing.assert_allclose(numbers, expected_numbers, rtol=1e-4, atol=1e-3)


def test_the_daemon_monitors_and_stores_on_32_bits(broker, gateway, sensors):
    """There NumPy's default integer is smaller, and several of its functions refuse indices of 64 bits."""
    python, start = python_on("armv7l"), (time.time() // 3600 - 48) * 3600
    gateway.configure(sensors={"air": sensors["air"] | {"reference": {"topic": "station", "beside": "0"}}})
    gateway.start(prefix=python)
    client = broker.client("calibrated/#")
    for hour in range(48):
        values = {"time": iso(start + 3600 * hour), "pm25": 10 + hour % 7, "temperature": hour, "humidity": 50 - hour}
        client.send_all([(topic, values) for topic in ("air/0", "air/1", "air/2", "air/3", "station")])
    client.await_values(4 * 48)
    assert gateway.metric("values_total") == 4 * 48
    assert "air" in command("status", "--config", gateway.config).stdout
    assert gateway.stop() == 0
    assert "Traceback" not in gateway.log()
    export = ("history", "--config", gateway.config, "--step", "2h")
    assert run_on("armv7l", *export) == command(*export).stdout
