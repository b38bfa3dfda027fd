import pytest

from tests.gateway.formats.decoding import reason, values

SPELLINGS = {
    "pm25": "pm25 PM2.5 pm_2_5 pm2p5 pm2_5_atm sds011_pm25 particulate_matter_25m_concentration pm_2_5___g_m__"
    " pm__2_5__m_weight_concentration hall_pm_2_5",
    "pm25_cf1": "pm_2_5_std pm2_5_cf_1 pm25_standard",
    "pm1": "pm1 pm_1_0 pm_1m_weight_concentration",
    "pm10": "pm10 pm_10_0 particulate_matter_100m_concentration",
    "temperature": "temp Temperature bme280_temperature air_temp living_room_temperature",
    "humidity": "rh hum relative_humidity outdoor_humidity",
    "no2": "NO2 nitrogen_dioxide",
}
OTHER_THINGS = (
    "pm_2_5_aqi pm_2_5_corrected corrected_pm25 pm_2_5_24h_average pm_2_5_number_concentration pm_0_3 eco2"
    " particulate_matter_10m_concentration cpu_temperature internal_temperature dew_point_temperature"
    " absolute_humidity humidity_offset sea_level_pressure"
)


@pytest.mark.parametrize("field", SPELLINGS)
def test_usual_spellings_are_recognised(field):
    for name in SPELLINGS[field].split():
        assert values("12", f"roof/sensor/{name}/state", format="esphome") == {field: 12}, name


@pytest.mark.parametrize("name", OTHER_THINGS.split())
def test_a_name_that_only_resembles_a_field_is_not_one(name):
    assert reason("12", f"roof/sensor/{name}/state", format="esphome") == "no_value"
