"""What `gateway history` writes trains with no settings."""

import numpy as np
import pytest

from gateway.core.readings import HOUR
from tests.gateway.store.test_history import record
from tests.rigs.colocations import read
from tests.rigs.gateway import T0, command

HOURS = 6


def history(tmp_path, every, delay, *flags):
    messages = []
    for hour in range(HOURS):
        start = int(T0) + hour * HOUR
        for time in range(start + delay, start + HOUR, every):
            messages += [(time, "air/a", {"pm25": 20 + hour}), (time + 2, "air/a", {"temperature": 9, "humidity": 60})]
        messages.append((start, "station", {"value": 10 + hour}))
    sensors = {"air": {"topic": "air/{device}", "reference": {"topic": "station", "beside": "a"}}}
    config = record(tmp_path, [messages], sensors=sensors)
    assert command("history", "--config", config, "--out", tmp_path / "history.csv", *flags).exit_code == 0
    return read(tmp_path / "history.csv")


@pytest.mark.parametrize(
    ("every", "delay", "flags", "cadence"),
    [
        (300, 17, (), 300),
        (300, 0, (), 300),
        (145, 17, (), 145),
        (3600, 2700, (), 3600),
        (300, 17, ("--step", "10min"), 600),
        (300, 17, ("--step", "1h"), 3600),
    ],
)
def test_every_reading_gets_the_reference_of_its_hour(tmp_path, every, delay, flags, cadence):
    found = history(tmp_path, every, delay, *flags)
    assert (found.inputs[0], sorted(found.inputs[1:])) == ("pm25", ["humidity", "temperature"])
    assert (found.sensor_cadence, found.step) == (cadence, 3600)
    readings = found.table.dropna(subset="pm25")
    assert len(readings) == HOURS * len(range(0, HOUR, cadence))
    np.testing.assert_array_equal(readings["reference"], readings["pm25"] - 10)
