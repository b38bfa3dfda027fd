"""From a `training` section to a `Colocation`."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from gateway.core.errors import UserError
from gateway.core.manifest import Manifest
from gateway.core.spelling import counted, duration
from gateway.core.units import MICROGRAMS, standard_unit
from trainer.data.colocation import Colocation
from trainer.data.files import cairsense
from trainer.data.files.sources import Source, apart_from, as_published, open_sources
from trainer.data.ledger import Ledger, listed
from trainer.data.readings.devices import read_tracks, require_values
from trainer.data.readings.inputs import choose_inputs, quantity_in
from trainer.data.readings.measurements import Field
from trainer.data.readings.tracks import Track, cadence, gaps_of
from trainer.data.reference.locating import ReferenceReader
from trainer.data.reference.pairing import Pairing
from trainer.data.settings import Simulation, Training
from trainer.data.simulator import INPUTS, simulate
from trainer.data.text.headers import folded

_ANY_CADENCE = 60.0
"""Stands in where no device has two readings."""
_TELLING = 24
"""So many equal readings are no chance."""


def load(
    training: Training, sensor: str | None = None, bundle: Manifest | None = None, *, need_reference: bool = True
) -> Colocation:
    """Read, clean and align the data. With a bundle, return that bundle's inputs in its units.

    Where no reference is needed none is read, and every row that has the signal is kept.
    """
    if training.simulate and not training.data:
        return _simulated(training.simulate, bundle)
    quantity = training.quantity and (quantity_in(training.quantity) or training.quantity)
    training = training.replace(quantity=bundle.quantity if bundle else quantity)
    ledger = Ledger()
    sources = open_sources(training)
    if need_reference:
        sources = apart_from(training.reference, sources, training, ledger)
    training, sources = cairsense.recognise(training, sensor, sources, ledger)
    training = as_published(training, sources)
    inputs = choose_inputs(training, [source.sheet for source in sources], bundle, ledger)
    signal = inputs[0]
    reference = ReferenceReader(training, sources, signal, bundle) if need_reference else None

    fields = [*inputs, reference.field] if reference and reference.in_rows else inputs
    tracks = read_tracks(sources, training, fields, training.device, ledger, keep_repeats=not need_reference)
    tracks = _chosen_devices(tracks, training, ledger)
    require_values(tracks, signal.name, ledger)
    named = bool(bundle or training.inputs)
    if not named:
        _require_change(tracks, signal.name, training)
    units = {field.name: field.unit for field in _filled(inputs, tracks, ledger, keep=named)}
    names = tuple(units)
    step = cadence(gaps_of(track.times[track.has(signal.name)] for track in tracks.values())) or _ANY_CADENCE

    references = reference.read(tracks, step, ledger) if reference else None
    tracks = _readings(tracks, names, training.shift - step * (training.stamp == "end"), ledger)
    if reference is None:
        unit = bundle.target.unit if bundle else None
        found = Colocation(_table(tracks, names), names, units, training.quantity or signal.quantity, unit, step, None)
        return _described(found, sources, ledger.lines())

    pairing = Pairing(reference.training, signal.name, step, reference.ledger)
    if references is None:
        pairing.keep(tracks)
    else:
        pairing.join(tracks, references)
        pairing.require_zones(ledger)
    target = reference.field
    found = Colocation(_table(tracks, names), names, units, target.quantity, target.unit, step, pairing.period)
    found = replace(found, clock=pairing.clock, clock_offset=pairing.clock_offset)
    return _described(found, [*sources, *reference.sources], [*ledger.lines(), *reference.ledger.lines()])


def _simulated(settings: Simulation, bundle: Manifest | None) -> Colocation:
    inputs = bundle.names if bundle else INPUTS
    if inputs[0] not in INPUTS:
        raise UserError(f"the simulator has no {inputs[0]}, which this bundle needs; name a file with --data")
    table = simulate(**asdict(settings)).reindex(columns=["time", "device", *inputs, "reference"])
    units, step = {name: standard_unit(name) for name in inputs}, settings.step
    found = Colocation(table, inputs, units, "pm25", MICROGRAMS, step, step, simulated=True)
    return _described(found, [], ["The data is simulated, so it says nothing about real sensors."])


def _chosen_devices(tracks: dict[str, Track], training: Training, ledger: Ledger) -> dict[str, Track]:
    wanted = {folded(name): name for name in training.devices}
    if unknown := wanted.keys() - map(folded, tracks):
        raise UserError(f"`devices` names {wanted[min(unknown)]}, but the data has {listed(tracks, 20) or 'no rows'}")
    if others := [name for name in tracks if wanted and folded(name) not in wanted]:
        ledger.leave_out(sum(len(tracks.pop(name)) for name in others), f"of {listed(others)}, which `devices` omits")
    return tracks


def _require_change(tracks: dict[str, Track], signal: str, training: Training) -> None:
    """Stop where the column that was taken for the signal is a unit's number or setting."""
    columns = [values for track in tracks.values() if len(values := track.values[signal][track.has(signal)])]
    if max(map(len, columns)) >= _TELLING and not any(np.ptp(values) for values in columns):
        raise UserError(
            f"{signal} never changes, so it cannot be the sensor's signal; "
            f"name the inputs in {training.cure('inputs')}, the signal first"
        )


