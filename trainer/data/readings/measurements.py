"""From the numbers in a file to measurements: without fault codes, and in the model's units."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gateway.core.arrays import Bools, Floats
from gateway.core.errors import UserError
from gateway.core.units import conversion, known_unit
from gateway.formats.numbers import number, possible
from trainer.data.ledger import Ledger
from trainer.data.settings import Column
from trainer.data.text.headers import Header, unit_in

_HOTTEST_AIR = 60
_HIGHEST_CODE = -99


@dataclass
class Field:
    """An input or the reference: where it is found, and what it is turned into."""

    name: str
    column: Column
    quantity: str | None = None
    unit: str | None = None
    """What values are converted to. Where this is None, the first unit met takes its place."""
    firm: bool = False
    """A bundle or a setting has fixed the unit. Otherwise a raw unit, such as mV, may take its place."""
    missing: Sequence[str] = ()
    stated: str | None = None
    """The unit that the files or the settings gave, once the files have been read."""

    @property
    def setting(self) -> str:
        """Where its unit is set, for a message."""
        if self.name == "reference":
            return "`reference.unit` (--reference-unit)"
        return f"`inputs.{self.name}.unit` (--input {self.name}=COLUMN:UNIT)"


def measurements(numbers: Floats, wanted: Field, header: Header, place: str, ledger: Ledger) -> Floats:
    """Blank the numbers that are faults, by the rules that the gateway applies too, and convert the others."""
    given = wanted.column.unit
    stated = (unit_in(given) or given) if given else header.unit
    if stated and (wanted.unit is None or not (wanted.firm or known_unit(stated))):
        wanted.unit = stated
    wanted.firm, wanted.stated = wanted.unit is not None, stated or wanted.stated
    values = numbers.copy()

    def blank(faults: Bools, reason: str) -> None:
        ledger.blank(wanted.name, np.count_nonzero(faults), reason)
        values[faults] = np.nan

    low, high, usual_codes = possible(wanted.quantity, stated or wanted.unit, 1, signed=True)
    codes = {code for word in wanted.missing if (code := number(word.replace(",", "."))) is not None}
    for code in sorted(codes | usual_codes):
        blank(values == code, f"being the code {code:g}")
    if (code := lone_code(values)) is not None:
        blank(values == code, f"being the code {code:g}")
    if wanted.column.above is not None:
        blank(values <= wanted.column.above, f"not being above {wanted.column.above:g}")
    if wanted.column.below is not None:
        blank(values >= wanted.column.below, f"not being below {wanted.column.below:g}")
    if not stated and (doubt := doubtful_unit(wanted.quantity, values)) and wanted.unit != doubt:
        raise UserError(
            f"{place}: {header.text} gives no unit, and its values look like {doubt}; "
            f"set {wanted.setting} to {doubt}, or to {wanted.unit} if they are not"
        )
    blank((values < low) | (values > high), "being impossible")

    if stated and wanted.unit and stated != wanted.unit:
        try:
            gain, offset = conversion(stated, wanted.unit, wanted.quantity)
        except UserError as error:
            gas = "" if wanted.quantity else ", or name the gas in `quantity` (--quantity)"
            raise UserError(f"{place}, {header.text}: {error} in {wanted.setting}{gas}") from None
        values *= gain
        values += offset
        ledger.remark(f"Converted {wanted.name} from {stated} to {wanted.unit}.")
    return values


def lone_code(values: Floats) -> float | None:
    """Find a round negative number that recurs far below all other values, as -200 does in some agencies' files."""
    lowest = float(np.fmin.reduce(values, initial=0))
    if lowest > _HIGHEST_CODE or not lowest.is_integer() or np.count_nonzero(values == lowest) < 2:
        return None
    return lowest if lowest / 4 < np.min(values, where=values > lowest, initial=np.inf) < np.inf else None


def doubtful_unit(quantity: str | None, values: Floats) -> str | None:
    """Name the unit that weather readings must be in, where they cannot be in the standard one."""
    if quantity not in ("temperature", "humidity", "pressure"):
        return None
    known = values[:: len(values) // 50_000 + 1]
    known = known[np.isfinite(known)]
    if len(known) < 20 or known.min() == known.max():
        return None
    middle, high = np.quantile(known, [0.5, 0.9])
    if quantity == "temperature":
        return "K" if 230 < middle < 330 else "°F" if _HOTTEST_AIR < high < 150 else None
    if quantity == "humidity":
        return "fraction" if middle > 0 and known.max() <= 1.05 else None
    return "Pa" if middle > 50_000 else "kPa" if 50 < middle < 110 else None
