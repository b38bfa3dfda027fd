from itertools import permutations

import pytest

from gateway.core.errors import UserError
from gateway.core.units import MICROGRAMS, conversion, known_unit, quantity_of, standard_unit


def convert(value, source, target, quantity=None):
    gain, offset = conversion(source, target, quantity)
    return value * gain + offset


@pytest.mark.parametrize(
    ("value", "source", "target", "quantity", "expected"),
    [
        (212, "°F", "°C", None, 100),
        (-40, "C", "F", None, -40),
        (273.15, "K", "fahrenheit", None, 32),
        (101_325, "Pa", "hPa", None, 1013.25),
        (760, "mmHg", "kPa", None, 101.325),
        (29.92, "inHg", "mbar", None, 1013.2),
        (0.4, "fraction", "%RH", None, 40),
        (0.012, "mg/m3", "ug/m3", "pm25", 12),
        (100, "ppb", "µg/m³", "no2", 188),
        (196.2, "µg/m³", "ppm", "o3", 0.1),
        (1, "ppm", "mg/m³", "co", 1.145),
        (7, "mV", "mV", None, 7),
    ],
)
def test_known_conversions(value, source, target, quantity, expected):
    assert convert(value, source, target, quantity) == pytest.approx(expected, rel=3e-4)


@pytest.mark.parametrize("units", ["°C °F K", "hPa Pa kPa mmHg inHg", "ppb ppm µg/m³ mg/m³"])
def test_a_detour_changes_nothing(units):
    for a, b, c in permutations(units.split(), 3):
        assert convert(convert(17, a, b, "so2"), b, c, "so2") == pytest.approx(convert(17, a, c, "so2"))


@pytest.mark.parametrize(
    ("source", "target", "quantity", "cure"),
    [("ppb", "µg/m³", "pm25", "µg/m³, mg/m³$"), ("hPa", "°C", None, "°C, °F, K$"), ("mV", "ppb", "no2", "ppb, ppm")],
)
def test_an_impossible_conversion_lists_the_units_that_would_do(source, target, quantity, cure):
    with pytest.raises(UserError, match=cure):
        conversion(source, target, quantity)


def test_either_mu_is_read_and_the_micro_sign_is_written():
    spellings = ["\u00b5g/m\u00b3", "\u03bcg/m\u00b3", "UG/M3", "ug m-3"]
    assert {known_unit(text) for text in spellings} == {"\u00b5g/m\u00b3"}
    assert known_unit("\u2103") == "\u00b0C"


def test_cf1_is_the_same_quantity_under_another_name():
    assert (quantity_of("pm25_cf1"), standard_unit("pm25_cf1")) == ("pm25", MICROGRAMS)
    assert (quantity_of("lux"), standard_unit("lux")) == (None, None)
