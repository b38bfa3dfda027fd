"""The `gateway` command. Each command imports what it needs, so that `--help` and mistakes come back at once."""

import logging
import os
import sys
from contextlib import suppress
from importlib.resources import files
from math import inf
from pathlib import Path
from typing import BinaryIO

import click

from gateway.commands import Commands
from gateway.core.spelling import counted, parse_duration, parse_moment

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin at start-up, and nothing here needs them

_FILE = click.Path(path_type=Path, dir_okay=False)
config_option = click.option(
    "--config",
    "config_file",
    type=_FILE,
    default="config.yaml",
    envvar="CALIBRAIR_CONFIG",
    show_default=True,
    show_envvar=True,
)
capture_argument = click.argument("capture", type=click.File("rb"))


def _seconds(text: str) -> float:
    if (seconds := parse_duration(text)) <= 0:
        raise ValueError("must be longer than zero")
    return seconds


@click.group(cls=Commands)
@click.version_option(package_name="calibrair")
def main() -> None:
    """Calibrate air sensors' MQTT readings, and watch the sensors for faults and drift."""
    stamp = "" if "JOURNAL_STREAM" in os.environ else "%(asctime)s "
    logging.basicConfig(level=logging.INFO, format=f"{stamp}%(levelname)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S")


@main.command()
@config_option
def init(config_file: Path) -> None:
    """Write a starter config. An existing file is never overwritten."""
    with config_file.open("xb") as file:
        file.write(files("gateway").joinpath("starter.yaml").read_bytes())
    click.echo(f"Wrote {config_file}. Put in your broker and sensors, then run `gateway check`.")


@main.command()
@config_option
@click.option("--allow-simulated/--refuse-simulated", default=True, help="Whether a simulated bundle is a mistake.")
def check(config_file: Path, allow_simulated: bool) -> None:
    """Validate the config and its bundles, and list every mistake by key."""
    from gateway.assembly import assemble
    from gateway.health import Health

    network = assemble(config_file, Health(), allow_simulated=allow_simulated, logs_in=True).network
    for fleet in network.fleets:
        simulated = fleet.pipeline and fleet.pipeline.manifest.provenance.simulated
        click.echo(f"{fleet}{': trained on simulated data, so `run` needs --allow-simulated' if simulated else ''}")
    click.echo(f"{config_file} is valid. It subscribes to {', '.join(sorted(network.filters))}")


@main.command()
@config_option
@click.option("--allow-simulated", is_flag=True, help="Serve a bundle that was trained on simulated data.")
def run(config_file: Path, allow_simulated: bool) -> None:
    """Serve calibrated values. SIGHUP reloads the config and bundles."""
    from gateway.daemon import Daemon

    Daemon(config_file, allow_simulated=allow_simulated).run()


@main.command()
@config_option
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
def status(config_file: Path, as_json: bool) -> None:
    """Show the running gateway's devices, those that need a visit first."""
    import orjson

    from gateway.assembly import load_config
    from gateway.metrics.server import fetch_status
    from gateway.status import render

    report = fetch_status(load_config(config_file).metrics)
    click.echo(orjson.dumps(report) if as_json else render(report))


@main.command()
@config_option
@capture_argument
def replay(config_file: Path, capture: BinaryIO) -> None:
    """Print what the gateway would publish for a capture, from empty state, without broker or disk."""
    from gateway.assembly import assemble
    from gateway.capture import json_line, read_capture
    from gateway.health import Health
    from gateway.replay import replay

    messages = replay(assemble(config_file, Health()), read_capture(capture))
    sys.stdout.buffer.writelines(
        json_line({"topic": topic, "payload": data.decode()}) for topic, data, _, _ in messages
    )


@main.command()
@config_option
@click.option("--format", "family", metavar="NAME", help="Read every message as this format, without a config.")
@click.option("--timezone", metavar="ZONE", help="With --format: the zone of times that name none.")
@capture_argument
def decode(config_file: Path, family: str | None, timezone: str | None, capture: BinaryIO) -> None:
    """Show what each message of a capture becomes, or why it is skipped."""
    from gateway.capture import json_line, read_capture
    from gateway.explain import decoders_of_config, decoders_of_format, explain

    if timezone and not family:
        raise click.UsageError("--timezone goes with --format; in a config, it is the sensor's `timezone`")
    decoders = decoders_of_format(family, timezone) if family else decoders_of_config(config_file)
    sys.stdout.buffer.writelines(map(json_line, explain(decoders, read_capture(capture))))


@main.command()
@config_option
@click.option("--topic", "topics", multiple=True, help="An MQTT filter, repeatable. Default: the config's topics.")
@click.option("--out", type=click.File("ab"), default="-", help="The capture to append to. Default: standard output.")
@click.option("--duration", type=_seconds, metavar="DURATION", help="Stop after this long, such as 10min.")
@click.option("--count", type=click.IntRange(1), help="Stop after this many messages.")
def record(
    config_file: Path, topics: tuple[str, ...], out: BinaryIO, duration: float | None, count: int | None
) -> None:
    """Save the broker's messages as a capture, until Ctrl-C or a limit."""
    from gateway.recorder import Recorder

    recorder = Recorder(config_file, topics)
    with suppress(KeyboardInterrupt):
        recorder.record(out, seconds=duration or inf, count=count or inf)
    click.echo(f"Recorded {counted(recorder.count, 'message')}.", err=True)


@main.command()
@config_option
@click.option("--sensor", help="The sensor type. Needed where the config has several.")
@click.option("--out", type=_FILE, help="The CSV file to write. Default: standard output.")
@click.option("--step", type=_seconds, metavar="DURATION", help="Average over steps, such as 1h. Default: as recorded.")
@click.option("--start", type=parse_moment, metavar="TIME", help="From this time on; UTC unless it has an offset.")
@click.option("--end", type=parse_moment, metavar="TIME", help="Up to, but without, this time.")
@click.option("--device", "devices", multiple=True, help="Only this device; repeatable.")
@click.option("--fields", default="", metavar="A,B", help="These fields, the signal first. Default: all recorded.")
@click.option("--calibrated", is_flag=True, help="Add the published values. Such a file is not for training.")
def history(
    config_file: Path,
    sensor: str | None,
    out: Path | None,
    step: float | None,
    start: float | None,
    end: float | None,
    devices: tuple[str, ...],
    fields: str,
    calibrated: bool,
) -> None:
    """Export recorded readings and references as a tidy CSV file, also while the gateway runs."""
    from gateway.history_export import export_history
    from gateway.store.table import Selection

    names = [name.strip() for name in fields.split(",") if name.strip()]
    selection = Selection(step, start or -inf, end or inf, devices, names, calibrated=calibrated)
    click.echo(export_history(config_file, sensor, selection, out), err=True)
