import pytest

from gateway.core.spelling import duration, iso, parse_duration, parse_moment, rough_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("30s", 30), ("10min", 600), ("10 Minutes", 600), (".5h", 1800), ("-1h", -3600), (" 2 days", 172_800)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    ("seconds", "exact", "rough"),
    [
        (0.5, "0.5s", "0.5 seconds"),
        (145, "145s", "2.4 minutes"),
        (3600, "1h", "1 hour"),
        (5400, "90min", "1.5 hours"),
        (58 * 86_400, "58d", "58 days"),
        (-3600, "-1h", "0 seconds"),
    ],
)
def test_a_duration_is_spelled_exactly_or_roughly(seconds, exact, rough):
    assert (duration(seconds), rough_duration(seconds)) == (exact, rough)
    assert parse_duration(exact) == seconds


@pytest.mark.parametrize("text", ["", "h", "1.2.3", "5ms", "1 month", "1h30"])
def test_other_durations_are_refused_with_an_example(text):
    with pytest.raises(ValueError, match="10min"):
        parse_duration(text)


@pytest.mark.parametrize("text", ["2026-03-14", "20260314", "2026/03/14", "2026.03.14 00:00", "2026-03-14t01:00+01:00"])
def test_times(text):
    assert iso(parse_moment(text)) == "2026-03-14T00:00:00Z"


@pytest.mark.parametrize("text", ["", "03/04/2026", "1969-01-01", "2026-02-30"])
def test_other_times_are_refused_with_an_example(text):
    with pytest.raises(ValueError, match="year first"):
        parse_moment(text)
