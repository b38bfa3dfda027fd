"""What each payload format costs, in CPU time: in its decoder alone, and in `gateway replay`.

    python -m benchmarks.formats BUNDLE

The bundle's inputs must be `pm25` and any of `temperature` and `humidity`. The messages are simulated. Bytes are those
of the capture, so that topics count too: a bare value says most of what it has to say in its topic.
"""

import json
import random
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import redirect_stdout
from functools import cache, partial
from itertools import islice
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

import click

from gateway.assembly import load_feeds
from gateway.capture import capture_line
from gateway.cli import main as gateway
from gateway.core.spelling import iso
from gateway.feed import Delivery

START = 1_773_480_600
DEVICES = 200
BATCH = 20

_VALUES = '"pm25":$pm,"temperature":$t,"humidity":$rh'
_PLANTOWER = '"CF1":$n,"CF2.5":$n,"CF10":$n,"PM1":$n,"PM2.5":$n,"PM10":$n,"PB0.3":900,"PB0.5":250,"PB1":50,"PB2.5":4'
_LISTED = {"SDS_P1": "$pm", "SDS_P2": "$pm", "BME280_temperature": "$t", "BME280_humidity": "$rh", "signal": "-70"}
_CHANNEL = '"pm1_0_atm_b":$pm,"pm2_5_atm_b":$pm,"pm10_0_atm_b":$pm,"pm2_5_cf_1_b":$pm,"p_0_3_um_b":910.5'

MESSAGES: dict[str, dict[str, str]] = {
    "json": {"air/$id": '{"time":"$utc",' + _VALUES + "}"},
    "value": {"air/$id/temperature": "$t", "air/$id/humidity": "$rh", "air/$id/pm25": "$pm"},
    "tasmota": {
        "tele/$id/SENSOR": '{"Time":"$local","BME280":{"Temperature":$t,"Humidity":$rh,"Pressure":1003.1},'
        '"PMS5003":{' + _PLANTOWER + '},"PressureUnit":"hPa","TempUnit":"C"}'
    },
    "esphome": {
        "$id/sensor/temperature/state": "$t",
        "$id/sensor/humidity/state": "$rh",
        "$id/sensor/pm_2_5/state": "$n",
    },
    "zigbee2mqtt": {"zigbee2mqtt/$id": '{"linkquality":120,' + _VALUES + ',"voc_index":100}'},
    "airgradient": {
        "airgradient/readings/$id": '{"pm01":$pm,"pm02":$pm,"pm10":$pm,"pm02Standard":$pm,"pm003Count":700.5,'
        '"pm02Compensated":$pm,"atmp":$t,"rhum":$rh,"rco2":450,"boot":9,"wifi":-60,"serialno":"$id"}'
    },
    "airrohr": {
        "airrohr/$id": json.dumps(
            {"esp8266id": "$id", "sensordatavalues": [{"value_type": k, "value": v} for k, v in _LISTED.items()]}
        )
    },
    "ttn": {
        "v3/air@ttn/devices/$id/up": '{"end_device_ids":{"device_id":"$id"},"received_at":"$utc","uplink_message":'
        '{"f_port":1,"decoded_payload":{' + _VALUES + '},"rx_metadata":[{"rssi":-99,"snr":5.5}]}}'
    },
    "chirpstack": {
        "application/air/device/$id/event/up": '{"time":"$utc","deviceInfo":{"devEui":"$id"},"fPort":1,'
        '"object":{' + _VALUES + '},"rxInfo":[{"rssi":-99,"snr":5.5}]}'
    },
    "enviroplus": {"enviroplus": "{" + _VALUES + ',"pressure":100310,"pm1":$n,"pm10":$n,"lux":20,"serial":"$id"}'},
    "enviro": {
        "enviro/$id": '{"nickname":"$id","timestamp":"$utc","readings":{"temperature":$t,"humidity":$rh,'
        '"pressure":1003.1,"pm1":$n,"pm2_5":$n,"pm10":$n},"model":"urban"}'
    },
    "purpleair": {
        "purpleair/$id": '{"SensorId":"$id","DateTime":"$slashed","current_temp_f":$t,"current_humidity":$rh,'
        + f"{_CHANNEL.replace('_b', '')},{_CHANNEL}}}"
    },
    "rtl_433": {
        "rtl_433/pi/events": '{"time":"$local","model":"Fineoffset-WH45","id":"$id","temperature_C":$t,'
        '"humidity":$rh,"pm2_5_ug_m3":$pm,"pm10_ug_m3":$pm,"co2_ppm":450,"mic":"CRC"}'
    },
    "influx": {"telegraf/pi/air": "air,host=pi,node=$id pm25=$pm,temperature=$t,humidity=$rh ${epoch}000000000\n"},
}
"""Each format's topics and payloads for one minute of one device."""
_TOPICS = {"json": "air/{device}", "value": "air/{device}/{field}"}


