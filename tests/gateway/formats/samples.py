"""Invented messages in each family's layout, and what they mean. Those with a time were sent at `NOON`, in Prague."""

from typing import NamedTuple

from tests.gateway.formats.decoding import NOON


class Sample(NamedTuple):
    format: str
    topic: str
    payload: object
    device: str
    time: float | None
    values: dict


def air(pm25=None, temperature=None, humidity=None, **others):
    usual = {"pm25": pm25, "temperature": temperature, "humidity": humidity}
    return {name: value for name, value in usual.items() if value is not None} | others


def tasmota(expected, time="2026-06-09T14:00:00", **chips):
    return Sample("tasmota", "tele/roof/SENSOR", {"Time": time, **chips}, "roof", NOON, expected)


def airgradient(expected, **payload):
    return Sample("airgradient", "airgradient/readings/0cb8", {"wifi": -50, **payload}, "0cb8", None, expected)


def airrohr(expected, **listed):
    items = [{"value_type": key, "value": value} for key, value in listed.items()]
    return Sample("airrohr", "airrohr/in", {"esp8266id": "5512", "sensordatavalues": items}, "5512", None, expected)


def ttn(expected, topic="v3/valley@ttn/devices/weir/up", **decoded):
    payload = {
        "end_device_ids": {"device_id": "weir", "dev_eui": "00AA"},
        "received_at": "2026-06-09T12:00:00.000000321Z",
        "uplink_message": {"f_port": 1, "decoded_payload": decoded},
    }
    return Sample("ttn", topic, payload, "weir", NOON, expected)


def purpleair(expected, **keys):
    payload = {"SensorId": "84:f3:b:1:2:c", "DateTime": "2026/06/09T12:00:00z", "pm2.5_aqi": 57, **keys}
    return Sample("purpleair", "purpleair/yard", payload, "84:f3:b:1:2:c", NOON, expected)


def rtl_433(expected, time="2026-06-09 14:00:00", **keys):
    payload = {"time": time, "model": "Fineoffset-WH0290", "id": 77, "battery_ok": 0.8, **keys}
    return Sample("rtl_433", "rtl_433/shed/events", payload, "Fineoffset-WH0290-77", NOON, expected)


def influx(line, device, time, expected):
    return Sample("influx", "telegraf/shed/air", line, device, time, expected)


