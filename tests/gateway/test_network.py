"""The whole pipeline under any batching, and with any readings still to come."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from orjson import dumps

from gateway.assembly import assemble
from gateway.explain import decoders_of_config, explain
from gateway.feed import Delivery
from gateway.health import Health
from gateway.outputs.messages import value_payloads
from tests.rigs.formulas import mean_bundle
from tests.rigs.gateway import T0, iso, write_config

field = st.one_of(st.none(), st.sampled_from([0, 5, 12.5, 300]))
event = st.tuples(
    st.sampled_from([0, 0, 1, 20, 60, 60, 200, 3600]),  # seconds since the last message
    st.sampled_from([None, 0, 0, 0, 30, 150, 5000]),  # how old the reading says it is
    st.sampled_from("abc"),
    field,
    field,
    st.sampled_from(["live"] * 6 + ["again", "queued", "retained"]),
)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    folder = tmp_path_factory.mktemp("network")
    devices = {"b": {"gain": 1.1}, "c": {"replaced": iso(T0 + 400)}}
    air = {"topic": "air/{device}", "bundle": mean_bundle(folder / "bundle", warm_up=1), "devices": devices}
    return write_config(folder, sensors={"air": air}, max_devices=3)


def deliveries_of(events):
    now, deliveries = T0, []
    for pause, age, device, pm25, humidity, how in events:
        now += pause
        payload = dumps({"time": None if age is None else iso(now - age), "pm25": pm25, "humidity": humidity})
        if how == "again" and deliveries:
            deliveries.append(deliveries[len(deliveries) // 2]._replace(received=now))
        else:
            deliveries.append(Delivery(f"air/{device}", payload, now, how == "retained", how == "queued"))
    return deliveries


def published(config, deliveries, cuts):
    network, messages = assemble(config, Health()).network, []
    for number, delivery in enumerate(deliveries, 1):
        network.receive(delivery)
        if number in cuts or number == len(deliveries):
            for fleet, results in network.flush():
                messages += [
                    (results.entries[row].device, text) for row, text in value_payloads(results, fleet.pipeline).items()
                ]
    return messages


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(event, min_size=10, max_size=30), st.sets(st.integers(1, 30), max_size=4), st.integers(1, 30))
def test_batch_boundaries_and_later_arrivals_change_no_message(config, events, cuts, known):
    deliveries = deliveries_of(events)
    one_by_one = published(config, deliveries, range(99))
    assert published(config, deliveries, cuts) == one_by_one
    early = published(config, deliveries[:known], ())
    assert early == one_by_one[: len(early)]


def test_ids_from_a_backlog_without_times_give_way_to_a_real_device(config):
    backlog = [Delivery(f"air/x{number}", b'{"pm25": 1}', T0, queued=True) for number in range(3)]
    assert len(published(config, [*backlog, Delivery("air/a", b'{"pm25": 1}', T0 + 60)], range(9))) == 4


def test_a_boot_on_a_slow_clock_keeps_the_windows(config):
    def values(network, *readings):
        for time, pm25 in readings:
            network.receive(Delivery("air/a", dumps({"pm25": pm25}), time))
        return [value for _, results in network.flush() for value in results.value]

    before, after = (assemble(config, Health()).network for _ in range(2))
    values(before, (T0, 10), (T0 + 60, 20), (T0 + 120, 30))
    after.fleets[0].restore(before.fleets[0].snapshot())
    assert values(after, (T0 - 3600, 99), (T0 + 180, 40)) == [99, 25]


def test_a_faulty_line_is_counted_and_shown_and_spoils_no_other(tmp_path):
    config = write_config(tmp_path, sensors={"air": {"format": "influx"}})
    lines = ["# a comment", "air,node=a pm25=1", "air,node=b pm25", "", 'air,node=c pm25="high"', "air,node=d pm25=4"]
    delivery = Delivery("telegraf/air", "\n".join(lines).encode(), T0)
    network = assemble(config, health := Health()).network
    network.receive(delivery)
    assert [entry.device for _, results in network.flush() for entry in results.entries] == ["a", "d"]
    assert health.rejected == {("air", "malformed"): 1, ("air", "bad_value"): 1}
    shown = [line.get("device") or line["detail"] for line in explain(decoders_of_config(config), [delivery])]
    assert shown == ["a", "d", "line 3 is not InfluxDB line protocol", "pm25 is not a usable number"]


def test_a_signal_is_awaited_until_any_value_has_been_given(config):
    network = assemble(config, Health()).network

    def awaited(payload):
        network.receive(Delivery("air/a", payload, T0, queued=True))
        network.flush()
        return network.fleets[0].awaited_signal()

    assert [awaited(b'{"humidity": 50}'), awaited(b'{"pm25": 1}')] == ["pm25", None]
