import numpy as np
import pytest

from gateway.core.entries import Entry
from gateway.core.readings import DAY, HOUR
from tests.rigs.gateway import T0
from tests.rigs.watched import HUMIDITY, PM25, TEMPERATURE, Watched, air, entries_of, manifest_of, sensed

SETTINGS = {"groups": {"all": "*"}, "reference": {"topic": "reference", "beside": ["a", "g"], "adjust": "group"}}


@pytest.fixture(scope="module")
def eventful():
    """Eight days in which every detector has work, three readings an hour, a little out of order."""
    truth, random = air(8), np.random.default_rng(0)
    signals = sensed(1.4 * truth, "abcdefgh")
    signals["b"][90:] *= 0.6
    signals["c"][100:140] = 17
    signals["d"][120:] *= 0.01
    signals["e"][60:70] = 999.9
    signals["g"][:50] = np.nan
    entries = entries_of(signals, reference=truth, beside="ag", humidity={"f": np.full(192, 100)})
    entries += [e._replace(time=e.time + s, heard=e.time + s) for e in entries if not e.flags for s in (1200, 2400)]
    delays = random.exponential(600, len(entries))
    order = np.argsort([e.time + delay + DAY * bool(e.flags) for e, delay in zip(entries, delays, strict=True)])
    entries = [entries[i] for i in order]
    return entries, Watched(**SETTINGS).feed(entries)


def test_the_eventful_run_raises_every_standing_flag(eventful):
    words = ("drift", "stuck", "near_zero", "saturated", "humidity_saturated")
    assert [eventful[1].flagged(word) for word in words] == [{name} for name in "bcdef"]
    assert len(eventful[1].flagged("adjusted")) == 8


@pytest.mark.parametrize("seed", range(3))
def test_flags_and_values_depend_on_neither_batches_nor_restarts(eventful, seed):
    (entries, whole), random, watched, first = eventful, np.random.default_rng(seed), Watched(**SETTINGS), 0
    while first < len(entries):
        size = random.choice([1, 2, 7, 30, 150])
        watched.feed(entries[first : first + size])
        first += size
        if random.random() < 0.3:
            watched.restart(**SETTINGS)
    assert watched.published == whole.published
    assert watched.status() == whole.status()


def test_state_is_small_and_does_not_grow(eventful):
    def size(watched, devices):
        return sum(array.nbytes for array in watched.fleet.state.snapshot(devices).values())

    assert size(eventful[1], 8) == size(Watched(**SETTINGS), 8)
    assert size(eventful[1], 2) - size(eventful[1], 1) < 3000


def test_monitoring_goes_on_after_a_clock_that_ran_a_year_ahead():
    signals = sensed(air(10))
    signals["b"][120:] *= 0.6
    entries = entries_of(signals)
    watched = Watched().feed(entries[: 96 * 5]).feed(entries_of(sensed(air(0.2)), start=T0 + 365 * DAY))
    watched.fleet.state.rewind(T0 + 96 * HOUR)
    assert watched.feed(entries[96 * 5 :]).flagged("drift") == {"b"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_wild_readings_raise_no_warning_and_no_value_that_is_not_finite(seed):
    random = np.random.default_rng(seed)
    levels = [0, 0, 1e-9, -3, 7, 20, 1e12, -1e12, np.nan]
    signals = {name: random.choice(levels, 16).repeat(8) * random.normal(1, seed / 50, 128) for name in "abcdg"}
    watched = Watched(**SETTINGS).feed(entries_of(signals, reference=random.choice(levels, 128), beside="ag"))
    assert all(np.isfinite(watched.values(name)).all() for name in signals)
    assert len(watched.status()) == 5


def test_distance_from_training_follows_the_weather_and_raises_nothing():
    def distances(values):
        watched = Watched().feed([Entry("a", T0 + i, T0 + i, 0, {"pm25": float(v)}) for i, v in enumerate(values)])
        assert not watched.problems()
        return watched.monitor.distance.of(np.array([0]))[0]

    usual = np.array([*PM25.deciles, 40]) - 0.5
    assert distances(usual) == pytest.approx([0, np.nan, np.nan], abs=1e-6, nan_ok=True)
    assert distances(usual + 200)[0] == pytest.approx(0.9)


def test_deciles_that_tie_at_zero_show_no_distance_in_the_same_air():
    mostly_clean = PM25.replace(deciles=(0, 0, 0, 0, 0, 0, 2, 4, 9))
    watched = Watched(manifest_of(mostly_clean, TEMPERATURE, HUMIDITY))
    watched.feed([Entry("a", T0 + i, T0 + i, 0, {"pm25": v}) for i, v in enumerate([0] * 6 + [1, 3, 8, 20])])
    assert watched.monitor.distance.of(np.array([0]))[0, 0] == pytest.approx(0, abs=1e-6)
