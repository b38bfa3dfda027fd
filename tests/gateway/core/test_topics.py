from itertools import product
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from paho.mqtt.client import topic_matches_sub

from gateway.core.topics import Pattern, escape, overlap

seeded = settings(derandomize=True, deadline=None, max_examples=200)


def joined(levels, most):
    return ["/".join(parts) for size in range(1, most + 1) for parts in product(levels, repeat=size)]


TOPICS = [topic for topic in joined(["a", "b", "", "$s"], 3) if topic]
FILTERS = ["#", *(start + end for start in joined(["a", "", "+", "$s"], 2) for end in ("", "/#") if start)]
MATCHED = {text: {topic for topic in TOPICS if topic_matches_sub(text, topic)} for text in FILTERS}


def test_a_pattern_matches_what_its_filter_does():
    for text, matched in MATCHED.items():
        pattern = Pattern(text)
        assert {topic for topic in TOPICS if pattern.match(topic) is not None} == matched, text


def test_filters_overlap_when_some_topic_matches_both():
    for a, b in product(FILTERS, repeat=2):
        assert overlap(a, b) == bool(MATCHED[a] & MATCHED[b]), (a, b)


@pytest.mark.parametrize(
    ("text", "subscription", "topic", "parts"),
    [
        ("air/{device}/{field}", "air/+/+", "air/roof/pm25", {"device": "roof", "field": "pm25"}),
        ("ha/{device}_pm25/state", "ha/+/state", "ha/back_door_pm25/state", {"device": "back_door"}),
        ("ha/{device}_pm25/state", "ha/+/state", "ha/back_door_rh/state", None),
        ("z/{device#}", "z/#", "z/floor/1", {"device": "floor/1"}),
        ("air/{device}", "air/+", "air/", None),
        ("a.c/(x)/.*", "a.c/(x)/.*", "a.c/(x)/.*", {}),
        ("a.c/{device}", "a.c/+", "abc/roof", None),
    ],
)
def test_placeholders_name_parts_of_a_topic(text, subscription, topic, parts):
    assert (Pattern(text).filter, Pattern(text).match(topic)) == (subscription, parts)


@pytest.mark.parametrize(
    "text",
    ["", "a/\0", "a/#/b", "a+/b", "a/b#", "{node}", "{device}/{device}", "{device#}/a", "a{device#}", "$share/g/a"],
)
def test_a_faulty_pattern_is_refused(text):
    with pytest.raises(ValueError, match=r"topic|level|placeholder|subscription"):
        Pattern(text)


@seeded
@given(st.text(st.one_of(st.sampled_from("/+#%$ 2F:\0\uffff\ud800"), st.characters()), min_size=1, max_size=8))
def test_an_escaped_name_is_one_harmless_level_that_can_be_read_back(name):
    level = escape(name)
    assert not set(level) & set("/+#\0\uffff\ud800") and not level.startswith("$")
    assert unquote(level, errors="surrogatepass") == name


def test_ordinary_names_are_left_as_they_are():
    assert [escape(name) for name in ("roof 2", "c8:2:e", "屋上", "")] == ["roof 2", "c8:2:e", "屋上", "%"]
