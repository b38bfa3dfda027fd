"""Home Assistant's MQTT discovery: a value, an AQI and a problem sensor for each device."""

import re
from typing import Any

from gateway.core.pipeline import Pipeline
from gateway.core.quality import SIGNAL_FAULTS, Quality, words
from gateway.core.units import MICROGRAMS
from gateway.outputs.messages import payload_of

EXPIRE_AFTER = 3 * 3600
"""A backstop. Availability topics normally report a silent device much sooner."""

_CLASSES = {
    "pm1": ("PM1", "pm1", MICROGRAMS),
    "pm25": ("PM2.5", "pm25", MICROGRAMS),
    "pm10": ("PM10", "pm10", MICROGRAMS),
    "co": ("CO", "carbon_monoxide", "ppm"),
    "co2": ("CO₂", "carbon_dioxide", "ppm"),
    "no": ("NO", "nitrogen_monoxide", MICROGRAMS),
    "no2": ("NO₂", "nitrogen_dioxide", MICROGRAMS),
    "o3": ("O₃", "ozone", MICROGRAMS),
    "so2": ("SO₂", "sulphur_dioxide", MICROGRAMS),
}
"""Label, device class, and the unit that all versions accept for it. With another unit, the class is left out."""

_PROBLEMS = words(SIGNAL_FAULTS | Quality.HUMIDITY_SATURATED | Quality.DRIFT | Quality.REFERENCE_ERROR)
_ENTITIES = {"value": "sensor", "aqi": "sensor", "problem": "binary_sensor"}


def birth_topic(prefix: str) -> str:
    """Return where Home Assistant says `online` when it starts."""
    return f"{prefix}/status"


def config_topics(prefix: str, sensor: str, device: str) -> dict[str, str]:
    """Return each entity's discovery topic."""
    node = _node(sensor, device)
    return {entity: f"{prefix}/{component}/{node}/{entity}/config" for entity, component in _ENTITIES.items()}


def configs(
    pipeline: Pipeline, sensor: str, device: str, *, state: str, availability: list[str], expire_after: float
) -> dict[str, bytes]:
    """Return each entity's discovery payload."""
    manifest, node = pipeline.manifest, _node(sensor, device)
    label, device_class, usual_unit = _CLASSES.get(manifest.quantity or "", (manifest.quantity or "Value", None, None))
    entities: dict[str, dict[str, Any]] = {
        "value": {
            "name": label,
            "device_class": device_class if manifest.target.unit == usual_unit else None,
            "unit_of_measurement": manifest.target.unit,
            "state_class": "measurement",
            "suggested_display_precision": 1 if manifest.target.scale >= 2 else 3,
            "value_template": _unless_cleared("value_json.value"),
        },
        "problem": {
            "name": "Problem",
            "device_class": "problem",
            "entity_category": "diagnostic",
            "value_template": _unless_cleared(
                f"'ON' if value_json.quality | select('in', {list(_PROBLEMS)}) | list else 'OFF'"
            ),
            "json_attributes_topic": state,
            "json_attributes_template": "{{ {'quality': (value_json | default({})).get('quality')} | tojson }}",
        },
    }
    if pipeline.has_aqi:
        template = _unless_cleared("value_json.aqi")  # null renders as None, which Home Assistant shows as unknown
        entities["aqi"] = {
            "name": "US AQI",
            "device_class": "aqi",
            "state_class": "measurement",
            "value_template": template,
        }
    shared = {
        "state_topic": state,
        "availability": [{"topic": topic} for topic in availability],
        "availability_mode": "all",
        "expire_after": round(expire_after),
        "device": {"identifiers": [node], "name": device, "model": sensor, "sw_version": manifest.model_id},
        "origin": {"name": "Calibrair"},
    }
    whole = {entity: own | shared | {"unique_id": f"{node}-{entity}"} for entity, own in entities.items()}
    return {entity: payload_of({k: v for k, v in keys.items() if v is not None}) for entity, keys in whole.items()}


def _unless_cleared(expression: str) -> str:
    """Render nothing, which Home Assistant ignores, for the empty message that clears a retained one."""
    return f"{{% if value_json is defined %}}{{{{ {expression} }}}}{{% endif %}}"


def _node(sensor: str, device: str) -> str:
    """Ids allow only letters, digits, `_` and `-`. All but the first two become `_hex_`, so that none collide."""
    safe = (re.sub(r"[^A-Za-z0-9]", lambda found: f"_{ord(found[0]):x}_", name) for name in (sensor, device))
    return "calibrair-{}-{}".format(*safe)
