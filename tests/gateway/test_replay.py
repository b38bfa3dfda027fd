"""What the pipeline makes of each kind of reading. The model is the mean of the last four minutes' signal."""

import json

import pytest

from gateway.core.readings import DAY, HOUR
from tests.rigs.formulas import mean_bundle
from tests.rigs.gateway import T0, command, iso, replay, replay_all, write_config


def fields(pm25, **more):
    return {"pm25": pm25, "temperature": 20, "humidity": 50, **more}


def timed(minute, pm25, received=None, device="a"):
    time = T0 + 60 * minute
    return time if received is None else T0 + 60 * received, f"air/{device}", fields(pm25, time=iso(time))


def untimed(minute, pm25, device="a"):
    return T0 + 60 * minute, f"air/{device}", fields(pm25)


@pytest.fixture
def run(tmp_path, sensors):
    """Return each message's value and quality."""

    def run(*messages, **keys):
        found = replay(tmp_path, messages, sensors={"air": sensors["air"] | keys})
        return [(message["value"], *message["quality"]) for message in found]

    return run


def test_readings_in_one_step_are_averaged_and_gaps_stay_gaps(run):
    assert run(timed(0, 10), timed(0.5, 20), timed(2, 45), timed(5, 5)) == [(10,), (15,), (30,), (25,)]


def test_a_backlog_in_order_is_placed_by_device_time(run):
    assert run(timed(0, 10, 600), timed(1, 20, 600), timed(9, 40, 600)) == [(10,), (15,), (40,)]


def test_a_late_reading_sees_only_its_own_past_and_joins_later_windows(run):
    assert run(timed(0, 10), timed(2, 50), timed(1, 30, 2), timed(3, 70)) == [(10,), (30,), (20, "late"), (40,)]


def test_a_duplicate_is_published_again_but_counted_once(run):
    assert run(timed(0, 10), timed(0.2, 40), timed(0.2, 40, 1), timed(0.4, 10))[2:] == [(25,), (20,)]


def test_equal_readings_without_a_time_are_no_duplicates(run):
    assert run(untimed(0, 10), untimed(0, 10), untimed(0, 40))[-1] == (20,)


@pytest.mark.parametrize("time", [0, "1970-01-01T00:00:12Z", "2021-01-01T00:00:00Z", iso(T0 + 400), iso(T0 - 8 * DAY)])
def test_an_implausible_clock_gives_way_to_arrival_time(tmp_path, sensors, time):
    [message] = replay(tmp_path, [(T0, "air/a", fields(5, time=time))], sensors=sensors)
    assert (message["time"], message["quality"]) == (iso(T0), ["clock"])


def test_a_retained_message_counts_only_if_it_has_a_time(run):
    assert run((*untimed(0, 99), True), (*timed(-1, 10, 0), True), untimed(0, 20)) == [(10,), (15,)]


def test_readings_go_on_after_the_gateways_clock_is_set_back(run):
    ahead = 365 * 24 * 60
    assert run(untimed(ahead, 90), untimed(0, 10), untimed(1, 20)) == [(90,), (10,), (15,)]


def test_readings_go_on_after_the_gateways_clock_leaps_forward(run):
    later = 365 * 24 * 60
    assert run(untimed(0, 90), untimed(later, 10), untimed(later + 1, 20)) == [(90,), (10,), (15,)]


def test_fields_on_separate_topics_join_in_one_window(tmp_path, sensors):
    sensors["air"] |= {"format": "value", "topic": "air/{device}/{field}"}
    script = [(0, "pm25", "8"), (1, "humidity", "40"), (2, "temperature", "9"), (61, "pm25", "10"), (600, "pm25", "0")]
    found = replay(tmp_path, [(T0 + at, f"air/a/{name}", text) for at, name, text in script], sensors=sensors)
    assert [(m["value"], m["quality"]) for m in found] == [(8, ["missing_input"]), (9, []), (0, ["missing_input"])]


def test_a_concentration_is_never_negative_though_its_raw_signal_may_be(tmp_path, sensors):
    [message] = replay(tmp_path, [timed(0, -5)], sensors=sensors)
    assert (message["raw"], message["lower"], message["value"]) == (-5, 0, 0)


def test_a_reading_beyond_the_training_range_is_flagged_and_keeps_its_value(run):
    assert run(timed(0, 450)) == [(450, "out_of_range")]


def test_a_new_device_is_warming_up(tmp_path, run):
    bundle = mean_bundle(tmp_path / "slow", warm_up=2)
    assert run(timed(0, 1), timed(1, 1), timed(2, 1), bundle=bundle) == [(1, "warming_up"), (1, "warming_up"), (1,)]


def test_gain_and_offset_apply_to_one_device(run):
    devices = {"a": {"gain": 2, "offset": -1}}
    assert run(timed(0, 10), timed(0, 10, device="b"), devices=devices) == [(19,), (10,)]


def test_a_replaced_sensor_starts_with_an_empty_window(run):
    devices = {"a": {"replaced": iso(T0 + 90)}}
    found = run(timed(0, 90), timed(1, 90), timed(2, 10), timed(1.2, 90, 2), timed(3, 20), devices=devices)
    assert found == [(90,), (90,), (10,), (90, "late"), (15,)]