SAMPLES = {
    "json": Sample(
        "json", "air/roof", {"time": "2026-06-09T12:00:00Z", "pm25": 0, "rh": 61.5}, "roof", NOON, air(0, None, 61.5)
    ),
    "json with the owner's names": Sample(
        "json",
        "air",
        {"deviceId": 7, "PM2.5": "4.5", "temp_f": 50, "we": -3, "rssi": -70},
        "7",
        None,
        air(4.5, 10, we=-3),
    ),
    "json from Adafruit's library": Sample(
        "json",
        "air/roof",
        {"pm10 env": 1, "pm25 env": 2, "pm100 env": 3, "pm25 standard": 4},
        "roof",
        None,
        air(2, pm1=1, pm10=3, pm25_cf1=4),
    ),
    "json from Telegraf": Sample(
        "json",
        "telegraf/shed/air",
        {"metrics": [{"name": "air", "tags": {"host": "shed", "node": "n4"}, "fields": air(9), "timestamp": NOON}]},
        "n4",
        NOON,
        air(9),
    ),
    "value": Sample("value", "air/roof/pm25", "6.5\n", "roof", None, air(6.5)),
    "value from Home Assistant": Sample(
        "value", "ha/sensor/back_door_humidity/state", "40", "back_door", None, air(humidity=40)
    ),
    "tasmota": tasmota(
        air(30, 18.5, 55, pm25_cf1=33, count_0_3=4100),
        SHT3X={"Temperature": 18.5, "Humidity": 55, "DewPoint": 9.3},
        PMS5003={"CF2.5": 33, "PM2.5": 30, "PB0.3": 4100},
        TempUnit="C",
    ),
    "tasmota in Fahrenheit and mmHg": tasmota(
        air(None, 25, pressure=999.918), BMP280={"Temperature": 77, "Pressure": 750}, TempUnit="F", PressureUnit="mmHg"
    ),
    "tasmota with an SPS30 and Time 2": tasmota(
        air(2.25, pm1=2), NOON, SPS30={"PM1_0": 2, "PM2_5": 2.25, "NCPM2_5": 17}
    ),
    "tasmota with a SEN55 and an offset": tasmota(
        air(3, 20, 40), "2026-06-09T07:00:00-05:00", SEN5X={"PM2.5": 3, "PM4": 4, "Temperature": 20, "Humidity": 40}
    ),
    "tasmota with several thermometers": tasmota(
        air(None, 11, 70),
        ESP32={"Temperature": 53},
        DS18B20={"Temperature": 9},
        BME280_76={"Temperature": 11, "Humidity": 70},
        BME280_77={"Temperature": 12, "Humidity": 60},
    ),
    "tasmota with a failed probe": tasmota(air(5), AM2301={"Temperature": None, "Humidity": None}, SDS0X1={"PM2.5": 5}),
    "tasmota with a bare nan": Sample(
        "tasmota", "roof/tele/SENSOR", '{"DHT11":{"Humidity":nan},"SDS0X1":{"PM2.5":999.9}}', "roof", None, air(999.9)
    ),
    "esphome": Sample("esphome", "roof/sensor/pm_2_5/state", "0", "roof", None, air(0)),
    "esphome with the owner's words": Sample(
        "esphome", "roof/sensor/north_wall_temperature/state", "-7.5", "roof", None, air(temperature=-7.5)
    ),
    "zigbee2mqtt": Sample(
        "zigbee2mqtt",
        "zigbee2mqtt/school/room 2",
        {"pm25": 4, "temperature": 22, "humidity": None, "linkquality": 90, "last_seen": NOON * 1000},
        "school/room 2",
        NOON,
        air(4, 22),
    ),
    "airgradient": airgradient(
        air(40, 15, 66, pm25_cf1=52, count_2_5=9),
        pm02=40,
        pm02Standard=52,
        pm02Compensated=27,
        pm02Count=9,
        atmp=15,
        atmpCompensated=13,
        rhum=66,
        rhumCompensated=80,
    ),
    "airgradient with error codes": airgradient(air(2), pm02=2, atmp=-1001, rhum=-1, rco2=-1, tvoc_index=-1),
    "airgradient with channels only": airgradient(air(5, 8), channels={"1": {"pm02": 4, "atmp": 8}, "2": {"pm02": 6}}),
    "airrohr": airrohr(
        air(7.1, 3.5, 90, pm10=15, pressure=990),
        SDS_P1="15.00",
        SDS_P2="7.10",
        temperature="5.00",
        BME280_temperature="3.50",
        BME280_humidity="90.00",
        BME280_pressure="99000.00",
    ),
    "airrohr with a Honeywell": airrohr(air(6, pm10=8), HPM_P1="8.00", HPM_P2="6.00", BME280_temperature="-128.0"),
    "airrohr without prefixes": airrohr(air(6, pm10=8), P1="8.00", P2="6.00"),
    "airrohr with a PPD42": airrohr(air(humidity=50), durP1="90210", P1="160.2", P2="0.62", humidity="50.0"),
    "ttn": ttn(air(12, 4, 77), pm2_5=12, TempC_SHT=4, Hum_SHT=77, BatV=3.1),
    "ttn with Cayenne and no tenant": ttn(
        air(None, 4, 77), "v3/valley/devices/weir/up", temperature_1=4, relative_humidity_2=77, pm25=65535
    ),
    "chirpstack": Sample(
        "chirpstack",
        "application/12ab/device/00aa/event/up",
        {"time": "2026-06-09T12:00:00+00:00", "deviceInfo": {"devEui": "00aa", "deviceName": "W"}, "object": air(3)},
        "00aa",
        NOON,
        air(3),
    ),
    "enviroplus": Sample(
        "enviroplus", "enviroplus", air(3, 19, pressure=99000, serial="1f"), "1f", None, air(3, 19, pressure=990)
    ),
    "enviroplus, first script": Sample("enviroplus", "enviroplus/hut", {"P1": 9, "P2": 7}, "hut", None, air(7, pm10=9)),
    "enviro": Sample(
        "enviro",
        "enviro/hut",
        {"nickname": "hut", "timestamp": "2026-06-09T12:00:00Z", "readings": {"pm2_5": 14, "humidity": 48}},
        "hut",
        NOON,
        air(humidity=48, pm25_cf1=14),
    ),
    "purpleair": purpleair(
        air(15, 30, 22, pm25_cf1=17),
        pm2_5_atm=14,
        pm2_5_atm_b=16,
        pm2_5_cf_1=16.5,
        pm2_5_cf_1_b=17.5,
        current_temp_f=86,
        current_humidity=22,
        current_humidity_680=29,
    ),
    "purpleair with one channel": purpleair(air(14, 10), pm2_5_atm=14.0, current_temp_f_680=50),
    "purpleair with a dead channel": purpleair(air(14), pm2_5_atm="nan", pm2_5_atm_b=14.0),
    "rtl_433": rtl_433(air(11), pm2_5_ug_m3=11, estimated_pm10_0_ug_m3=12),
    "rtl_433 with time:unix": rtl_433(air(11, 5), f"{NOON:.6f}", pm2_5_ug_m3=11, temperature_F=41),
    "influx": influx(
        f"air,host=shed,node=n4 pm25=8.5,humidity=61i {NOON:.0f}000000000\n", "n4", NOON, air(8.5, None, 61)
    ),
    "influx with escapes": influx(r'air,node=n\ 4\,b note="a \"b\", c=1",ok=t,pm25=1e1', "n 4,b", None, air(10)),
    "influx without a device tag": influx(f"air,site=dam,host=h,mast=2 pm25=1u {NOON:.0f}\r\n", "2-dam", NOON, air(1)),
    "influx from an airRohr": influx("feinstaub,node=esp8266-5 SDS_P2=3,signal=-80", "esp8266-5", None, air(3)),
}
