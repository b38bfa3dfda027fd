import pytest

from trainer.report.wording import figure, fixed, percent


@pytest.mark.parametrize(
    ("spell", "number", "text"),
    [
        (figure, 9.996, "10.0"),
        (figure, 12345.6, "12,346"),
        (figure, -0.012345, "\u22120.0123"),
        (figure, 1e-15, "0"),
        (figure, 3e20, "3.0e+20"),
        (figure, float("nan"), "\u2013"),
        (fixed, -0.0001, "0.000"),
        (fixed, -4000, "< \u221210"),
        (percent, 0.001, "< 1%"),
        (percent, 0.999, "> 99%"),
        (percent, 1, "100%"),
    ],
)
def test_spelling(spell, number, text):
    assert spell(number) == text
