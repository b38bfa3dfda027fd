"""Whatever arrives, a decoder gives sound readings or says why not. CALIBRAIR_FUZZ_ROUNDS lengthens the search."""

import copy
import math
import os
import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.core.errors import InvalidError, UserError
from gateway.core.readings import MAX_MAGNITUDE, TRUSTED_FUTURE, TRUSTED_PAST
from gateway.formats import limits
from gateway.formats.decoder import Decoder
from gateway.formats.presets import FAMILIES
from gateway.formats.skipped import Skipped
from gateway.formats.source import Source
from tests.gateway.formats.decoding import MODEL, NOON, RECEIVED, decode, encoded, readings
from tests.gateway.formats.samples import SAMPLES
from tests.rigs.fuzzing import ODD, mutations

ROUNDS = int(os.environ.get("CALIBRAIR_FUZZ_ROUNDS", "1"))
SPLINTERS = [*(bytes([byte]) for byte in b'{}[]",:=\\ \n\0-.9eiZ+/#_\xff'), b"", b"nan", b"9" * 30, "²\u2028".encode()]
STAMPS = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59", "²" * 10, "1 Jan 99999999999 0:0", "1 Jan 26 0:0 +9999"]
ODD_VALUES = [*ODD[:-1], *STAMPS, [], {}, [[]], [{}], {"1": 1}, "1e999", 2**63]
SOURCE = {
    "format": "json",
    "topic": ["air/{device}", "x/{device}_{field}/#"],
    "device": "id",
    "time": "at",
    "time_format": "%Y-%m-%d %H:%M",
    "timezone": "Europe/Prague",
    "fields": {"pm25": {"path": "a[k=v].b", "unit": "mg/m3", "scale": 0.1, "missing": [-1]}, "humidity": "rh"},
}


def check(decoder, topic, payload):
    try:
        found = decode(decoder, topic, payload)
    except Skipped as skipped:
        assert str(skipped).isprintable() and len(str(skipped)) < 2000
        return 0
    for reading in found:
        assert reading.device.strip() and len(reading.device) <= limits.MAX_DEVICE_LENGTH
        assert reading.time is None or -TRUSTED_PAST <= reading.time - RECEIVED <= TRUSTED_FUTURE
        assert reading.values
        for name, value in reading.values.items():
            assert name.isprintable() and 0 < len(name) <= limits.MAX_FIELD_LENGTH
            assert type(value) is float and math.isfinite(value) and abs(value) <= MAX_MAGNITUDE * 1.001
    return len(found)


def splintered(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(data))
        data = data[:start] + rng.choice(SPLINTERS) + data[start + rng.choice([0, 1, 1, 6]) :]
    return data


def with_odd_values(node, rng):
    if rng.random() < 0.12:
        return copy.deepcopy(rng.choice(ODD_VALUES))
    if type(node) is dict:
        return {key: with_odd_values(value, rng) for key, value in node.items()}
    return [with_odd_values(item, rng) for item in node] if type(node) is list else node


@pytest.mark.parametrize("family", FAMILIES)
def test_damaged_messages(family):
    rng, read = random.Random(family), 0
    samples = [sample for sample in SAMPLES.values() if sample.format == family]
    decoders = [
        Decoder(Source(format=family, timezone="Europe/Prague")),
        Decoder(Source(format=family, topic="#", time_format="%Y-%m-%dT%H:%M:%S%z"), MODEL),
        Decoder(Source(format=family, topic="+/{device}/#", fields={"x": "a[0].b"})),
    ]
    for _ in range(100 * ROUNDS):
        _, topic, payload, *_ = rng.choice(samples)
        for decoder in decoders:
            read += check(decoder, topic, splintered(encoded(payload), rng))
            read += check(decoder, topic, encoded(with_odd_values(payload, rng)))
            read += check(decoder, splintered(topic.encode(), rng).decode(errors="ignore"), encoded(payload))
    assert read > 100


@pytest.mark.parametrize("family", FAMILIES)
def test_messages_of_other_families(family):
    decoder = Decoder(Source(format=family))
    assert sum(check(decoder, sample.topic, encoded(sample.payload)) for sample in SAMPLES.values())


@settings(derandomize=True, deadline=None, max_examples=150 * ROUNDS)
@given(mutations(SOURCE))
def test_damaged_settings(keys):
    payload = encoded({"id": "n", "at": "2026-06-09 14:00", "a": [{"k": "v", "b": 3}], "rh": 50})
    with suppress(InvalidError, UserError):
        check(Decoder(Source.read(keys), MODEL), "air/roof", payload)


@settings(derandomize=True, deadline=None, max_examples=150 * ROUNDS)
@given(st.text("aé1 ,=\\\"'", min_size=1, max_size=8).filter(str.strip), st.floats(0, 900), st.booleans())
def test_line_protocol_gives_back_what_was_written(device, pm25, with_text):
    tag = "".join(f"\\{letter}" if letter in " ,=\\" else letter for letter in device)
    text = ',note="1 x=2,\\"y"' if with_text else ""
    (found,) = readings(f"air,node={tag} pm25={pm25!r}{text},humidity=4i {NOON:.0f}000", format="influx")
    assert (found.device, found.time, found.values) == (device, NOON, {"pm25": pm25, "humidity": 4})
