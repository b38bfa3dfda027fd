from fnmatch import fnmatchcase

import numpy as np
import orjson

from gateway import status
from gateway.core.readings import DAY
from gateway.drift.problems import Problem
from gateway.drift.reasons import ACTIONS
from gateway.health import Health
from tests.rigs.gateway import command
from tests.rigs.programs import eventually
from tests.rigs.watched import Watched, air, entries_of, sensed


def rendered(watched, later=0):
    return status.render(
        orjson.loads(orjson.dumps(status.report([watched.fleet], Health(connected=True), watched.now + later)))
    )


def test_units_are_ranked_with_their_reasons():
    truth = air(9)
    signals = sensed(truth, ["fine", "good", "well", "ok", "dim", "dimmer", "lifted", "blocked", "gone", "pinned"])
    for name, gain in (("dim", 0.65), ("dimmer", 0.4), ("blocked", 0)):
        signals[name][96:] *= gain
    signals["lifted"][96:] += 30
    signals["gone"][-72:], signals["pinned"][-9:] = np.nan, 999.9
    watched = Watched().feed(entries_of(signals, humidity={"dim": np.full(len(truth), 100)}))
    lines = rendered(watched).splitlines()
    expected = [
        "Units to visit: 6 of 10",
        "1. air/blocked reads near zero while its peers see pollution.",
        "2. air/pinned is at the top of its range in 100% of recent readings.",
        "3. air/gone has sent nothing for 3 days.",
        "4. air/lifted reads 1??% higher in polluted air and [23]* µg/m³ higher in clean air than it used to, *",
        "5. air/dimmer reads [56]?% lower *than it used to, against its peers.",
        "6. air/dim reads 3?% lower than it used to, against its peers.",
        "It also has read 98% humidity or more for 9 days.",
    ]
    found = [line.strip() for line in lines[:15] if line.strip() not in ACTIONS.values()]
    assert [line for line, pattern in zip(found, expected, strict=True) if not fnmatchcase(line, pattern)] == []
    assert ACTIONS.keys() == set(Problem)


def test_the_table_gives_last_seen_value_and_flags_and_says_what_cannot_be_judged():
    watched = Watched().feed(entries_of({"roof": [12.5], "yard": [300]}))
    assert rendered(watched, later=30).splitlines() == [
        "No unit needs a visit.",
        "",
        "DEVICE    LAST SEEN       VALUE       PEERS          FLAGS",
        "air/roof  30 seconds ago  12.5 µg/m³  too few peers",
        "air/yard  30 seconds ago  300 µg/m³   too few peers  out_of_range",
        "",
        "Cannot judge drift for 2 air devices: it takes three working devices in a group.",
        "The model is out of its depth for 1 air device: most readings lie outside its training range.",
    ]


def test_a_silent_network_shows_no_values_and_sends_nobody_out():
    text = rendered(Watched().feed(entries_of({"roof": [12.5], "yard": [300]})), later=3 * DAY)
    assert text.startswith("Every device is silent.")
    assert "µg" not in text
    assert "out_of_range" not in text


def test_a_reference_error_and_an_adjustment_are_spelled_out():
    truth = air(5)
    entries = entries_of({"a": truth + 9}, reference=truth, late=1)
    site = {"topic": "reference", "beside": "a"}
    assert "adjusted (x1.00 -9)" in rendered(Watched(reference=site).feed(entries))
    text = rendered(Watched(reference=site | {"adjust": "none"}).feed(entries))
    assert "only 0% of the time (bias 9 µg/m³, RMSE 9 µg/m³)" in text
    assert "air/a against its reference, over 4.9 days: bias 9, RMSE 9, slope 1, R² 1, coverage 0." in text


def test_a_reference_that_pairs_with_nothing_is_pointed_out():
    watched = Watched(reference={"topic": "reference", "beside": ["roof", "rooof"]})
    text = rendered(watched.feed(entries_of({"roof": air(1)}, reference=air(1), beside=["rooof"], late=1)))
    assert "air/roof has no recent hour in common with its reference." in text
    assert "air/rooof is listed under a reference's `beside`, but has not been heard." in text


def test_a_name_cannot_steer_the_terminal():
    text = rendered(Watched().feed(entries_of({"süd\x1b[2J\n": [1]})))
    assert "air/süd\\x1b[2J\\n" in text


def test_an_empty_gateway_says_what_to_try():
    assert "gateway record" in rendered(Watched())


def test_a_lost_broker_and_skipped_messages_come_first(broker, gateway):
    def shown():
        return command("status", "--config", gateway.config).stdout

    gateway.start()
    broker.client().send("air/roof", "{not json")
    eventually(lambda: shown().startswith("Skipped 1 faulty message"))
    broker.stop()
    eventually(lambda: shown().startswith("Not connected: cannot reach the broker"))


def test_each_trouble_is_told_with_its_cure():
    health = Health(connected=True, refused_filters={"air/+"}, refused_outputs=2, reload_failed=True)
    health.store_failing.add("history.sqlite")
    *troubles, last = status.render(status.report([], health, 0)).splitlines()
    assert all(word in line for word, line in zip(("air/+", "2 messages", "history", "reload"), troubles, strict=True))
    assert last == "No device has been heard yet."
