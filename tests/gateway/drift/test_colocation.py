import numpy as np
import pytest

from gateway.core.entries import Entry
from gateway.core.readings import DAY, HOUR
from tests.rigs.gateway import T0, iso, replay
from tests.rigs.watched import Watched, air, entries_of, manifest_of, references_of, sensed

TRUTH = air(12)


def site(beside="a", **keys):
    return {"topic": "reference", "beside": beside, **keys}


def biased(names="ab"):
    return sensed(1.5 * TRUTH + 4, names)


def scores(watched, name="a"):
    return watched.monitor.colocation.scores(watched.fleet.devices.slots[name])._asdict()


def adjustment(watched, name="a"):
    return watched.status()[name]["gain"], watched.status()[name]["offset"]


def recent_error(watched, name="a"):
    return np.sqrt(np.mean((watched.values(name)[-48:] - TRUTH[-48:]) ** 2))


def test_scores_match_their_definitions_over_the_last_week_of_pairs():
    signals = sensed(0.9 * TRUTH + 3, "a")
    watched = Watched(reference=site(adjust="none")).feed(entries_of(signals, reference=TRUTH, late=30))
    week = slice(len(TRUTH) - 31 - 168, len(TRUTH) - 31)
    x, y = TRUTH[week], signals["a"][week]
    assert scores(watched) == pytest.approx(
        {
            "hours": 168,
            "bias": np.mean(y - x),
            "rmse": np.sqrt(np.mean((y - x) ** 2)),
            "slope": np.polyfit(x, y, 1)[0],
            "r2": np.corrcoef(x, y)[0, 1] ** 2,
            "coverage": np.mean(np.abs(y - x) <= 2 * 1.645),
            "reference": x[-1],
            "value": y[-1],
        },
        rel=1e-4,
    )
    assert not watched.flagged("adjusted") | watched.flagged("reference_error")


@pytest.mark.parametrize("late", [1, 24, 120])
def test_only_the_colocated_unit_follows_a_late_reference(late):
    watched = Watched(reference=site()).feed(entries_of(biased(), reference=TRUTH, late=late))
    assert watched.flagged("adjusted") == {"a"}
    assert watched.hours("a", "adjusted")[0] == late + 36
    assert recent_error(watched) < 1.5 < 10 < recent_error(watched, "b")


def test_a_unit_that_the_reference_contradicts_is_flagged_until_it_is_adjusted():
    entries = entries_of(biased(), reference=TRUTH)
    assert Watched(reference=site(adjust="none")).feed(entries).problems() == {"a": ["reference_error"]}
    assert not Watched(reference=site()).feed(entries).problems()


def test_a_right_unit_is_left_alone_and_an_adjustment_ends_when_it_stops_helping():
    assert not Watched(reference=site()).feed(entries_of(sensed(TRUTH, "a"), reference=TRUTH)).flagged("adjusted")
    signals = sensed(TRUTH + 3 * (np.arange(len(TRUTH)) < 96), "a")
    watched = Watched(reference=site()).feed(entries_of(signals, reference=TRUTH))
    assert watched.flagged("adjusted")
    assert adjustment(watched) == (1, 0)


def test_gain_and_offset_are_bounded():
    watched = Watched(reference=site()).feed(entries_of(sensed(TRUTH, "a"), reference=20 * TRUTH))
    assert adjustment(watched) == (2, 75)


def test_clean_air_does_not_teach_a_gain_that_would_flatten_smoke():
    random = np.random.default_rng(0)
    truth = 5 + random.normal(0, 1, len(TRUTH))
    signals = {"a": truth + 2 + random.normal(0, 1, len(truth))}
    watched = Watched(reference=site()).feed(entries_of(signals, reference=truth + random.normal(0, 1.5, len(truth))))
    gain, offset = adjustment(watched)
    assert gain > 0.75, "least squares gives 0.5"
    assert gain * 7 + offset == pytest.approx(5, abs=0.5)


def test_error_codes_from_the_reference_and_a_pinned_sensor_teach_nothing():
    reference, signals = TRUTH.copy(), biased()
    reference[[150, 230, 250]] = 985, -999, 985
    signals["a"][170:200] = 999.9
    assert recent_error(Watched(reference=site()).feed(entries_of(signals, reference=reference))) < 1.5


def test_a_frozen_reference_does_not_drag_the_unit_along():
    truth = air(24)
    reference = np.where(np.arange(len(truth)) < 8 * 24, truth, 3.0)
    watched = Watched(reference=site()).feed(entries_of(sensed(1.5 * truth, "a"), reference=reference))
    assert watched.values("a")[-48:].mean() == pytest.approx(truth[-48:].mean(), rel=0.15)
    assert watched.problems() == {"a": ["reference_error"]}


