"""The layout of `CAIRSENSE_DataFiles.xlsx` (Feinberg et al. 2018), as far as public code that reads it shows.

Each sensor has a sheet with `timestamp`, its numbered units, `TEMP`, `RHAMB` and the reference, `SoC`.
"""

import re
from collections.abc import Sequence

import numpy as np

from gateway.core.errors import UserError
from trainer.data.files.sheet import Sheet
from trainer.data.files.sources import Source
from trainer.data.ledger import Ledger
from trainer.data.settings import DEVICE, Column, Training
from trainer.data.text.numbers import NumberReader

SENSORS = ("airassure", "opc", "shinyei", "speck", "tzoa")

_UNIT = re.compile(rf"({'|'.join(SENSORS)})\d", re.IGNORECASE)
_HOTTEST_CELSIUS = 45


def sensor_of(sheet: Sheet) -> str | None:
    """Name the sensor of a CAIRSENSE sheet."""
    texts = [header.text.lower() for header in sheet.headers]
    units = [found[1] for text in texts if (found := _UNIT.fullmatch(text))]
    return units[0] if units and "soc" in texts else None


def recognise(
    training: Training, sensor: str | None, sources: Sequence[Source], ledger: Ledger
) -> tuple[Training, list[Source]]:
    """Fill in the settings and pick the sheet, if these are CAIRSENSE sheets and the settings name no inputs."""
    present = sorted({name for source in sources if (name := sensor_of(source.sheet))})
    if training.inputs or not present:
        return training, list(sources)
    name = (sensor or "").lower() if len(present) > 1 else present[0]
    if name not in present:
        raise UserError(f"{sources[0].path} is a CAIRSENSE workbook; choose one of {', '.join(present)} with --sensor")

    own = [source for source in sources if sensor_of(source.sheet) == name]
    quantity = training.quantity or "pm25"
    if quantity == "pm10" and len(own) < 2 and not training.sheet:
        raise UserError(f"{sources[0].path} has no PM10 sheet for {name}; leave out --quantity")
    source = own[-1] if quantity == "pm10" else own[0]
    weather = {
        "temperature": Column(column="TEMP", unit=_temperature_unit(source.sheet, training)),
        "humidity": Column(column="RHAMB"),
    }
    texts = {header.text.upper() for header in source.sheet.headers}
    inputs = {quantity: Column(column=name + DEVICE)} | {key: at for key, at in weather.items() if at.column in texts}
    reference = training.reference.replace(column=training.reference.column or "SoC")
    ledger.remark(f"Recognised the CAIRSENSE layout, and took {source.sheet.name} as {quantity} from {name}.")
    return training.replace(inputs=inputs, reference=reference), [source]


def _temperature_unit(sheet: Sheet, training: Training) -> str:
    """Judge by the values, since the workbook does not say. The study began in Denver's late summer."""
    columns = [index for index, header in enumerate(sheet.headers) if header.text.upper() == "TEMP"]
    reader = NumberReader(sheet, training, training.missing)
    chunks = sheet.chunks(columns) if columns else ()
    values = np.concatenate([[], *(reader.read(chunk.cells[columns[0]]).values for chunk in chunks)])
    hot = np.count_nonzero((values > _HOTTEST_CELSIUS) & (values < 130))
    return "°F" if hot > 0.05 * np.count_nonzero(~np.isnan(values)) else "°C"
