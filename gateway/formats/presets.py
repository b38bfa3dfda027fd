"""The device families that `format:` can name. A new one is an entry here, with a module if it needs code."""

from datetime import UTC

from gateway.formats import airrohr, rtl_433, tasmota, telegraf, twins
from gateway.formats.documents import bare_value, json_objects_only
from gateway.formats.family import Family, keys
from gateway.formats.influx import line_protocol
from gateway.formats.paths import Path

_DEVICE_KEYS = ("device", "device_id", "node", "node_id", "sensor_id", "serial", "station", "id")
_DEVICE_TAGS = tuple(f"tags.{key}" for key in _DEVICE_KEYS)
_TIME_KEYS = ("time", "timestamp", "ts", "datetime", "epoch", "measured_at", "created_at")

FAMILIES = {
    "json": Family(
        body=telegraf.fields,
        device=_DEVICE_TAGS + _DEVICE_KEYS,
        name=telegraf.name,
        time=_TIME_KEYS,
        free_names=True,
        keeps_unknown=True,
        signed=True,
    ),
    "value": Family(parse=bare_value, free_names=True, keeps_unknown=True, signed=True),
    "tasmota": Family(
        topics=("tele/{device}/SENSOR", "{device}/tele/SENSOR"),
        status=r"(^|/)(stat|cmnd|discovery)/|/(STATE|INFO\d|RESULT|UPTIME|LOGGING|MARGINS|HASS_STATE)$",
        body=tasmota.merged_chips,
        time=("Epoch", "Time"),
        keys=keys(
            pm25="PM2.5 PM2_5",
            pm1="PM1 PM1_0",
            pm10="PM10",
            pm25_cf1="CF2.5",
            pm1_cf1="CF1",
            pm10_cf1="CF10",
            count_0_3="PB0.3",
            count_2_5="PB2.5",
            temperature="Temperature",
            humidity="Humidity",
            pressure="Pressure",
            co2="CarbonDioxide CO2",
        ),
        unit_keys={"temperature": "TempUnit", "pressure": "PressureUnit"},
    ),
    "esphome": Family(
        topics=("{device}/sensor/{field}/state", "esphome/{device}/sensor/{field}/state"),
        status="/(binary_sensor|button|climate|discover|fan|light|number|select|switch)/",
        parse=bare_value,
        free_names=True,
    ),
    "zigbee2mqtt": Family(
        topics=("zigbee2mqtt/{device#}",),
        status="^[^/]+/bridge(/|$)|/bridge/(request|response)/|/[gs]et/",
        parse=json_objects_only,
        time=("last_seen",),
        keys=keys(
            pm25="pm25",
            pm1="pm1",
            pm10="pm10",
            temperature="temperature",
            humidity="humidity",
            pressure="pressure",
            co2="co2",
            voc_index="voc_index",
        ),
    ),
    "airgradient": Family(
        topics=("airgradient/readings/{device}",),
        body=twins.airgradient_means,
        device=("serialno",),
        keys=keys(
            pm25="pm02",
            pm1="pm01",
            pm10="pm10",
            pm25_cf1="pm02Standard",
            pm1_cf1="pm01Standard",
            pm10_cf1="pm10Standard",
            count_0_3="pm003Count pm003_count",
            count_2_5="pm02Count",
            temperature="atmp",
            humidity="rhum",
            co2="rco2",
            voc_index="tvocIndex tvoc_index",
            nox_index="noxIndex nox_index",
        ),
        channels_disagree=twins.airgradient_disagrees,
    ),
    "airrohr": Family(
        topics=("airrohr/{device}",),
        body=airrohr.by_value_type,
        device=("esp8266id", "esp32id"),
        keys=airrohr.KEYS,
    ),
    "ttn": Family(
        topics=("v3/+/devices/{device}/up",),
        status="/devices/[^/]+/(join|down|service|location)(/|$)",
        body=Path("uplink_message.decoded_payload").find,
        device=("end_device_ids.device_id",),
        time=("received_at", "uplink_message.received_at"),
        free_names=True,
        keeps_unknown=True,
    ),
    "chirpstack": Family(
        topics=("application/+/device/{device}/event/up",),
        status="/device/[^/]+/(?!event/up$)(event|command)/",
        body=Path("object").find,
        device=("deviceInfo.devEui",),
        time=("time", "publishedAt"),
        free_names=True,
        keeps_unknown=True,
    ),
    "enviroplus": Family(
        topics=("enviroplus", "enviroplus/{device}"),
        device=("serial",),
        keys=keys(
            pm25="pm25 P2",
            pm1="pm1",
            pm10="pm10 P1",
            temperature="temperature",
            humidity="humidity",
            pressure="pressure:Pa",
            oxidised="oxidised",
            reduced="reduced",
            nh3="nh3",
        ),
    ),
    "enviro": Family(
        topics=("enviro/{device}",),
        body=lambda document: document.get("readings", document),
        device=("nickname",),
        time=("timestamp",),
        zone=UTC,
        keys=keys(
            pm25_cf1="pm2_5",
            pm1_cf1="pm1",
            pm10_cf1="pm10",
            temperature="temperature",
            humidity="humidity",
            pressure="pressure",
        ),
    ),
    "purpleair": Family(
        topics=("purpleair/{device}",),
        body=twins.purpleair_means,
        device=("SensorId",),
        time=("DateTime",),
        zone=UTC,
        keys=keys(
            **{field: field for field in twins.PURPLEAIR_CHANNELS},
            temperature="current_temp_f:F current_temp_f_680:F",
            humidity="current_humidity current_humidity_680",
            pressure="pressure pressure_680",
        ),
        channels_disagree=twins.purpleair_disagrees,
    ),
    "rtl_433": Family(
        topics=("rtl_433/+/events",),
        status="/(states$|devices/)",
        name=rtl_433.name,
        time=("time",),
        keys=rtl_433.KEYS,
        overhears=True,
    ),
    "influx": Family(
        topics=("telegraf/#",),
        parse=line_protocol,
        body=telegraf.fields,
        device=_DEVICE_TAGS,
        name=telegraf.name,
        time=("timestamp",),
        keys=airrohr.CHIP_KEYS,
        free_names=True,
        keeps_unknown=True,
        signed=True,
    ),
}