def test_the_adjustment_stays_when_the_unit_moves_away_or_the_reference_stops():
    entries = entries_of(biased(), reference=TRUTH)
    later = entries_of(sensed(air(10, seed=3), "ab"), start=T0 + 12 * DAY)
    for settings in ({}, {"reference": site("b")}, {"reference": site()}):
        watched = Watched(reference=site()).feed(entries).feed(later[:2])
        learned = adjustment(watched)
        assert learned != (1, 0)
        assert adjustment(watched.restart(**settings).feed(later[2:])) == learned
        assert not watched.problems()


@pytest.mark.parametrize(
    "change",
    [
        {"manifest": manifest_of(kind="retrained")},
        {"devices": {"a": {"gain": 0.7}}},
        {"devices": {"a": {"replaced": iso(T0 + 12 * DAY)}}},
        {"reference": site(adjust="none")},
    ],
)
def test_the_adjustment_lapses_with_what_it_corrected(change):
    watched = Watched(reference=site()).feed(entries_of(biased(), reference=TRUTH))
    watched.restart(**{"reference": site()} | change)
    watched.feed(entries_of({"a": TRUTH[:30]}, reference=TRUTH, start=T0 + 12 * DAY))
    assert watched.hours("a", "adjusted")[-1] == 12 * 24 - 1


def test_a_group_follows_its_colocated_units_by_choice():
    settings = {"groups": {"far": "x"}, "reference": [site(["a", "b"], adjust="group"), site("c")]}
    signals = biased("abdx") | sensed(0.7 * TRUTH, "c")
    watched = Watched(**settings).feed(entries_of(signals, reference=TRUTH, beside="abc"))
    assert watched.flagged("adjusted") == {*"abcd"}
    assert adjustment(watched, "a") == adjustment(watched, "d") != adjustment(watched, "c")
    assert max(recent_error(watched, name) for name in "abcd") < 1.5

    watched.restart(**settings | {"reference": site("c")}).feed(entries_of(biased("abcd"), start=T0 + 12 * DAY)[:4])
    assert [name for name in "abcd" if adjustment(watched, name) != (1, 0)] == ["c"]


def test_a_drifting_unit_stops_teaching_its_group():
    truth = air(20)
    signals = sensed(1.3 * truth, "abcd")
    signals["a"][8 * 24 :] *= 0.55
    watched = Watched(reference=site(adjust="group")).feed(entries_of(signals, reference=truth))
    assert "drift" in watched.problems()["a"]
    assert watched.values("b")[-48:].mean() == pytest.approx(truth[-48:].mean(), rel=0.1)


@pytest.mark.parametrize(("period", "phase"), [(600, 0), (HOUR, 1800), (DAY, 7 * HOUR)])
def test_periods_of_any_length_and_phase_are_paired_exactly(period, phase):
    times = T0 + phase + np.arange(0, 5 * DAY, 600)
    values = np.random.default_rng(0).uniform(10, 90, len(times))
    entries = []
    for starts, means in zip(times.reshape(-1, period // 600), values.reshape(-1, period // 600), strict=True):
        entries += [Entry("a", t, t, 0, {"pm25": v}) for t, v in zip(starts.tolist(), means.tolist(), strict=True)]
        entries += references_of(means.mean() - 1, float(starts[0]), period=period)
    watched = Watched(manifest_of(step=600), reference=site(adjust="none")).feed(entries)
    found = scores(watched)
    assert found["hours"] >= 4 * 24
    assert found["bias"] == pytest.approx(1, abs=0.1 if phase == 1800 else 1e-3)
    assert found["value"] - found["reference"] == pytest.approx(1, abs=1e-3)


def test_replay_follows_a_reference_on_mqtt(tmp_path, sensors):
    messages = []
    for hour, value in enumerate(TRUTH[:120]):
        time, past = T0 + hour * HOUR, T0 + (hour - 3) * HOUR
        messages.append(
            (time, "air/a", {"time": iso(time), "pm25": value + 6, "temperature": hour, "humidity": hour % 9})
        )
        if hour >= 3:
            messages.append((time, "reference", {"time": iso(past), "pm25": TRUTH[hour - 3]}))
    last = replay(tmp_path, messages, sensors={"air": sensors["air"] | {"reference": site()}})[-1]
    assert last["quality"] == ["adjusted"]
    assert (last["lower"], last["value"], last["raw"]) == pytest.approx(TRUTH[119] + np.array([-2, 0, 6]), abs=0.01)
