"""A config file and its bundles -> a network, or a list of every mistake by key."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gateway.bundle import load_bundle, read_manifest
from gateway.config import Config, Sensor
from gateway.core.calibrator import Calibrator
from gateway.core.errors import InvalidError, UserError
from gateway.core.manifest import Manifest
from gateway.core.spelling import counted
from gateway.core.topics import Pattern, overlap
from gateway.feed import DeviceFeed, Feed, ReferenceFeed, filters_of, measure_of
from gateway.fleet import Fleet
from gateway.health import Health
from gateway.network import Network
from gateway.outputs.topics import OwnTopics
from gateway.yamlfile import read_yaml


@dataclass(frozen=True)
class Assembly:
    """A valid config, and the empty network that it describes."""

    config: Config
    network: Network


class _Findings(list[str]):
    @contextmanager
    def under(self, prefix: str) -> Iterator[None]:
        """Note a mistake and carry on."""
        try:
            yield
        except UserError as error:
            self.append(f"{prefix}{error}")

    def refusal(self, path: Path) -> UserError:
        """List all mistakes."""
        return UserError("\n  ".join([f"{path} has {counted(len(self), 'mistake')}:", *self]))


def load_config(path: Path) -> Config:
    """Read a config without loading its bundles."""
    findings = _Findings()
    if config := _validate(read_yaml(path), path, findings):
        return config
    raise findings.refusal(path)


def load_feeds(path: Path) -> tuple[Config, list[list[Feed]]]:
    """Read a config and each sensor type's feeds, for looking at messages. A bundle need not exist yet."""
    config, findings, feeds = load_config(path), _Findings(), []
    for name, sensor in config.sensors.items():
        with findings.under(f"sensors.{name}."):
            if not _is_for_training_only(sensor):
                feeds.append(_feeds(name, sensor, manifest_if_any(sensor), findings))
    if findings:
        raise findings.refusal(path)
    return config, feeds


def manifest_if_any(sensor: Sensor) -> Manifest | None:
    """Read the sensor's manifest, where it has a sound one."""
    with suppress(UserError):
        return read_manifest(sensor.bundle) if sensor.bundle else None
    return None


def assemble(path: Path, health: Health, *, allow_simulated: bool = True, logs_in: bool = False) -> Assembly:
    """Check everything that can be checked without a broker. With `logs_in`, that includes the login's files."""
    document, findings = read_yaml(path), _Findings()
    config = _validate(document, path, findings)
    feeds: dict[Fleet, list[Feed]] = {}
    for name, sensor in (config.sensors if config else _valid_sensors(document, path)).items():
        with findings.under(f"sensors.{name}."):
            if _is_for_training_only(sensor):
                continue
            calibrator = _load(sensor.bundle, allow_simulated) if sensor.bundle else None
            manifest = calibrator.manifest if calibrator else None
            own = _feeds(name, sensor, manifest, findings)
            _check_supply(sensor, own[-1], manifest)
            feeds[_fleet(name, sensor, calibrator, config.max_devices if config else 1)] = own
    if config:
        findings += _topic_mistakes(config, feeds)
        if not feeds and not findings:
            findings.append("sensors: none has a `topic` or a `format`, so there is nothing to read; add one")
    if config and logs_in:
        with findings.under(""):
            config.mqtt.login()
    if findings or not config:
        raise findings.refusal(path)
    return Assembly(config, Network(feeds, health))


def _validate(document: dict[str, Any], path: Path, findings: _Findings) -> Config | None:
    try:
        return Config.read(document, path.parent)
    except InvalidError as error:
        findings += error.mistakes
        return None


def _valid_sensors(document: dict[str, Any], path: Path) -> dict[str, Sensor]:
    """Pick out the sections that are sound in a faulty config, so that their bundles are checked too."""
    sections, sensors = document.get("sensors"), {}
    for name, section in sections.items() if isinstance(sections, dict) else ():
        with suppress(InvalidError):
            sensors[name] = Sensor.read(section, path.parent)
    return sensors


def _is_for_training_only(sensor: Sensor) -> bool:
    return sensor.training is not None and not {"topic", "format"} & sensor.given.keys()


def _load(folder: Path, allow_simulated: bool) -> Calibrator:
    try:
        folder.stat()
        calibrator = load_bundle(folder)
    except FileNotFoundError:
        cure = "run `trainer export` or copy a bundle there, or remove this key to only record"
        raise UserError(f"bundle: {folder} does not exist; {cure}") from None
    except OSError as error:
        raise UserError(
            f"bundle: cannot open {folder} ({error.strerror}); put it where this user may read it"
        ) from None
    except UserError as error:
        raise UserError(f"bundle: {error}") from None
    if calibrator.manifest.provenance.simulated and not allow_simulated:
        raise UserError(f"bundle: {folder} was trained on simulated data; train on your own, or give --allow-simulated")
    return calibrator


def _feeds(name: str, sensor: Sensor, manifest: Manifest | None, findings: _Findings) -> list[Feed]:
    feeds: list[Feed] = []
    for number, reference in enumerate(sensor.reference):
        with findings.under(f"sensors.{name}.reference.{number}."):
            feeds.append(ReferenceFeed(reference, measure_of(sensor, manifest)))
    devices = DeviceFeed(sensor, manifest)
    if not devices.decoder.subscriptions:
        raise UserError(f"topic: is required; add one such as sensors/{name}/{{device}}")
    return [*feeds, devices]


def _check_supply(sensor: Sensor, devices: Feed, manifest: Manifest | None) -> None:
    if lacking := [field for field in (manifest.names if manifest else ()) if not devices.decoder.supplies(field)]:
        cure = "say where it is under `fields`, or train on what the devices send"
        raise UserError(f"fields: the bundle needs {', '.join(lacking)}, which {sensor.format} does not supply; {cure}")


def _fleet(name: str, sensor: Sensor, calibrator: Calibrator | None, capacity: int) -> Fleet:
    try:
        return Fleet(name, sensor, calibrator, capacity)
    except MemoryError:
        raise UserError(f"bundle: {capacity:,} of its windows do not fit in memory; lower max_devices") from None


def _topic_mistakes(config: Config, feeds: dict[Fleet, list[Feed]]) -> Iterator[str]:
    template, served = config.output.topic, [fleet.name for fleet in feeds if fleet.pipeline]
    if "{sensor}" not in template and len(served) > 1:
        yield "output.topic: must hold {sensor}, or the values of different sensor types would mix"
    templates = [template, *([OwnTopics("+").latest("{sensor}", "{device}")] if config.home_assistant else [])]
    outputs = {Pattern(each.replace("{sensor}", name)).filter: each for each in templates for name in served}
    for fleet, own in feeds.items():
        for topic in sorted(filters_of(own)):
            if hit := next((each for output, each in outputs.items() if overlap(topic, output)), None):
                cure = "narrow the topic, or change output.topic"
                yield f"sensors.{fleet.name}.topic: {topic} would receive the gateway's own output {hit}; {cure}"
