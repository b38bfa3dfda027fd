import pytest

from gateway.formats.paths import Path

DOCUMENT = {"a": {"PM2.5": 1, "b": {"c": 2}}, "x.y": 3, "list": [{"type": "P1", "v": 4}, {"type": 2, "v": 5}, 6]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('a."PM2.5"', 1),
        ("a['PM2.5']", 1),
        ("a.PM2.5", 1),
        ("a.b.c", 2),
        ("x.y", 3),
        ("list[0].v", 4),
        ("list[-1]", 6),
        ("list[type=P1].v", 4),
        ("list[type = 2].v", 5),
        *((text, None) for text in ("a.PM2", "a.b.c.d", "list[3]", "list[type=P9].v", "list.v", "a[0]", "b")),
    ],
)
def test_a_path_finds_its_value_or_nothing(text, expected):
    assert Path(text).find(DOCUMENT) == expected


@pytest.mark.parametrize("text", ["", ".a", "a.", "a..b", "a[", "a[]", 'a."b', "a[0]b", "a." * 40 + "a"])
def test_a_faulty_path_is_refused_with_examples(text):
    with pytest.raises(ValueError, match="write one like"):
        Path(text)