def deliveries(family: str, minutes: int) -> Iterator[Delivery]:
    """Yield a network's messages. Each device sends once a minute, at a second of its own."""
    uniform = random.Random(0).uniform
    templates = [(Template(topic), Template(payload)) for topic, payload in MESSAGES[family].items()]
    for number in range(minutes * DEVICES):
        now, pm = START + number * 60 // DEVICES, round(uniform(1, 60), 1)
        words = {
            "id": f"node-{number % DEVICES}",
            "pm": pm,
            "n": round(pm),
            "t": round(uniform(0, 30), 1),
            "rh": round(uniform(30, 90), 1),
            "epoch": now,
            "utc": iso(now),
            "local": iso(now + 3600).removesuffix("Z"),
            "slashed": iso(now).replace("-", "/").replace("Z", "z"),
        }
        for topic, payload in templates:
            yield Delivery(topic.substitute(words), payload.substitute(words).encode(), now)


def batched(messages: Iterator[Delivery]) -> Iterator[Delivery]:
    """Join lines as Telegraf's `batch` layout does. Of all layouts, this has the most readings per byte."""
    while batch := list(islice(messages, BATCH)):
        yield batch[-1]._replace(payload=b"".join(message.payload for message in batch))


def configure(folder: Path, family: str, bundle: Path) -> Path:
    """Write a config with a copy of the bundle. Enviro has CF=1 values only, so its copy asks for those."""
    manifest = shutil.copytree(bundle, folder / "bundle") / "manifest.json"
    if family == "enviro":
        keys = json.loads(manifest.read_bytes())
        keys["inputs"][0]["name"] = "pm25_cf1"
        manifest.write_text(json.dumps(keys))
    sensor = {"format": family, "topic": _TOPICS.get(family), "timezone": "Europe/Berlin", "bundle": "bundle"}
    (folder / "config.yaml").write_text(json.dumps({"sensors": {"air": sensor}}))
    return folder / "config.yaml"


def cpu_seconds(job: Callable[[], object]) -> float:
    """Time one run."""
    start = time.process_time()
    job()
    return time.process_time() - start


class Trial:
    """One format's capture, and its best times so far."""

    def __init__(self, folder: Path, family: str, bundle: Path, messages: Iterable[Delivery], readings: int) -> None:
        self._config, self._capture, self._out = configure(folder, family, bundle), folder / "in", folder / "out"
        self._messages, self._readings = list(messages), readings
        self._bytes = self._capture.write_bytes(b"".join(map(capture_line, self._messages)))
        self.decoding = self.replaying = float("inf")

    def run(self) -> None:
        """Time both once more, and make sure that every reading got its value."""
        decoder = load_feeds(self._config)[1][0][0].decoder
        decode, route = decoder.decode, cache(decoder.route)

        def decode_all() -> None:
            for topic, payload, received, _, _ in self._messages:
                decode(route(topic), payload, received)

        replay = partial(gateway, ["replay", "--config", str(self._config), str(self._capture)], standalone_mode=False)
        self.decoding = min(self.decoding, cpu_seconds(decode_all) / len(self._messages))
        with self._out.open("w") as out, redirect_stdout(out):
            self.replaying = min(self.replaying, cpu_seconds(replay) / len(self._messages))
        if self._out.read_bytes().count(b'{"topic":"calibrated/') != self._readings:
            raise click.ClickException(f"{self._config.parent.name}: some readings got no value")

    @property
    def size(self) -> float:
        """The capture's bytes per message."""
        return self._bytes / len(self._messages)


@click.command(help=__doc__)
@click.argument("bundle", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--minutes", default=50, show_default=True, help=f"How long the {DEVICES} devices send.")
@click.option("--runs", default=5, show_default=True, help="The best run counts.")
def main(bundle: Path, minutes: int, runs: int) -> None:
    """Print a Markdown table, per message. Formats take turns, so that a busy moment does not fall on one alone."""
    captures = {f"`{family}`": (family, deliveries(family, minutes)) for family in MESSAGES}
    captures[f"`influx`, {BATCH} lines"] = "influx", batched(deliveries("influx", minutes))
    with TemporaryDirectory() as scratch:
        trials = {
            label: Trial(Path(scratch, label), family, bundle, messages, minutes * DEVICES)
            for label, (family, messages) in captures.items()
        }
        for _ in range(runs):
            for trial in trials.values():
                trial.run()
    flat = trials["`json`"].replaying / trials["`json`"].size
    click.echo("| Format | Bytes | Decoder, µs | Replay, µs | Replay per byte, against `json` |\n|---|---|---|---|---|")
    for label, trial in trials.items():
        times = f"{trial.decoding * 1e6:.1f} | {trial.replaying * 1e6:.1f}"
        click.echo(f"| {label} | {trial.size:.0f} | {times} | {trial.replaying / trial.size / flat:.2f} |")


if __name__ == "__main__":
    main()