def test_an_ignored_device_gets_no_values(run):
    assert run(timed(0, 1), timed(0, 2, device="b"), devices={"a": {"ignore": True}}) == [(2,)]


def test_pm25_carries_nowcast_and_aqi(tmp_path, sensors):
    hours = [*[10] * 9, 20, 40, 60]
    last = replay(tmp_path, [timed(60 * hour, value) for hour, value in enumerate(hours)], sensors=sensors)[-1]
    assert (last["nowcast"], last["aqi"]) == (pytest.approx(43.76, abs=0.005), 121)


def test_odd_device_names_stay_distinct_and_harmless(tmp_path, sensors):
    names = ["a/b", "a%2Fb", "a+", "a#", "a b", "a_b", "aa:bb", "屋根", "$a", "A", "a", "{sensor}"]
    sensors["air"] |= {"topic": "air", "device": "id"}
    messages = [(T0, "air", fields(number, id=name)) for number, name in enumerate(names)]
    published = replay_all(tmp_path, messages, sensors=sensors, home_assistant=True)
    values = {topic: json.loads(text)["value"] for topic, text in published if topic.startswith("calibrated/")}
    assert sorted(values.values()) == list(range(len(names)))
    assert all(topic.count("/") == 2 for topic in values)
    assert len({topic for topic, _ in published}) == len(published)
    assert not any(set(topic) & set("+#") for topic, _ in published)


def test_the_output_topic_is_configurable(tmp_path, sensors):
    published = replay_all(tmp_path, [timed(0, 5)], sensors=sensors, output={"topic": "site/{device}/pm"})
    assert json.loads(dict(published)["site/a/pm"])["value"] == 5


def test_a_flood_of_new_ids_does_not_evict_established_devices(tmp_path, sensors):
    settled = [timed(minute, 10) for minute in range(0, 120, 2)]
    flood = [timed(119, 1, device=f"x{number}") for number in range(2000)]
    newcomer = [timed(200, 7, device="b"), timed(201, 9, device="b")]
    found = replay(tmp_path, [*settled, *flood, timed(120, 30), *newcomer], sensors=sensors, max_devices=5)
    assert [message["value"] for message in found[-3:]] == [20, 7, 8]


def test_a_device_that_falls_silent_goes_offline_and_comes_back(tmp_path, sensors):
    messages = [timed(0, 1), timed(2 * HOUR / 60, 1, device="b"), timed(2 * HOUR / 60 + 1, 1)]
    published = replay_all(tmp_path, messages, sensors=sensors)
    assert [text for topic, text in published if topic.endswith("/a/availability")] == ["online", "offline", "online"]


def test_a_device_that_measures_seldom_but_chatters_stays_online(tmp_path, sensors):
    chatter = [(T0 + 60 * minute, "air/a", {"humidity": 50}) for minute in range(600)]
    messages = sorted([*chatter, *(untimed(minute, 1) for minute in range(0, 360, 35))], key=lambda message: message[0])
    published = replay_all(tmp_path, messages, sensors=sensors)
    assert [text for topic, text in published if topic.endswith("availability")] == ["online", "offline"]
    assert published[-1][1] == "offline"


def test_an_old_reading_from_a_cache_gets_its_value_but_makes_no_device_live(tmp_path, sensors):
    published = replay_all(tmp_path, [timed(0, 1, received=5 * 24 * 60)], sensors=sensors)
    assert [text[:7] for _, text in published] == ["offline", '{"time"']


def test_one_rejected_time_makes_no_later_reading_late(run):
    reset = T0 + 3600, "air/a", fields(10, time=0)
    assert run(timed(0, 10, 60), reset, timed(1, 10, 61)) == [(10,), (10, "clock"), (10,)]


def test_a_sensor_type_that_never_gets_its_signal_is_pointed_out(tmp_path, sensors, caplog):
    assert not replay(tmp_path, [(T0 + hour * HOUR, "air/a", {"pm10": 3}) for hour in range(2)], sensors=sensors)
    assert "air: no value yet, as no device has sent pm25" in caplog.text


@pytest.mark.parametrize(("time", "cure"), [("2026-03-14T03:00:00", "`timezone`"), (iso(T0 + DAY), "in the future")])
def test_a_reference_whose_hour_is_in_doubt_is_rejected_with_the_cause(run, caplog, time, cure):
    run((T0, "station", {"time": time, "value": 5}), reference={"topic": "station", "beside": "a"})
    assert cure in caplog.text


def test_replay_touches_no_state(tmp_path, sensors):
    replay(tmp_path, [timed(0, 1)], sensors=sensors)
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize(
    "line", ["{oops", "[]", '{"topic": "a", "payload": ""}', '{"received": "soon", "topic": "a", "payload": ""}']
)
def test_a_faulty_capture_line_is_named(tmp_path, sensors, line):
    (tmp_path / "capture.jsonl").write_text(f"\n{line}\n")
    result = command("replay", "--config", write_config(tmp_path, sensors=sensors), tmp_path / "capture.jsonl")
    assert result.exit_code == 78
    assert "capture.jsonl, line 2" in result.stderr
