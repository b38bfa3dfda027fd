"""`gateway history`: find a sensor type's history from the config, and write it out."""

import io
import sqlite3
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from gateway.assembly import load_config, manifest_if_any
from gateway.core.errors import UserError
from gateway.core.spelling import counted
from gateway.core.units import MICROGRAMS, PARTICLES, Measure
from gateway.feed import measure_of
from gateway.files import replacing
from gateway.store.history import HISTORY_FILE, History
from gateway.store.table import Selection, Table


def export_history(config_file: Path, sensor: str | None, selection: Selection, out: Path | None) -> str:
    """Write the table to a file or to standard output, and say what it holds and what was left out."""
    config = load_config(config_file)
    if sensor is None and len(config.sensors) > 1:
        raise UserError(f"{config_file} has several sensor types; give --sensor {' or '.join(config.sensors)}")
    sensor, path = sensor or next(iter(config.sensors)), config.state_dir / HISTORY_FILE
    measure = Measure(None, None)
    if settings := config.sensors.get(sensor):
        measure = measure_of(settings, manifest := manifest_if_any(settings))
        selection = replace(selection, first=manifest.names if manifest else ())
    try:
        with ExitStack() as stack:
            history = stack.enter_context(closing(History(path, read_only=True)))
            measure = measure._replace(unit=measure.unit or history.last_unit(sensor))
            table = stack.enter_context(closing(Table(history.read(sensor, measure), selection)))
            if not table.readings:
                cure = "check --sensor, --device, --start and --end, and allow new readings half a minute"
                raise UserError(f"{path} has no such readings of {sensor}; {cure}")
            text = io.TextIOWrapper(stack.enter_context(replacing(out)) if out else sys.stdout.buffer, "utf-8")
            goes_without_saying = measure.unit == MICROGRAMS and measure.quantity in PARTICLES
            rows = table.write(text, None if goes_without_saying else measure.unit)
            text.detach()
    except sqlite3.Error as error:
        raise UserError(f"cannot read {path} ({error}); has the gateway run, and may this user read it?") from None
    notes = {"untimed reading": table.untimed, "damaged block": history.unreadable}
    left_out = "".join(f" Left out {counted(count, what)}." for what, count in notes.items() if count)
    return f"Wrote {counted(rows, 'row')} from {counted(table.readings, 'reading')}.{left_out}"
