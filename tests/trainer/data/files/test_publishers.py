"""Simulated readings in the layouts that makers and agencies publish give the tidy file's result."""

import pandas as pd
import pytest

from gateway.core.errors import UserError
from gateway.formats.twins import purpleair_means
from tests.rigs.colocations import assert_holds, read, said, save, tidy

AIR = tidy(devices=1)
TIME, PM, RH = AIR["time"], AIR["pm25"], AIR["humidity"]
FAHRENHEIT = AIR["temperature"] * 1.8 + 32
HOUR = pd.Timedelta("1h")
ISO = "%Y-%m-%dT%H:%M:%SZ"


def table(header, *columns):
    return pd.DataFrame(dict(zip(header.split(","), columns, strict=True)))


SD_CARD = table(
    "UTCDateTime,mac_address,firmware_ver,current_temp_f,current_humidity,pm2_5_cf_1,pm2_5_atm,pm2_5_cf_1_b,pm2_5_atm_b",
    *(TIME.dt.strftime("%Y/%m/%dT%H:%M:%Sz"), "7", 7.02, FAHRENHEIT, RH, 2 * PM, PM * 1.1, 2 * PM, PM * 0.9),
)
LOGS = {
    "PurpleAir SD card": SD_CARD,
    "PurpleAir by channel": table(
        "time_stamp,sensor_index,humidity_a,temperature_a,pm2.5_atm_a,pm2.5_atm_b",
        *(TIME.dt.strftime(ISO), 7, RH, FAHRENHEIT, PM * 1.1, PM * 0.9),
    ),
    "PurpleAir averaged": table(
        "time_stamp,sensor_index,humidity,temperature,pm2.5_atm", TIME.astype("int64") // 10**6, 7, RH, FAHRENHEIT, PM
    ),
    "AirGradient": table(
        "Location ID,Sensor ID,Local Date/Time,UTC Date/Time,PM2.5 (μg/m³) raw,PM2.5 (μg/m³) corrected,"
        "Temperature (°C) raw,Temperature (°C) corrected,Humidity (%) raw,PM10 (μg/m³)",
        *(123, 7, TIME + 7 * HOUR, TIME.dt.strftime(ISO), PM, PM / 2, AIR["temperature"], 20, RH, 2 * PM),
    ),
}

AQS = table(
    "State Code,County Code,Site Num,POC,Parameter Name,Date Local,Time Local,Date GMT,Time GMT,Sample Measurement,"
    "Units of Measure",
    *("08", "031", "0002", 3, "PM2.5 - Local Conditions"),
    *(times.dt.strftime(part) for times in (TIME - 7 * HOUR, TIME) for part in ("%Y-%m-%d", "%H:%M")),
    *(AIR["reference"], "Micrograms/cubic meter (LC)"),
)
EEA = table(
    "Samplingpoint,Pollutant,Start,End,Value,Unit,Validity,ResultTime",
    *("DE/SPO.1", 6001, TIME + HOUR, TIME + 2 * HOUR, AIR["reference"], "ug.m-3", 1, TIME.max()),
)
EEA_SERIES = table(
    "AirQualityStation,AirPollutant,Concentration,UnitOfMeasurement,DatetimeBegin,DatetimeEnd,Validity",
    *("STA.1", "PM2.5", AIR["reference"], "µg/m3"),
    *((TIME + hours * HOUR).dt.strftime("%Y-%m-%d %H:%M:%S +01:00") for hours in (1, 2)),
    2,
)
AIRNOW_TECH = table(
    "Site,Site AQS,Param,POC,Date (UTC),Time (UTC),Value,Unit,QC Code",
    *("Creek", 370630099, "PM2.5-88101", 1, TIME.dt.strftime("%m/%d/%Y"), TIME.dt.strftime("%H:%M")),
    *(AIR["reference"], "UG/M3", 0),
)
OPENAQ = table(
    "location_id,parameter,value,unit,datetimeUtc", 9, "pm25", AIR["reference"], "µg/m³", (TIME + HOUR).dt.strftime(ISO)
)
REFERENCES = {
    "aqs.csv": pd.concat([AQS.assign(**{"Parameter Name": "PM10 - LC", "Sample Measurement": 99}), AQS]),
    "airnow-tech.csv": pd.concat([AIRNOW_TECH, AIRNOW_TECH[:5].assign(Value=0, **{"QC Code": 9})]),
    "openaq.csv": pd.concat([OPENAQ.assign(parameter="o3", unit="ppm", value=0.03), OPENAQ]),
    "openaq-archive.csv": OPENAQ.rename(columns={"datetimeUtc": "datetime"}).assign(sensors_id=4),
    "eea.parquet": pd.concat([EEA, EEA[:5].assign(Value=0, Validity=-1), EEA.assign(Pollutant=5, Value=99)]),
    "eea.csv": pd.concat([EEA_SERIES, EEA_SERIES[:5].assign(Concentration=0, Validity=-99)]),
}