def _filled(inputs: list[Field], tracks: dict[str, Track], ledger: Ledger, *, keep: bool) -> list[Field]:
    """Report the inputs that have no value at all, and drop them unless they are to be kept."""
    empty = [field.name for field in inputs if not any(track.has(field.name).any() for track in tracks.values())]
    if empty:
        ledger.remark(f"Found no value for {listed(empty)}{'' if keep else ', which is therefore no input'}.")
    return [field for field in inputs if keep or field.name not in empty]


def _readings(tracks: dict[str, Track], inputs: Sequence[str], shift: float, ledger: Ledger) -> dict[str, Track]:
    """Keep the rows that have an input, of the devices that have the signal, each at the start of its interval."""
    kept = {}
    for name in list(tracks):
        track = tracks.pop(name)
        if not track.has(inputs[0]).any():
            ledger.remark(f"Left out {name}, which has no value for {inputs[0]}.")
            continue
        kept[name] = track[track.has(*inputs)].shifted(shift)
        ledger.leave_out(len(track) - len(kept[name]), "in which a device has no reading")
    return kept


def _table(tracks: dict[str, Track], inputs: Sequence[str]) -> pd.DataFrame:
    """Interleave the devices, emptying their tracks a column at a time so that nothing is held twice."""
    pa.default_memory_pool().release_unused()
    times = np.concatenate([track.times for track in tracks.values()])
    order = np.argsort(times, kind="stable")
    codes = np.repeat(np.arange(len(tracks), dtype=np.int32), [len(track) for track in tracks.values()])
    columns: dict[str, object] = {
        "time": pd.DatetimeIndex(times[order].view("datetime64[us]"), tz="UTC"),
        "device": pd.Categorical.from_codes(codes[order], pd.Index(list(tracks))),
    }
    del times, codes
    for name in (*inputs, "reference"):
        parts = (
            track.values.pop(name) if name in track.values else np.full(len(track), np.nan) for track in tracks.values()
        )
        columns[name] = np.concatenate(list(parts))[order]
    return pd.DataFrame(columns, copy=False)


def _described(found: Colocation, sources: Sequence[Source], notes: Sequence[str]) -> Colocation:
    """Add the names of the files, and the notes with a summary to close them."""
    table, (signal, *others) = found.table, found.inputs
    devices = table["device"].cat.categories
    first, last = (f"{time:%Y-%m-%d %H:%M}" for time in table["time"].iloc[[0, -1]])
    summary = [
        f"Kept {counted(len(table), 'row')} of {counted(len(devices), 'device')} ({listed(devices)}), "
        f"one every {duration(found.sensor_cadence)} from {first} to {last} UTC.",
        f"The signal is {signal}" + (f"; the other inputs are {', '.join(others)}." if others else "."),
    ]
    if found.reference_cadence:
        paired = counted(int((table[signal].notna() & table["reference"].notna()).sum()), "reading")
        unit = f" in {found.unit}" if found.unit else ""
        summary.append(f"The reference, a value{unit} every {duration(found.reference_cadence)}, pairs with {paired}.")
    names = tuple(dict.fromkeys(source.path.name for source in sources))
    return replace(found, sources=names, notes=(*dict.fromkeys(notes), *summary))
