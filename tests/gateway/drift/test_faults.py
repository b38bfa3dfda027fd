import numpy as np
import pytest

from gateway.core.entries import Entry
from gateway.core.manifest import Variable
from gateway.core.quality import Quality
from gateway.core.readings import HOUR
from tests.rigs.gateway import T0
from tests.rigs.watched import Watched, air, entries_of, manifest_of, sensed

WEATHER = {"temperature": 11.0, "humidity": 60.0}


def by_minute(values, field="pm25"):
    return [Entry("a", T0 + 60 * i, T0 + 60 * i, 0, {field: float(v), **WEATHER}) for i, v in enumerate(values)]


def test_a_frozen_signal_is_stuck_after_three_hours_and_clears_when_it_moves():
    watched = Watched().feed(by_minute([*range(60), *[23.4] * 300, *range(120)]))
    assert watched.hours("a", "stuck") == [4, 5, 6]


@pytest.mark.parametrize("level", [0, 1, 4])
def test_clean_air_is_neither_stuck_nor_near_zero(level):
    assert not Watched().feed(entries_of(dict.fromkeys("abc", np.full(96, level)))).problems()


def test_co2_may_rest_on_its_floor_but_nowhere_else():
    manifest = manifest_of(Variable(name="co2", centre=600, scale=100, low=400, high=1800))
    assert not Watched(manifest).feed(by_minute([400] * 300, "co2")).problems()
    assert Watched(manifest).feed(by_minute([650] * 300, "co2")).problems() == {"a": ["stuck"]}


def test_a_few_equal_readings_across_an_outage_are_not_stuck():
    signal = np.full(100, np.nan)
    signal[[0, 1, 97, 98, 99]] = 12
    assert not Watched().feed(entries_of({"a": signal})).flagged("stuck")


def test_a_frozen_covariate_is_named():
    watched = Watched().feed(entries_of(sensed(air(2)), temperature={"c": np.zeros(48)}))
    assert watched.hours("c", "stuck")[0] == 24
    assert watched.status()["c"]["problems"][0]["reason"] == "has had temperature at 0 for 2 days"
    assert list(watched.problems()) == ["c"]


@pytest.mark.parametrize(
    ("settings", "flagged"), [({}, [999.9, 1000, 6553.5]), ({"ceiling": 500}, [500, 999.9, 1000, 1200, 6553.5])]
)
def test_a_reading_at_a_ceiling_is_flagged_and_keeps_its_value(settings, flagged):
    values = [10, 499, 500, 999.9, 1000, 1200, 6553.5, 10]
    watched = Watched(**settings).feed(entries_of({"a": values}))
    assert [values[hour] for hour in watched.hours("a", "saturated")] == flagged
    assert watched.values("a") == pytest.approx(values, abs=1e-3)


def test_a_converter_code_inside_the_training_range_is_no_ceiling():
    manifest = manifest_of(Variable(name="adc", centre=1000, scale=200, low=600, high=2000))
    assert Watched(manifest).feed(entries_of({"a": [1023, 4095]}, field="adc")).hours("a", "saturated") == [1]


def test_a_pinned_sensor_is_a_problem_while_it_lasts_and_is_not_called_stuck():
    entries = by_minute([*range(60), 999.9, *range(59), *[999.9] * 300, *range(120)])
    watched = Watched()
    assert [watched.feed(entries[a:b]).problems() for a, b in ((0, 61), (61, 420), (420, 540))] == [
        {},
        {"a": ["saturated"]},
        {},
    ]
    assert not watched.flagged("stuck")


@pytest.mark.parametrize("blocked_from", [0, 96])
def test_a_blocked_inlet_is_near_zero_and_no_drift_before_or_after_its_repair(blocked_from):
    signals = sensed(air(12), "abc")
    signals["b"][blocked_from:168] *= 0.01
    watched = Watched().feed(entries_of(signals))
    hours = watched.hours("b", "near_zero")
    assert blocked_from + 12 <= hours[0] <= blocked_from + 16
    assert hours[-1] == 168
    assert (watched.flagged("near_zero"), watched.flagged("drift")) == ({"b"}, set())


def test_a_unit_upwind_of_a_fire_is_not_near_zero():
    signals = sensed(air(3) + 300, "abc") | sensed(air(3) + 3, "d")
    assert not Watched().feed(entries_of(signals)).flagged("near_zero")


def test_a_gas_cell_is_near_zero_only_against_its_own_baseline():
    manifest = manifest_of(Variable(name="cell", centre=30, scale=10, low=-20, high=90), non_negative=False)
    signals = sensed(air(6) + 20, "abcd") | sensed(air(6) * 0.3 - 5, "e")
    signals["a"][96:] = np.random.default_rng(0).normal(0, 0.05, 48)
    assert Watched(manifest).feed(entries_of(signals, field="cell")).flagged("near_zero") == {"a"}


def test_humidity_is_saturated_after_two_days_and_clears_when_it_falls():
    watched = Watched().feed(entries_of(sensed(air(4)), humidity={"a": np.r_[np.full(72, 99.9), 70 + np.arange(24)]}))
    assert watched.hours("a", "humidity_saturated") == list(range(48, 73))
    assert not watched.flagged("stuck")


def test_fog_over_the_group_is_believed_for_a_week():
    watched = Watched().feed(entries_of(sensed(air(8), "abc"), humidity=dict.fromkeys("abc", np.full(192, 100))))
    assert [watched.hours(name, "humidity_saturated")[0] for name in "abc"] == [168] * 3


def test_inputs_that_stop_are_told_from_devices_that_stop():
    signals, gone = sensed(air(1)), np.r_[50 + np.arange(12), np.full(12, np.nan)]
    signals["b"][12:] = signals["c"][12:] = np.nan
    watched = Watched().feed(entries_of(signals, humidity={"a": gone, "b": 40 + np.arange(24)}))
    assert watched.problems() == {"b": ["no_signal"], "c": ["silent"], "a": ["missing_input"]}
    assert watched.status()["a"]["problems"][0]["reason"] == "sends no humidity"


def test_a_signal_that_comes_more_slowly_than_its_covariates_is_no_problem():
    entries = [e if i % 30 == 0 else e._replace(values=WEATHER) for i, e in enumerate(by_minute(range(479)))]
    assert not Watched().feed(entries).problems()


def test_a_device_that_never_sent_the_signal_is_never_a_problem():
    watched = Watched().feed(entries_of({"plug": np.full(72, np.nan)}, temperature={"plug": np.full(72, 21)}))
    assert list(watched.status()) == ["plug"]
    assert watched.problems() == watched.problems(later=100 * HOUR) == {}


def test_twin_channels_are_a_problem_when_they_mostly_disagree_even_without_a_value():
    split = Quality.CHANNELS_DISAGREE.value
    once = [entry._replace(flags=split * (i == 100)) for i, entry in enumerate(by_minute(range(101)))]
    always = [entry._replace(device="b", flags=split, values=WEATHER) for entry in once]
    assert Watched().feed(sorted(once + always, key=lambda entry: entry.time)).problems() == {
        "b": ["channels_disagree"]
    }
