from collections import Counter

import numpy as np
import pytest
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from gateway.config import Sensor
from gateway.core.readings import DAY, HOUR
from gateway.fleet import Fleet
from gateway.metrics.devices import DeviceCollector
from tests.rigs.watched import Watched, air, entries_of, sensed


class Scrape:
    def __init__(self, fleets, now, max_devices=500):
        text = generate_latest(DeviceCollector(lambda: fleets, lambda: now, max_devices)).decode()
        self.samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]

    def by(self, label, name):
        return {s.labels[label]: s.value for s in self.samples if s.name == f"calibrair_{name}"}

    def of(self, device):
        found = (s for s in self.samples if s.labels.get("device") == device)
        return {s.name.removeprefix("calibrair_device_"): s.value for s in found}


@pytest.fixture(scope="module")
def watched():
    """`e` stands beside a reference, and `d` has lost 40% of its gain."""
    truth = air(9)
    signals = sensed(1.3 * truth)
    signals["d"][96:] *= 0.6
    entries = entries_of(signals, reference=truth, beside="e", late=3)
    return Watched(reference={"topic": "reference", "beside": "e"}, groups={"town": "*"}).feed(entries)


def test_each_signal_has_its_own_metrics(watched):
    scrape = Scrape([watched.fleet], watched.now)
    drifted, beside = scrape.of("d"), scrape.of("e")
    assert [drifted["value"], drifted["raw"]] == pytest.approx([watched.values("d")[-1]] * 2, abs=1e-3)
    assert drifted["lower"] < drifted["value"] < drifted["upper"]
    assert drifted["peer_gain_ratio"] == pytest.approx(0.6, abs=0.03)
    assert drifted["drift_score"] > 1 > beside["drift_score"]
    assert not [name for name in drifted if name.startswith(("reference", "adjustment"))]
    assert beside["adjustment_gain_ratio"] == pytest.approx(1 / 1.3, abs=0.03)
    assert beside["reference_timestamp_seconds"] == watched.now - 2 * HOUR
    assert beside["reference_compared_seconds"] == 7 * DAY
    assert scrape.by("device", "device_problem").keys() == scrape.by("device", "device_visit_priority").keys() == {"d"}
    assert +Counter(scrape.by("verdict", "verdict_devices")) == {"steady": 4, "drifting": 1}
    assert scrape.by("group", "device_info") == {"town": 1}
    assert max(Counter(s.labels["device"] for s in scrape.samples if "device" in s.labels).values()) <= 32


def test_a_silent_device_keeps_nothing_that_looks_current(watched):
    scrape = Scrape([watched.fleet], watched.now + DAY)
    assert scrape.of("a").keys() == {"info", "last_seen_timestamp_seconds", "problem", "visit_priority", "peer_verdict"}
    assert "reference_rmse" not in scrape.of("e")
    assert +Counter(scrape.by("problem", "problem_devices")) == {"silent": 5}
    assert scrape.by("statistic", "fleet_value") == {}


@pytest.mark.parametrize(("most", "listed"), [(0, ""), (1, "e"), (2, "de"), (4, "adex"), (6, "abdexy")])
def test_the_cap_holds_across_sensor_types_and_keeps_those_that_matter(watched, most, listed):
    other = Watched(name="gas").feed(entries_of(sensed(air(9)[:2], "xyz"), start=watched.now - HOUR))
    scrape = Scrape([watched.fleet, other.fleet], watched.now, most)
    assert {s.labels["device"] for s in scrape.samples if "device" in s.labels} == set(listed)
    assert sum(scrape.by("sensor", "unlisted_devices").values()) == 8 - most
    assert scrape.by("sensor", "visit_devices") == {"air": 1, "gas": 0}


def test_a_type_that_is_only_recorded_reports_silence_but_not_of_a_passer_by():
    fleet = Fleet("new", Sensor(), None, 8)
    entries = entries_of({"a": np.arange(5), "typo": np.r_[1, [np.nan] * 4]})
    fleet.process(entries)
    assert Scrape([fleet], entries[-1].time + DAY).by("device", "device_problem") == {"a": 1}


def test_no_devices_and_no_sensor_types_scrape_cleanly():
    assert Scrape([], 0).samples == []
    assert Scrape([Watched().fleet], 0).by("sensor", "devices") == {"air": 0}
