"""Sensor.Community's airRohr, which lists its values by `value_type`. P0 is PM1, P1 is PM10 and P2 is PM2.5."""

from gateway.formats.documents import Document
from gateway.formats.family import keys

_COUNTERS = ("SDS", "PMS", "SPS30", "HPM", "NPM", "IPS")

CHIP_KEYS = keys(
    pm25=" ".join(f"{chip}_P2" for chip in _COUNTERS),
    pm1=" ".join(f"{chip}_P0" for chip in _COUNTERS),
    pm10=" ".join(f"{chip}_P1" for chip in _COUNTERS),
    temperature="BME280_temperature SHT3X_temperature HTU21D_temperature",
    humidity="BME280_humidity SHT3X_humidity HTU21D_humidity",
    pressure="BME280_pressure:Pa BMP280_pressure:Pa BMP_pressure:Pa",
    co2="SCD30_co2_ppm",
)
"""The keys that mean the same wherever they turn up, as in the firmware's Influx lines."""

# The DHT22's keys have no prefix. Nor has any key in what the firmware posts to Sensor.Community itself.
KEYS = CHIP_KEYS | keys(
    pm25="P2",
    pm1="P0",
    pm10="P1",
    temperature="temperature SCD30_temperature BMP280_temperature BMP_temperature DS18B20_temperature",
    humidity="humidity SCD30_humidity",
)


def by_value_type(document: Document) -> Document:
    """Turn the list of values into an object."""
    listed = document.get("sensordatavalues")
    if type(listed) is not list:
        return {}
    values = {str(item.get("value_type")): item.get("value") for item in listed if type(item) is dict}
    if "durP1" in values:  # A Shinyei PPD42, whose `P1` and `P2` are counts.
        return {f"PPD_{key}" if key in ("P1", "P2") else key: value for key, value in values.items()}
    return values
