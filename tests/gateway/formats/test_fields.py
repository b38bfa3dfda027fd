import pytest

from gateway.core.errors import UserError
from gateway.formats.decoder import Decoder
from gateway.formats.skipped import Reason
from gateway.formats.source import Source
from tests.gateway.formats.decoding import MODEL, reason, values


def test_paths_units_and_scales_cover_any_device():
    payload = {"dust": [{"kind": "fine", "v": 125}], "env": {"t": 283.15, "rh": 0.5}, "gas": {"no2": 0.02}}
    fields = {
        "pm25": {"path": "dust[kind=fine].v", "scale": 0.1},
        "temperature": {"path": "env.t", "unit": "K"},
        "humidity": {"path": "env.rh", "unit": "fraction"},
        "no2": {"path": "gas.no2", "unit": "ppm"},
    }
    assert values(payload, fields=fields) == pytest.approx({"pm25": 12.5, "temperature": 10, "humidity": 50, "no2": 20})


def test_a_named_probe_keeps_the_unit_that_the_message_states():
    payload = {"BME280": {"Temperature": 68}, "DS18B20": {"Temperature": 50}, "TempUnit": "F"}
    found = values(payload, format="tasmota", fields={"temperature": "DS18B20.Temperature"})
    assert found == pytest.approx({"temperature": 10})


def test_another_sensor_never_stands_in_for_a_named_one():
    payload = {"SDS0X1": {"PM2.5": 9, "PM10": 12}}
    assert values(payload, format="tasmota", fields={"pm25": "PMS5003.PM2.5"}) == {"pm10": 12}
    chosen = {"format": "esphome", "fields": {"pm25": "pm_2_5_raw"}, "inputs": MODEL}
    assert values("7", "roof/sensor/pm_2_5_raw/state", **chosen) == {"pm25": 7}
    assert reason("5", "roof/sensor/pm_2_5/state", **chosen) is Reason.NO_VALUE


def test_values_are_converted_to_the_unit_that_the_model_was_trained_on():
    assert values({"co_ppb": 400}, inputs={"co": "ppm"}) == pytest.approx({"co": 0.4})
    assert values({"co": 400}, inputs={"co": "mV"}) == {"co": 400}
    assert values({"temp_f": 50}, inputs={"temp_f": None}) == {"temp_f": 50}


def test_the_exact_name_beats_other_spellings():
    assert values({"temp": 1, "temperature": 2}, inputs=MODEL)["temperature"] == 2


@pytest.mark.parametrize(
    "missing", [None, "nan", "NaN", "null", "unavailable", "unknown", "", "N/A", -999, 65535, 9999]
)
def test_words_and_codes_are_missing(missing):
    assert values({"pm25": missing, "humidity": 0}) == {"humidity": 0}
    assert reason({"pm25": missing}) is Reason.NO_VALUE


@pytest.mark.parametrize("rubbish", [True, [4], {"value": 4}, "4,5", "1_0", "inf", 1e300])
def test_rubbish_is_missing_too_and_an_error_when_nothing_is_left(rubbish):
    assert values({"pm25": rubbish, "humidity": 40}) == {"humidity": 40}
    assert reason({"pm25": rubbish}) is Reason.BAD_VALUE


@pytest.mark.parametrize("code", [{"temperature": -127}, {"temperature": 85}, {"humidity": 255}, {"pressure": 0}])
def test_probes_have_codes_of_their_own(code):
    assert values({"pm25": 1, **code}) == {"pm25": 1}


def test_a_code_in_one_unit_is_a_measurement_in_another():
    assert values({"temp_f": 85}) == pytest.approx({"temperature": 29.4444}, abs=1e-3)


def test_a_raw_signal_may_be_negative_where_firmware_uses_no_such_code():
    assert values({"pm25": -1}) == {"pm25": -1}
    assert reason({"pm25": -1}, format="zigbee2mqtt") is Reason.NO_VALUE


def test_the_config_replaces_the_usual_codes():
    fields = {"pm25": {"missing": -1}}
    assert values({"pm25": 70_000}, fields=fields) == {"pm25": 70_000}
    assert reason({"pm25": -1}, fields=fields) is Reason.NO_VALUE


@pytest.mark.parametrize(
    ("family", "fields", "message"),
    [
        ("airgradient", {"pm25": "pm02Compensated"}, "fields.pm25: .* corrected twice"),
        ("airgradient", {"humidity": "rhumCompensated"}, "fields.humidity: .* corrected twice"),
        ("airgradient", {"pm25": "pm02Standard"}, "is CF=1"),
        ("tasmota", {"pm25": "PMS5003.CF2.5"}, "is CF=1"),
        ("tasmota", {"pm25_cf1": 'PMS5003."PM2.5"'}, "is ATM"),
        ("purpleair", {"pm25_cf1": "pm2_5_atm_b"}, "is ATM"),
        ("enviro", {"pm25": "readings.pm2_5"}, "is CF=1"),
        ("json", {"temperature": {"unit": "hPa"}}, "use one of °C, °F, K"),
        ("tasmota", {"radon": {"scale": 2}}, "add its `path`"),
    ],
)
def test_a_mapping_that_would_give_wrong_numbers_is_refused(family, fields, message):
    with pytest.raises(UserError, match=message):
        Decoder(Source(format=family, fields=fields))


def test_a_source_knows_what_it_cannot_supply():
    enviro = Decoder(Source(format="enviro", fields={"noise": "noise"}))
    assert [enviro.supplies(field) for field in ("pm25_cf1", "noise", "pm25", "no2")] == [True, True, False, False]
    assert Decoder(Source()).supplies("anything")
