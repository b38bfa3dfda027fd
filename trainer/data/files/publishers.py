"""The makers and agencies whose downloads are known by their headers. A new one is an entry in `PUBLISHERS`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from gateway.formats.names import plain
from trainer.data.text.headers import Header


@dataclass(frozen=True, eq=False)
class Publisher:
    """What a download leaves unsaid. Headers are spelled as `plain` reduces them."""

    name: str = ""
    marks: str = ""
    """The headers that give it away, separated by spaces."""
    meanings: Mapping[str, str] = field(default_factory=dict)
    """Its headers or parameters, each with a header that says the same in standard words."""
    maker: bool = False
    """Its files are a sensor's log, most of whose columns are no use as inputs."""
    twins: bool = False
    """It has PurpleAir's channels A and B."""
    lag: float = 0
    """The parts of one message stand in rows of their own, up to so many seconds apart."""
    device: str | None = None
    monitor: str = ""
    """For a message: the columns that only together tell its instruments apart."""
    zone: str | None = None
    stamps_end: bool = False
    valid: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """A filter, as `where` takes it."""

    def explained(self, header: Header) -> Header:
        """Give a header the field that it stands for. Its text stays, so that settings can still name it."""
        meaning = self.meanings.get(plain(header.text))
        return replace(Header.of(meaning, header.unit), text=header.text) if meaning else header


UNKNOWN = Publisher()

_EEA_VALID = {"Validity": ("1", "2", "3", "4")}

PUBLISHERS = (
    Publisher(
        "a PurpleAir SD card's log",
        "utcdatetime mac_address current_temp_f",
        {"current_temp_f": "temperature (°F)", "current_humidity": "humidity"},
        maker=True,
        twins=True,
        device="mac_address",
    ),
    Publisher(
        "a PurpleAir download",
        "time_stamp sensor_index",
        {"temperature": "temperature (°F)", "temperature_a": "temperature (°F)", "humidity_a": "humidity"},
        maker=True,
        twins=True,
    ),
    Publisher(
        "an AirGradient export",
        "utc_date_time pm2_5_ug_m3_raw",
        {
            "pm2_5_ug_m3_raw": "pm25 (µg/m³)",
            "0_3um_particle_count": "count_0_3",
            "co2_ppm_raw": "co2 (ppm)",
            "temperature_c_raw": "temperature (°C)",
            "temperature_f_raw": "temperature (°F)",
            "humidity_raw": "humidity",
        },
        maker=True,
    ),
    Publisher(
        "Sensor.Community's archive",
        "sensor_id sensor_type location lat lon timestamp",
        {"p0": "pm1", "p1": "pm10", "p2": "pm25", "pressure": "pressure (Pa)"},
        maker=True,
        lag=30,
        device="location",  # each chip of a station has a `sensor_id` of its own
        zone="UTC",
    ),
    Publisher(
        "the US EPA's AQS",
        "state_code county_code site_num poc parameter_name sample_measurement",
        {
            "pm2_5_local_conditions": "pm25",
            "acceptable_pm2_5_aqi_speciation_mass": "pm25",
            "pm10_total_0_10um_stp": "pm10",
            "pm10_lc": "pm10",
            "outdoor_temperature": "temperature",
        },
        monitor="State Code, County Code, Site Num and POC",
    ),
    Publisher("an AirNow-Tech export", "site_aqs param poc qc_code", monitor="Site and POC", valid={"QC Code": ("0",)}),
    Publisher("an OpenAQ download", "location_id parameter value datetimeutc", stamps_end=True),
    Publisher("OpenAQ's archive", "location_id sensors_id parameter value datetime", stamps_end=True),
    Publisher(
        "an EEA download",
        "samplingpoint pollutant start value validity",
        {"1": "so2", "5": "pm10", "7": "o3", "8": "no2", "10": "co", "38": "no", "6001": "pm25", "6002": "pm1"},
        device="Samplingpoint",
        zone="UTC+1",
        valid=_EEA_VALID,
    ),
    Publisher(
        "an EEA time series",
        "airqualitystation airpollutant concentration datetimebegin validity",
        device="AirQualityStation",
        valid=_EEA_VALID,
    ),
)


def publisher_of(headers: Iterable[Header]) -> Publisher:
    """Recognise a sheet's publisher, or return `UNKNOWN`."""
    names = {plain(header.text) for header in headers}
    return next((publisher for publisher in PUBLISHERS if names.issuperset(publisher.marks.split())), UNKNOWN)
