"""Messages land in the right step. The model's value is the mean of the last four minutes, so it shows the window."""

import json

import pytest

from gateway.assembly import assemble
from gateway.core.readings import DAY
from gateway.core.spelling import iso
from gateway.feed import Delivery
from gateway.health import Health
from gateway.replay import replay
from tests.gateway.formats.decoding import NOON, encoded, seconds
from tests.rigs.formulas import mean_bundle


@pytest.fixture
def health():
    return Health()


@pytest.fixture
def calibrated(tmp_path, health):
    def run(deliveries, **source):
        sensor = {"bundle": str(mean_bundle(tmp_path / "bundle")), **(source or {"topic": "air/{device}"})}
        (tmp_path / "config.yaml").write_text(json.dumps({"sensors": {"air": sensor}}))
        messages = replay(assemble(tmp_path / "config.yaml", health), deliveries)
        return [json.loads(payload) for topic, payload, *_ in messages if topic == "calibrated/air/roof"]

    return run


def sent(pm25, time, received, **flags):
    return Delivery("air/roof", encoded({"pm25": pm25, "time": time}), received, **flags)


def column(messages, key):
    return [message[key] for message in messages]


def flagged(messages, word):
    return [word in message["quality"] for message in messages]


def test_fields_on_separate_topics_join_in_one_window(calibrated):
    states = [("pm_2_5", b"10", 0), ("temperature", b"20", 5), ("humidity", b"50", 9), ("pm_2_5", b"nan", 20)]
    states += [("pm_2_5", b"0", 30), ("pm_2_5", b"25", 70)]
    deliveries = [Delivery(f"roof/sensor/{name}/state", state, NOON + second) for name, state, second in states]
    messages = calibrated(deliveries, format="esphome")
    assert column(messages, "value") == [10, 5, 15]
    assert flagged(messages, "missing_input") == [True, False, False]


def test_a_retained_message_counts_only_with_a_time(calibrated, health):
    old = [sent(900, None, NOON, retained=True), sent(900, 41, NOON, retained=True)]
    messages = calibrated([*old, sent(10, NOON - 60, NOON, retained=True), sent(20, None, NOON + 1)])
    assert column(messages, "value") == [10, 15]
    assert (health.ignored, health.rejected) == ({("air", "stale"): 2}, {})


def test_a_backlog_is_placed_by_its_own_times(calibrated):
    messages = calibrated([sent(10 * n, NOON + 120 * n, NOON + DAY) for n in range(4)])
    assert column(messages, "value") == [0, 5, 15, 25]
    assert column(messages, "time") == [iso(NOON + 120 * n) for n in range(4)]
    assert not any(flagged(messages, "late"))


def test_a_duplicate_counts_once_and_a_late_reading_fills_its_gap(calibrated):
    minutes = [(10, 0), (40, 0.5), (10, 0), (45, 2), (20, 1), (30, 3)]
    messages = calibrated([sent(pm25, NOON + 60 * minute, NOON + 200) for pm25, minute in minutes])
    assert messages[-1]["value"] == (25 + 20 + 45 + 30) / 4
    assert flagged(messages, "late")[3:] == [False, True, False]


def test_a_reset_clock_gives_way_to_arrival_time(calibrated):
    stamps = [NOON, "1970-01-01T00:00:09Z", "2021-01-01T00:01:09Z", (NOON + 180) * 1000]
    messages = calibrated([sent(10 * n, stamp, NOON + 60 * n) for n, stamp in enumerate(stamps)])
    assert column(messages, "value") == [0, 5, 10, 15]
    assert flagged(messages, "clock") == [False, True, True, False]


def test_the_window_runs_on_through_the_end_of_summer_time(calibrated):
    start, stamps = seconds("2026-10-25T00:58:01Z"), ["02:58", "02:59", "02:00", "02:01"]
    deliveries = [sent(10 * n, f"2026-10-25T{stamp}:00", start + 60 * n) for n, stamp in enumerate(stamps)]
    assert column(calibrated(deliveries, topic="air/{device}", timezone="Europe/Prague"), "value") == [0, 5, 10, 15]


@pytest.mark.parametrize("error", [-30 * DAY, -3600, 3600, 30 * DAY])
@pytest.mark.parametrize("timed", [True, False])
def test_readings_are_in_order_again_once_the_gateways_clock_is_set(calibrated, error, timed):
    clocks = [(90, NOON - 600, error), (10, NOON, 0), (20, NOON + 60, 0)]
    messages = calibrated([sent(pm25, time if timed else None, time + off) for pm25, time, off in clocks])[1:]
    assert column(messages, "value") == [10, 15]
    assert flagged(messages, "late") + flagged(messages, "clock") == [False] * 4
