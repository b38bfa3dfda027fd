import numpy as np
import pytest

from gateway.core.manifest import Interval, Variable
from gateway.core.readings import DAY
from tests.rigs.gateway import T0, iso
from tests.rigs.watched import PM25, UNITS, Watched, air, entries_of, manifest_of, sensed

FAULT = 5 * 24


def fleet(days=10, names=UNITS):
    return sensed(air(days), names)


def watch(signals, **settings):
    return Watched(**settings).feed(entries_of(signals))


def verdicts(watched):
    return {name: device["peers"] for name, device in watched.status().items()}


@pytest.mark.parametrize("names", [UNITS[:3], UNITS[:4], UNITS])
@pytest.mark.parametrize(("gain", "offset"), [(0.7, 0), (1.45, 0), (1, 10)])
def test_a_changed_unit_is_found_within_four_days_and_its_peers_are_not_blamed(names, gain, offset):
    signals = fleet(9, names)
    signals["b"][FAULT:] = signals["b"][FAULT:] * gain + offset
    watched = watch(signals)
    assert watched.problems() == {"b": ["drift"]}
    assert watched.flagged("drift") == {"b"}
    assert watched.hours("b", "drift")[0] > FAULT
    assert watched.values("b") == pytest.approx(signals["b"], abs=1e-3), "peers never change a value"


def test_smoke_and_a_unit_that_always_read_high_are_no_drift():
    truth = air(10)
    truth[FAULT : FAULT + 60] *= 12
    signals = sensed(truth)
    signals["a"], signals["b"] = signals["a"] * 1.8, signals["b"] * 0.6 + 3
    watched = watch(signals)
    assert not watched.flagged("drift")
    assert set(verdicts(watched).values()) == {"steady"}


def test_ageing_from_the_first_day_is_not_absorbed_and_stays_flagged():
    signals = fleet(60)
    signals["c"] *= 0.99 ** (np.arange(60 * 24) / 24)
    watched = watch(signals)
    hours = watched.hours("c", "drift")
    assert watched.flagged("drift") == {"c"}
    assert hours[0] < 40 * 24
    assert hours == list(range(hours[0], 60 * 24))


def test_units_that_fail_one_after_another_do_not_outvote_the_sound_ones():
    signals = fleet(18, "abcdef")
    for name, day in (("a", 4), ("b", 9), ("c", 14)):
        signals[name][day * 24 :] *= 0.6
    assert watch(signals).problems() == {name: ["drift"] for name in "abc"}


def test_an_even_split_blames_nobody():
    signals = fleet(10, "abcd")
    for name in "ab":
        signals[name][FAULT:] *= 0.5
    assert not watch(signals).flagged("drift")


def test_the_flag_outlasts_clean_air_and_clears_after_a_recovery():
    truth = air(18)
    truth[9 * 24 : 14 * 24] *= 0.05
    signals = sensed(truth)
    signals["b"][FAULT : 14 * 24] *= 0.6
    entries, watched = entries_of(signals), Watched()
    watched.feed(entries[: 14 * 24 * 5])
    assert verdicts(watched) == dict.fromkeys("acde", "clean_air") | {"b": "drifting"}
    assert not watched.feed(entries[14 * 24 * 5 :]).problems()


def test_a_replaced_sensor_starts_a_new_baseline():
    signals = fleet(12)
    signals["b"][FAULT:] *= 0.6
    watched = watch(signals, devices={"b": {"replaced": iso(T0 + 9 * DAY)}})
    assert watched.hours("b", "drift")[-1] == 9 * 24 - 1
    assert verdicts(watched)["b"] == "steady"


def test_groups_are_judged_apart():
    signals = sensed(air(9), ["n1", "n2", "n3"]) | sensed(air(9, seed=5), ["s1", "s2", "s3", "s4"]) | fleet(9, "x")
    for name in ("n1", "n2", "n3", "s2"):
        signals[name][FAULT:] *= 2
    watched = watch(signals, groups={"north": "n?", "south": ["s*"]})
    assert watched.flagged("drift") == {"s2"}
    assert verdicts(watched)["x"] == "too_few_peers"


