import pytest

from gateway.core.spelling import iso, parse_duration, parse_moment


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("30s", 30), ("10min", 600), ("10 Minutes", 600), (".5h", 1800), ("-1h", -3600), (" 2 days", 172_800)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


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
