"""From a `training` section to a `Colocation`."""

import pandas as pd

from gateway.core.manifest import Manifest
from gateway.core.units import quantity_of, standard_unit
from trainer.data.colocation import Colocation
from trainer.data.settings import RESERVED, Training
from trainer.data.simulator import simulate


def load(
    training: Training, sensor: str | None = None, bundle: Manifest | None = None, *, need_reference: bool = True
) -> Colocation:
    """Read tidy CSV files, or simulate."""
    if training.simulate and not training.data:
        table = simulate(**training.simulate.model_dump()).drop(columns="true")
    else:
        table = pd.concat(pd.read_csv(path, converters={"device": str}) for path in training.data)
        table["time"] = pd.to_datetime(table["time"], utc=True, format="ISO8601")
    inputs = bundle.names if bundle else tuple(name for name in table.columns if name not in RESERVED)
    table = table.reindex(columns=["time", "device", *inputs, "reference"])
    table["device"] = table["device"].astype(object).fillna("sensor").astype("category")
    table = table.sort_values("time", kind="stable", ignore_index=True)
    cadence = table.groupby("device")["time"].diff().dt.total_seconds().median()
    quantity = training.quantity or quantity_of(inputs[0])
    unit = training.unit or standard_unit(quantity or "")
    units = {name: standard_unit(name) for name in inputs}
    sources = tuple(path.name for path in training.data)
    return Colocation(table, inputs, units, quantity, unit, cadence, cadence, sources, simulated=not sources)
