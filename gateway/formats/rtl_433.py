"""Events of rtl_433, which reports every radio transmitter in range on one topic."""

from gateway.formats.documents import Document
from gateway.formats.family import keys

# `estimated_pm10_0_ug_m3` is left out, since it is not a measurement.
KEYS = keys(
    pm25="pm2_5_ug_m3",
    pm1="pm1_ug_m3 pm1_0_ug_m3",
    pm10="pm10_ug_m3 pm10_0_ug_m3",
    temperature="temperature_C temperature_F:F",
    humidity="humidity",
    pressure="pressure_hPa pressure_inHg:inHg",
    co2="co2_ppm",
)


def name(document: Document) -> str | None:
    """Join model and id, since an id is unique only within a model."""
    parts = (document.get("model"), document.get("id", document.get("channel")))
    return "-".join(str(part) for part in parts if part is not None) or None
