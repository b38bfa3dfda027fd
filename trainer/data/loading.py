"""From a `training` section to a `Colocation`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gateway.core.errors import UserError
from gateway.core.manifest import Manifest
from gateway.core.units import known_unit, quantity_of, standard_unit
from trainer.data import cairsense
from trainer.data.choosing import choose_inputs, quantity_in, reference_column, require
from trainer.data.colocation import Colocation
from trainer.data.headers import folded
from trainer.data.ledger import Ledger, counted, duration, listed
from trainer.data.pairing import Pairing, already_paired, sites_of
from trainer.data.reading import read_tracks
from trainer.data.settings import ONE_DEVICE, SITE, Simulation, Training
from trainer.data.simulator import INPUTS, simulate
from trainer.data.sources import Source, open_sources
from trainer.data.tracks import Track, cadence, gaps_of
from trainer.data.values import Field
from trainer.data.zones import stated_zone

_ANY_CADENCE = 60.0
"""Stands in where no device has two readings."""


def load(
    training: Training, sensor: str | None = None, bundle: Manifest | None = None, *, need_reference: bool = True
) -> Colocation:
    """Read, clean and align the data. With a bundle, return that bundle's inputs in its units.

    Where no reference is needed none is read, and every row that has the signal is kept.
    """
    if training.simulate and not training.data:
        return _simulated(training.simulate, bundle)
    quantity = (
        bundle.quantity if bundle else training.quantity and (quantity_in(training.quantity) or training.quantity)
    )
    ledger, reference_ledger = Ledger(), Ledger("reference row")
    training = training.model_copy(update={"quantity": quantity})
    training, sources = cairsense.recognise(training, sensor, open_sources(training), quantity, ledger)
    inputs = choose_inputs(training, [source.sheet for source in sources], bundle, ledger)
    signal, settings = inputs[0].name, training.reference
    if not (bundle or quantity):
        quantity = quantity_of(signal)

    reference, reference_sources = None, sources
    if need_reference:
        if settings.data:
            reference_sources = open_sources(settings)
            if not (settings.timezone or stated_zone(reference_sources[0].sheet.title)):
                settings = settings.model_copy(update={"timezone": training.timezone})
        reference = _reference(training, reference_sources, quantity, bundle)
    in_rows = [reference] if reference and not settings.data and SITE not in (settings.column or "") else []

    fields = [*inputs, *in_rows]
    tracks = read_tracks(sources, training, fields, training.device, ledger, keep_repeats=not need_reference)
    tracks = _chosen_devices(tracks, training, ledger)
    inputs = _with_values(inputs, tracks, ledger, fixed=bool(bundle or training.inputs))
    names = tuple(field.name for field in inputs)
    step = cadence(gaps_of(track.times[track.has(signal)] for track in tracks.values())) or _ANY_CADENCE

    references = None
    if in_rows:
        _with_values(in_rows, tracks, ledger, fixed=True)
        if not already_paired(tracks, signal, training) or (training.step or 0) > step:
            references = {name: track.only("reference") for name, track in tracks.items()}
    elif reference:
        files, site = (settings, settings.site) if settings.data else (training, ONE_DEVICE)
        found = read_tracks(reference_sources, files, [reference], site, reference_ledger)
        _with_values([reference], found, reference_ledger, fixed=True)
        references = {name: track.only("reference") for name, track in found.items()}
    tracks = _readings(tracks, names, training.shift - step * (training.stamp == "end"), ledger)

    pairing = Pairing(training, signal, step, reference_ledger)
    if references is not None:
        sites = {name: name for name in tracks} if in_rows else sites_of([*tracks], [*references], training, ledger)
        pairing.join(tracks, references, sites)
    elif reference:
        pairing.keep(tracks)

    table = _table(tracks, names)
    period = pairing.period if reference else None
    return Colocation(
        table=table,
        inputs=names,
        units={field.name: field.unit for field in inputs},
        quantity=reference.quantity if reference else quantity,
        unit=reference.unit if reference else (bundle.target.unit if bundle else None),
        sensor_cadence=step,
        reference_cadence=period,
        sources=tuple(dict.fromkeys(source.path.name for source in (*sources, *reference_sources))),
        clock=pairing.clock,
        clock_offset=pairing.clock_offset,
        notes=(*ledger.lines(), *reference_ledger.lines(), _summary(table, names, step, period)),
    )


def _simulated(settings: Simulation, bundle: Manifest | None) -> Colocation:
    inputs = bundle.names if bundle else INPUTS
    if inputs[0] not in INPUTS:
        raise UserError(f"the simulator has no {inputs[0]}, which this bundle needs; name a file with --data")
    table = simulate(**settings.model_dump()).reindex(columns=["time", "device", *inputs, "reference"])
    units, step = {name: standard_unit(name) for name in inputs}, settings.step
    notes = "The data is simulated, so it says nothing about real sensors.", _summary(table, inputs, step, step)
    return Colocation(table, inputs, units, "pm25", standard_unit("pm25"), step, step, simulated=True, notes=notes)


def _reference(training: Training, sources: Sequence[Source], quantity: str | None, bundle: Manifest | None) -> Field:
    """Describe the reference. Its own header may say better than the signal's what is measured."""
    sheets, settings = [source.sheet for source in sources], training.reference
    column = reference_column(training, sheets, quantity)
    if not bundle:
        quantity = training.quantity or quantity_in(column) or quantity
    fixed = bundle.target.unit if bundle else training.unit and (known_unit(training.unit) or training.unit)
    unit = fixed or standard_unit(quantity or "")
    place = settings.model_copy(update={"column": column})
    return require(Field("reference", place, quantity, unit, bool(fixed), training.missing + settings.missing), sheets)


