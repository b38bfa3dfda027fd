"""Find a sensor's `training` section in the config file, and lay the command line's flags over it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gateway.core.errors import InvalidError, UserError
from gateway.core.records import Record
from gateway.core.settings import Name
from gateway.yamlfile import read_yaml
from trainer.data.settings import Training

DEFAULT_CONFIG = Path("config.yaml")


class _Entry(Record):
    """The trainer's part of a sensor's entry. The other keys belong to the gateway."""

    name: Name | None
    bundle: Path | None = None
    training: Training | None = None


@dataclass(frozen=True)
class Sensor:
    """A sensor type as the trainer sees it."""

    name: str | None
    training: Training
    bundle: Path
    """Where its bundle goes by default."""
    lack: str
    """What to tell the user if data is needed and `training` names none."""


def find_sensor(name: str | None, config: Path | None, flags: dict[str, Any]) -> Sensor:
    """Combine the config's entry, if there is one, with flags, which are keyed as the `training` section is."""
    path = config or DEFAULT_CONFIG
    sensors = _sensors(path) if config or (name and path.exists()) else {}
    if config and name is None and len(sensors) == 1:
        [name] = sensors
    if config and sensors and name is None:
        raise UserError(f"{path} has the sensors {', '.join(sensors)}; choose one with --sensor")

    settings = sensors.get(name or "") or {}
    if not isinstance(settings, dict):
        raise UserError(f"{path}: sensors.{name} must hold `key: value` settings")
    try:
        entry = _Entry.read({**settings, "name": name}, path.parent)
    except InvalidError as error:
        lines = (f"{path}: sensors.{name}.{mistake}" for mistake in error.mistakes)
        raise UserError(
            "\n".join(line.replace(f"{path}: sensors.{name}.name:", "--sensor") for line in lines)
        ) from None

    training = _with_flags(entry.training or Training(), flags)
    if name in sensors:
        lack = f"{path}: sensors.{name}.training names no data; set `data` there, or give --data"
    else:
        known = f"{path} has the sensors {', '.join(sensors)}: choose one with --sensor, or " if sensors else ""
        lack = f"no data{f' for {name}' if name else ''}; {known}name a file with --data"
    folder = path.parent if name in sensors else Path()
    return Sensor(name, training, entry.bundle or folder / "models" / (name or "sensor"), lack)


def _sensors(path: Path) -> dict[str, Any]:
    sensors = read_yaml(path).get("sensors") or {}
    if not isinstance(sensors, dict):
        raise UserError(f"{path}: sensors must hold one `name:` entry for each sensor type")
    return sensors


def _with_flags(training: Training, flags: dict[str, Any]) -> Training:
    reference = training.reference.given | flags.get("reference", {})
    try:
        return Training.read(training.given | flags | {"reference": reference})
    except InvalidError as error:
        raise UserError("\n".join(f"on the command line, {mistake}" for mistake in error.mistakes)) from None