@pytest.fixture
def reference(tmp_path):
    return {"data": save(tmp_path / "reference.csv", AIR[["time", "reference"]]), "timezone": "UTC"}


@pytest.fixture
def sensor(tmp_path):
    return save(tmp_path / "sensor.csv", AIR.drop(columns="reference"))


@pytest.mark.parametrize("maker", LOGS)
@pytest.mark.parametrize("saved", [{}, {"sep": ";", "decimal": ","}])
def test_a_makers_log_gives_the_gateways_fields(tmp_path, reference, maker, saved):
    assert_holds(read(save(tmp_path / "log.csv", LOGS[maker], **saved), reference=reference), AIR.assign(device="7"))


def test_a_sensor_community_station_is_one_device(tmp_path, reference):
    header = "sensor_id,sensor_type,location,lat,lon,timestamp"
    particles = table(f"{header},P1,durP1,P2", 1, "SDS011", 7, 42.6, 23.3, TIME, 2 * PM, "", PM)
    later = TIME + pd.Timedelta("2s")
    weather = table(f"{header},temperature,humidity", 2, "DHT22", 7, 42.6, 23.3, later, AIR["temperature"], RH)
    files = [save(tmp_path / f"{name}.csv", rows, sep=";") for name, rows in (("sds", particles), ("dht", weather))]
    assert_holds(read(files, reference=reference, timezone="Europe/Sofia"), AIR.assign(device="7"))
    assert read(files, reference=reference, quantity="pm10").table["pm10"].tolist() == (2 * PM).tolist()


def test_purpleair_channels_are_screened_as_the_gateway_screens_them(tmp_path, reference):
    log = SD_CARD.copy()
    log.loc[3, "pm2_5_atm_b"], log.loc[4, "pm2_5_cf_1"], log.loc[5, "pm2_5_atm"] = 3000, 3000, None
    path = save(tmp_path / "log.csv", log)
    found = read(path, reference=reference, inputs=["pm25_cf1", "pm25"])
    served = pd.DataFrame(map(purpleair_means, log.to_dict("records")))[["pm25_cf1", "pm25"]].dropna()
    assert found.table[["pm25_cf1", "pm25"]].to_numpy() == pytest.approx(served.to_numpy())
    assert "Left out 2 rows in which channels A and B disagree" in said(found)
    assert read(path, reference=reference, inputs={"pm25": "pm2_5_atm_b"}).table["pm25"].count() == len(log)


@pytest.mark.parametrize("name", REFERENCES)
def test_an_agencys_download_needs_no_settings(tmp_path, sensor, name):
    assert_holds(read(sensor, reference={"data": save(tmp_path / name, REFERENCES[name])}), AIR)


def test_settings_outrank_a_publishers_habits(tmp_path, sensor):
    moved = save(tmp_path / "a.csv", OPENAQ.assign(datetimeUtc=TIME.dt.strftime(ISO)))
    assert_holds(read(sensor, reference={"data": moved, "stamp": "start"}), AIR)
    doubted = save(tmp_path / "b.parquet", EEA.assign(Validity=-1))
    assert_holds(read(sensor, reference={"data": doubted, "where": {"validity": -1}}), AIR)


def test_local_days_are_not_taken_for_utc_days(tmp_path):
    log, days = save(tmp_path / "log.csv", SD_CARD), AIR.groupby((TIME - 7 * HOUR).dt.date)["reference"].mean()
    reference = {"data": save(tmp_path / "daily.csv", days.reset_index())}
    with pytest.raises(UserError, match=r"reference's times carry no offset.*--reference-timezone"):
        read(log, reference=reference)
    paired = read(log, reference=reference | {"timezone": "UTC-7"}).table["reference"]
    assert paired[7:31].tolist() == pytest.approx([AIR["reference"][7:31].mean()] * 24)


def test_another_pollutant_is_not_taken_for_the_reference(tmp_path, sensor):
    with pytest.raises(UserError, match="is the reference for pm25"):
        read(sensor, reference={"data": save(tmp_path / "a.parquet", EEA.assign(Pollutant=5))})


def test_a_national_file_asks_for_one_monitor(tmp_path, sensor):
    path = save(tmp_path / "a.csv", pd.concat([AQS, AQS.assign(**{"County Code": "001", "Sample Measurement": 99})]))
    with pytest.raises(UserError, match=r"--reference-where\) its State Code, County Code"):
        read(sensor, reference={"data": path})
    assert_holds(read(sensor, reference={"data": path, "where": {"County Code": "31"}}), AIR)
