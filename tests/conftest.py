import os

import pytest

from tests.rigs.broker import Mosquitto
from tests.rigs.formulas import mean_bundle
from tests.rigs.gateway import Gateway

pytest_plugins = ["tests.bundles"]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that a test needs, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CALIBRAIR_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr[2]}"
    return report


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as mosquitto:
        yield mosquitto.start()


@pytest.fixture
def sensors(tmp_path):
    """A `sensors` section: `air` reads `air/{device}`, and its value is the mean of the last four minutes."""
    return {"air": {"topic": "air/{device}", "bundle": mean_bundle(tmp_path / "bundle")}}


@pytest.fixture
def gateway(tmp_path, broker, sensors):
    """Configured for `broker` and `sensors`, but not started."""
    with Gateway(tmp_path, broker.port, sensors=sensors) as process:
        yield process
