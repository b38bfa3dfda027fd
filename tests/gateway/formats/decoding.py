"""Decode one message, as a sensor's config and its model's inputs would have it read."""

import json
from datetime import datetime

import pytest

from gateway.core.units import MICROGRAMS
from gateway.formats.decoder import Decoder
from gateway.formats.skipped import Skipped
from gateway.formats.source import Source

MODEL = {"pm25": MICROGRAMS, "temperature": "°C", "humidity": "%"}


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


NOON = seconds("2026-06-09T12:00:00Z")
RECEIVED = NOON + 2


def encoded(payload):
    return payload if type(payload) is bytes else (payload if type(payload) is str else json.dumps(payload)).encode()


def decode(decoder, topic, payload, received=RECEIVED):
    return decoder.decode(decoder.route(topic), encoded(payload), received)[0]


def readings(payload, on="air/roof", *, inputs=None, received=RECEIVED, **source):
    return decode(Decoder(Source(**source), inputs or {}), on, payload, received)


def reading(*message, **settings):
    (only,) = readings(*message, **settings)
    return only


def values(*message, **settings):
    return reading(*message, **settings).values


def reason(*message, **settings):
    with pytest.raises(Skipped) as skipped:
        readings(*message, **settings)
    return skipped.value.reason
