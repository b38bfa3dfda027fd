"""A simulated week in the life of a small network, sent through a broker as fast as the gateway answers."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import orjson
import pandas as pd

from gateway.core.errors import UnavailableError
from gateway.mqtt.connection import Connection, wait
from gateway.mqtt.settings import Broker
from trainer.data.simulator import INPUTS, START, Ageing, Smoke, simulate
from trainer.demo.stage import HOST, PATIENCE_SECONDS, SENSOR

UNITS = 8
DAYS = 6.9
"""The gateway trusts a device's clock for seven days back."""
AGEING_UNIT, AGEING = "unit-06", Ageing(per_day=0.15, from_day=2)
"""Far faster than real ageing, so that a week shows it."""
SMOKE = Smoke(from_day=3.5, days=2, peak=120)
SCENE_HOURS = 12


def simulate_week() -> pd.DataFrame:
    """Return readings that end about now, each with the `day` on which it falls and the `true` concentration."""
    week = simulate(devices=UNITS, days=DAYS, seed=1, ageing={AGEING_UNIT: AGEING}, smoke=SMOKE, gaps=False)
    elapsed = week["time"] - START
    start = (pd.Timestamp.now("UTC") - pd.Timedelta(days=DAYS)).floor("h")
    return week.assign(time=start + elapsed, day=elapsed / pd.Timedelta(days=1)).astype({"device": str})


def play(week: pd.DataFrame, port: int) -> Iterator[pd.DataFrame]:
    """Publish the readings, and yield them some hours at a time, joined with the gateway's answers."""
    with closing(_Devices(port)) as devices:
        for _, scene in week.groupby(week["day"] * 24 // SCENE_HOURS):
            yield scene.merge(devices.exchange(scene), on=["device", "time"])


class _Devices:
    def __init__(self, port: int) -> None:
        self._answers: list[dict[str, Any]] = []
        self._connection = Connection(Broker(host=HOST, port=port).login(), "devices")
        self._connection.client.on_delivery = self._on_answer
        self._connection.client.subscribe(f"calibrated/{SENSOR}/+")

    def exchange(self, readings: pd.DataFrame) -> pd.DataFrame:
        """Send readings, and wait for a calibrated message for each."""
        self._answers, connection = [], self._connection
        for device, moment, *values in readings[["device", "time", *INPUTS]].itertuples(index=False):
            payload = {"time": moment.isoformat(), **dict(zip(INPUTS, values, strict=True))}
            connection.client.publish(f"sensors/{SENSOR}/{device}", orjson.dumps(payload))
        deadline = time.monotonic() + PATIENCE_SECONDS
        while len(self._answers) < len(readings):
            if time.monotonic() > deadline:
                raise UnavailableError(f"the demo's gateway answered {len(self._answers)} of {len(readings)} readings")
            connection.write()
            wait([connection], 1)
            connection.read()
        answers = pd.DataFrame(self._answers)
        return answers.assign(time=pd.to_datetime(answers["time"]))

    def close(self) -> None:
        """Disconnect."""
        self._connection.close(cleanly=True)

    def _on_answer(self, topic: bytes, payload: bytes, *_: object) -> None:
        self._answers.append(orjson.loads(payload) | {"device": topic.decode().rpartition("/")[2]})
