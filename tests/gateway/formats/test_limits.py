import pytest

from gateway.formats import limits
from gateway.formats.memo import Memo
from gateway.formats.presets import FAMILIES
from gateway.formats.skipped import Reason
from tests.gateway.formats.decoding import MODEL, readings, reason, values


def nested(depth):
    return '{"pm25":1,"x":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


def numbered(count):
    return {"pm25": 1} | {f"k{number}": 1 for number in range(count - 1)}


@pytest.mark.parametrize(
    ("limit", "message", "refusal"),
    [
        (limits.MAX_PAYLOAD_BYTES, lambda size: ['{"pm25":1}'.ljust(size)], Reason.TOO_LARGE),
        (limits.MAX_DEPTH, lambda depth: [nested(depth)], Reason.TOO_DEEP),
        (limits.MAX_READINGS, lambda count: [[{"pm25": 1}] * count], Reason.TOO_LARGE),
        (limits.MAX_KEYS, lambda count: [numbered(count)], Reason.TOO_LARGE),
        (limits.MAX_DEVICE_LENGTH, lambda size: [{"pm25": 1}, "air/" + "é" * size], Reason.BAD_DEVICE),
        (limits.MAX_TOPIC_LENGTH, lambda size: [{"pm25": 1}, "/roof".rjust(size, "a")], Reason.TOO_LARGE),
    ],
)
def test_a_message_may_reach_a_limit_but_not_pass_it(limit, message, refusal):
    assert readings(*message(limit))[0].values["pm25"] == 1
    assert reason(*message(limit + 1)) is refusal


def test_nesting_beyond_the_parsers_own_limit_has_the_same_reason():
    assert reason(nested(100_000)) is Reason.TOO_DEEP


def test_fields_past_the_limits_are_dropped_but_never_the_models():
    found = values(numbered(200) | {"zz": 2}, inputs=MODEL | {"zz": None})
    assert (len(found), found["zz"]) == (limits.MAX_FIELDS, 2)
    assert values({"pm25": 1, "k" * (limits.MAX_FIELD_LENGTH + 1): 1}) == {"pm25": 1}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("filling", [" ", '"', "\\", "a,a=a "])
def test_long_rubbish_is_refused(family, filling):
    """A pattern that backtracks would not finish on these."""
    payload = filling * (200_000 // len(filling)) + "{"
    assert reason(payload, "air/roof/pm25", format=family) in (Reason.MALFORMED, Reason.BAD_VALUE, Reason.STATUS)


def test_a_memo_stays_within_its_size():
    memo = Memo(str.upper, max_bytes=10_000)
    assert all(memo[f"key {number}"] == f"KEY {number}" and len(memo) < 40 for number in range(1000))