def _chosen_devices(tracks: dict[str, Track], training: Training, ledger: Ledger) -> dict[str, Track]:
    wanted = {folded(name): name for name in training.devices}
    if unknown := wanted.keys() - map(folded, tracks):
        raise UserError(f"`devices` names {wanted[min(unknown)]}, but the data has {listed(tracks, 20) or 'no rows'}")
    if others := [name for name in tracks if wanted and folded(name) not in wanted]:
        ledger.leave_out(sum(len(tracks.pop(name)) for name in others), f"of {listed(others)}, which `devices` omits")
    return tracks


def _with_values(fields: list[Field], tracks: dict[str, Track], ledger: Ledger, *, fixed: bool) -> list[Field]:
    """Stop if the first field has no value at all. Drop other such fields, unless the user has chosen them."""
    empty = [field.name for field in fields if not any(track.has(field.name).any() for track in tracks.values())]
    if fields[0].name in empty:
        raise UserError(
            f"the data has no value for {fields[0].name}; check its column, and any filters. "
            + " ".join(ledger.lines())
        )
    if empty:
        ledger.remark(f"Found no value for {listed(empty)}{'' if fixed else ', which is therefore no input'}.")
    return [field for field in fields if fixed or field.name not in empty]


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


def _summary(table: pd.DataFrame, inputs: Sequence[str], step: float, period: float | None) -> str:
    devices = table["device"].cat.categories
    first, last = (f"{time:%Y-%m-%d %H:%M}" for time in table["time"].iloc[[0, -1]])
    others = f", with {', '.join(inputs[1:])}" if inputs[1:] else ""
    text = (
        f"Kept {counted(len(table), 'row')} of {counted(len(devices), 'device')} ({listed(devices)}), one every "
        f"{duration(step)} from {first} to {last} UTC. The signal is {inputs[0]}{others}."
    )
    if period:
        paired = (table[inputs[0]].notna() & table["reference"].notna()).sum()
        text += f" The reference, one every {duration(period)}, pairs with {paired:,} of them."
    return text