def test_a_unit_that_joins_another_group_starts_a_new_baseline():
    signals = fleet(12, "abcd") | sensed(2 * air(12), "xyz")
    signals["d"][FAULT:] *= 2
    entries = entries_of(signals)
    watched = Watched(groups={"road": [*"xyz"]}).feed(entries[: 9 * 24 * 7])
    assert watched.problems() == {"d": ["drift"]}
    watched.restart(groups={"road": [*"dxyz"]}).feed(entries[9 * 24 * 7 :])
    assert set(verdicts(watched).values()) == {"steady"}


@pytest.mark.parametrize("leavers", ["a", "ab", "abc"])
def test_newcomers_and_leavers_do_not_move_the_others(leavers):
    signals = fleet(12, "abcd") | sensed(2 * air(12), "uvwxyz")
    for name in "uvwxyz":
        signals[name][:FAULT] = np.nan
    for name in leavers:
        signals[name][4 * 24 :] = np.nan
    watched = watch(signals)
    assert not watched.flagged("drift")
    assert {verdicts(watched)[name] for name in "duvwxyz"} == {"steady"}


def test_a_new_model_keeps_the_baseline():
    signals = fleet(9)
    signals["b"][FAULT:] *= 0.7
    entries = entries_of(signals)
    watched = Watched().feed(entries[: (FAULT + 24) * 5])
    watched.restart(manifest_of(PM25, kind="other", window=3)).feed(entries[(FAULT + 24) * 5 :])
    assert watched.problems() == {"b": ["drift"]}


def test_a_unit_that_uploads_hours_late_is_judged_on_its_own_times():
    signals = fleet(10)
    signals["b"][FAULT:] *= 0.6
    entries = entries_of(signals)
    entries.sort(key=lambda entry: -(-entry.time // 28800) * 28800 if entry.device in "ab" else entry.time)
    assert Watched().feed(entries).flagged("drift") == {"b"}


@pytest.mark.parametrize(("pedestal", "sensitivity"), [(0, 0.001), (800, 12), (-200, -3)])
def test_thresholds_follow_a_gas_signal_of_any_scale_and_sign(pedestal, sensitivity):
    low, high = sorted((pedestal + 3 * sensitivity, pedestal + 60 * sensitivity))
    cell = Variable(name="cell", centre=pedestal + 16 * sensitivity, scale=8 * abs(sensitivity), low=low, high=high)
    manifest = manifest_of(cell, non_negative=False, interval=Interval(base=2 * abs(sensitivity)))
    responses = fleet()
    responses["b"][FAULT:] *= 0.6
    signals = {name: pedestal + sensitivity * (own + 2 * i) for i, (name, own) in enumerate(responses.items())}
    assert Watched(manifest).feed(entries_of(signals, field="cell")).problems() == {"b": ["drift"]}


def test_it_says_why_it_cannot_judge():
    assert set(verdicts(watch(fleet(1))).values()) == {"learning"}
    assert set(verdicts(watch(fleet(0.05, "ab"))).values()) == {"too_few_peers"}
    assert set(verdicts(watch(fleet(4, "ab"))).values()) == {"too_few_peers"}
    assert set(verdicts(watch(fleet(4), drift=False)).values()) == {"off"}
    signals = fleet(7) | {"kitchen": 10 * np.random.default_rng(0).lognormal(0, 1.2, 7 * 24)}
    signals["a"][4 * 24 + 6 : -4] = np.nan
    found = verdicts(watch(signals))
    assert (found["kitchen"], found["a"], found["b"]) == ("erratic", "too_few_readings", "steady")


def test_turning_drift_off_lifts_the_flag_at_once():
    signals = fleet(9)
    signals["b"][FAULT:] *= 0.5
    watched = watch(signals)
    assert watched.problems()
    assert not watched.restart(drift=False).problems()
