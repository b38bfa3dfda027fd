from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.core.quality import Quality
from gateway.core.readings import DAY, HOUR
from tests.gateway.formats.decoding import NOON, RECEIVED, reading, seconds


def timed(stamp, **settings):
    found = reading({"pm25": 1, "time": stamp}, **settings)
    return found.time, found.flags


@pytest.mark.parametrize(
    "stamp",
    [
        *(int(NOON) * 1000**power for power in range(4)),
        NOON,
        f"{NOON:.0f}",
        f"{NOON:.0f}000",
        "2026-06-09T12:00:00Z",
        "2026-06-09t12:00z",
        "2026-06-09T12:00:00.000000999+00:00",
        "2026-06-09 17:30:00+0530",
        "2026-06-09 12:00:00 UTC",
        "2026/06/09T12:00:00z",
        "20260609T120000Z",
        "Tue, 09 Jun 2026 12:00:00 GMT",
    ],
)
def test_a_time_that_names_its_zone_ignores_the_configured_one(stamp):
    assert timed(stamp, timezone="Asia/Tokyo") == (NOON, 0)


@pytest.mark.parametrize("zone", ["Europe/Prague", "europe/prague", "UTC+2", "+02:00"])
def test_a_local_time_needs_a_zone(zone):
    assert timed("2026-06-09 14:00:00", timezone=zone) == (NOON, 0)
    assert timed("2026-06-09 14:00:00") == (None, 0)


@pytest.mark.parametrize(
    "stamp",
    [
        *(
            "1970-01-01T00:02:10",
            "2000-01-01T00:00:00Z",
            "2021-01-01T00:00:07Z",
            "0001-01-01T00:00:00",
            "9999-12-31T23:59",
        ),
        *(0, 81_500, -1, 1e30, True, [NOON], "soon", "2026-06-09", "09/06/2026 12:00", "2026-06-31T12:00:00Z"),
        RECEIVED + 301,
        RECEIVED - 7 * DAY - 1,
    ],
)
def test_a_wrong_time_is_flagged_and_the_values_are_kept(stamp):
    assert timed(stamp, timezone="Europe/Prague") == (None, Quality.CLOCK)


@pytest.mark.parametrize("stamp", [RECEIVED + 300, RECEIVED - 7 * DAY])
def test_the_trusted_span_includes_its_ends(stamp):
    assert timed(stamp) == (stamp, 0)


@pytest.mark.parametrize(
    ("received", "meant"), [("00:20:03", "00:20"), ("01:05:00", "00:20"), ("01:19:00", "01:20"), ("01:20:03", "01:20")]
)
def test_a_repeated_hour_is_told_apart_by_arrival(received, meant):
    found = timed("2026-10-25T02:20:00", timezone="Europe/Prague", received=seconds(f"2026-10-25T{received}Z"))
    assert found == (seconds(f"2026-10-25T{meant}Z"), 0)


CHANGES = [
    ("Europe/Prague", "2026-03-29T01:00Z"),
    ("Europe/Dublin", "2026-10-25T01:00Z"),
    ("America/Denver", "2026-11-01T08:00Z"),
    ("Australia/Lord_Howe", "2026-04-04T15:00Z"),
]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sampled_from(CHANGES), st.integers(-2 * HOUR, 2 * HOUR), st.integers(-60, 1200))
def test_local_times_survive_a_change_of_the_clocks(change, offset, delay):
    zone, moment = change[0], seconds(change[1]) + offset
    local = datetime.fromtimestamp(moment, ZoneInfo(zone)).replace(tzinfo=None).isoformat()
    assert timed(local, timezone=zone, received=moment + delay) == (moment, 0)


def test_path_and_format_of_the_time_can_be_given():
    source = {"time": "meta.at", "time_format": "%d.%m.%Y %H:%M", "timezone": "Europe/Prague"}
    assert reading({"pm25": 1, "meta": {"at": "09.06.2026 14:00"}}, **source).time == NOON


def test_a_clock_can_be_ignored():
    found = reading({"pm25": 1, "time": 17}, time=False)
    assert (found.time, found.flags, found.values) == (None, 0, {"pm25": 1})
