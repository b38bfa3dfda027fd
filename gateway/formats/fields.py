"""Decide which keys of a message are which fields, and how each is converted."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from gateway.core.errors import UserError
from gateway.core.readings import MAX_MAGNITUDE
from gateway.core.units import PARTICLES, Conversion, conversion, quantity_of, standard_unit
from gateway.formats.family import Family
from gateway.formats.limits import MAX_FIELD_LENGTH, MAX_FIELDS
from gateway.formats.names import ATM, CF1, CORRECTED, HOUSEKEEPING, WEATHER, Meaning, meaning_of, plain
from gateway.formats.numbers import Possible, possible
from gateway.formats.paths import Path
from gateway.formats.source import FieldSource

_USUAL = FieldSource()


class Pick(NamedTuple):
    """One key's way to a field. `low`, `high` and `codes` apply to the number as sent."""

    key: str
    field: str
    gain: float
    offset: float
    low: float
    high: float
    codes: frozenset[float]


class Fields:
    """The fields of one source: those in the config first, then the model's inputs, then all that the family knows."""

    def __init__(
        self,
        family: Family,
        given: Mapping[str, FieldSource],
        wanted: Mapping[str, str | None],
        quantities: Mapping[str, str | None],
    ) -> None:
        self._family = family
        self._given = given
        self._wanted = wanted
        self._quantities = quantities
        self._ranks = {key: rank for rank, key in enumerate(family.keys)}
        self.paths = {name: Path(source.path) for name, source in given.items() if source.path}
        self.named = (*wanted, *(name for name in given if name not in wanted))
        """The fields that the model or the config asks for."""
        labels = [self.paths[name].text if name in self.paths else name for name in self.named]
        self._asked_for = frozenset(map(plain, labels))
        self.signal_key = labels[0] if labels else None
        for name in self.named:
            try:
                self._check(name)
            except UserError as error:
                raise UserError(f"fields.{name}: {error}") from None

    def supplies(self, field: str) -> bool:
        """Tell whether messages can hold this field."""
        family = self._family
        known = any(meaning.field in (field, self._quantities.get(field)) for meaning in family.keys.values())
        return field in self.paths or known or family.free_names

    def is_asked_for(self, key: str) -> bool:
        """Tell whether the model or the config names this very key."""
        return plain(key) in self._asked_for

    def picks(self, keys: Iterable[str], units: Mapping[str, str]) -> tuple[list[Pick], list[Pick]]:
        """Return the picks for named and known fields, and those for any other numbers.

        A value found at a path is listed under that path's text. `units` are those that the message states.
        """
        keys = sorted(keys, key=lambda key: (self._ranks.get(key, len(self._ranks)), len(key), key))
        chosen = self._choose(keys)
        main = []
        for field, key in chosen.items():
            with suppress(UserError):  # A unit that cannot be the field's, as in `pm25_ppm`.
                main.append(self._pick(key, field, units))
        if self._family.overhears and all(pick.field in WEATHER and pick.field not in self.named[:1] for pick in main):
            return [], []
        if not self._family.keeps_unknown:
            return main, []
        taken = {*chosen, *chosen.values(), *self._given}
        others = [key for key in keys if key not in taken and _is_worth_keeping(key)]
        return main, [Pick(key, key, 1.0, 0.0, *Possible()) for key in others[: max(0, MAX_FIELDS - len(main))]]

    def _choose(self, keys: list[str]) -> dict[str, str]:
        """Give each field its key. `keys` are in order of preference."""
        spelled = {plain(key): key for key in reversed(keys)}
        present = set(keys)
        usual = self._usual_keys(keys)
        chosen = {}
        for name in self.named:
            label = self.paths[name].text if name in self.paths else name
            literal = label if label in present else spelled.get(plain(label))
            if name in self.paths:
                found = literal or (usual.get(label) if label != name else None)
            else:
                found = usual.get(name) or (literal if self._family.free_names else None)
                found = found or usual.get(self._quantities.get(name) or "")
            if found is not None:
                chosen[name] = found
        taken = set(chosen.values())
        return chosen | {field: key for field, key in usual.items() if field not in self.named and key not in taken}

    def _usual_keys(self, keys: list[str]) -> dict[str, str]:
        """Find the key of each standard field. One that is spelled just like its field comes first."""
        usual: dict[str, str] = {}
        in_tenths = any(key.startswith("pm100") for key in keys)  # In Adafruit's libraries, `pm10_env` is PM1.0.
        for key in keys:
            if not (meaning := self._meaning(key)):
                continue
            if key == meaning.field and self._family.free_names:
                usual[key] = key
            elif in_tenths and not key.startswith("pm100"):
                usual.setdefault(meaning.field.replace("pm10", "pm1"), key)
            else:
                usual.setdefault(meaning.field, key)
        return usual

    def _meaning(self, key: str) -> Meaning | None:
        if key in self._family.keys:
            return self._family.keys[key]
        return meaning_of(key) if self._family.free_names and len(key) <= MAX_FIELD_LENGTH else None

    def _pick(self, key: str, field: str, units: Mapping[str, str]) -> Pick:
        given = self._given.get(field, _USUAL)
        label = self.paths[field].last_key if field in self.paths and not self._meaning(key) else key
        meaning = self._meaning(label)
        measured = meaning.field if meaning else field
        quantity = self._quantities.get(field) or quantity_of(field) or quantity_of(measured)
        # A field under an owner's own name, such as `temp_f`, is served as it was trained: as it is.
        target = self._wanted.get(field) or standard_unit(field)
        sent = given.unit or units.get(measured) or (meaning and meaning.unit)
        sent = sent or (standard_unit(measured) if label in self._ranks else None) or target
        gain, offset = conversion(sent, target, quantity) if sent and target else Conversion(1)
        gain *= given.scale

        if given.missing is not None:
            low, high, codes = Possible(codes=frozenset(given.missing))
        elif label in self._ranks and not quantity:  # The firmware's counts and indices.
            low, high, codes = Possible(low=0)
        else:
            low, high, codes = possible(quantity, sent, given.scale, signed=self._family.signed)
        largest = MAX_MAGNITUDE / max(gain, 1)
        return Pick(key, field, gain, offset, max(low, -largest), min(high, largest), codes)

    def _check(self, field: str) -> None:
        """Refuse a mapping or a unit that would give wrong numbers."""
        if field not in self.paths:
            if field in self._given and not self.supplies(field):
                raise UserError("this format has no such field; add its `path`")
            usual = (key for key, meaning in self._family.keys.items() if meaning.field == field)
            self._pick(field if self._family.free_names else next(usual, field), field, {})
            return
        key = self.paths[field].last_key
        self._pick(key, field, {})
        if quantity_of(field) and CORRECTED.search(key):
            raise UserError(f"{key} is already corrected and would be corrected twice; name the raw value")
        if quantity_of(field) in PARTICLES and self._is_cf1(key) not in (None, field.endswith("_cf1")):
            kind = "CF=1" if self._is_cf1(key) else "ATM"
            raise UserError(f"{key} is {kind}, another quantity; only fields that end in _cf1 hold CF=1 values")

    def _is_cf1(self, key: str) -> bool | None:
        """Tell CF=1 from ATM, or return None where neither the key nor the family says which it is."""
        known = self._family.keys
        if key in known and any(meaning.field.endswith("_cf1") for meaning in known.values()):
            return known[key].field.endswith("_cf1")
        return True if CF1.search(key) else False if ATM.search(key) else None


def _is_worth_keeping(key: str) -> bool:
    return 0 < len(key) <= MAX_FIELD_LENGTH and key.isprintable() and not HOUSEKEEPING.fullmatch(plain(key))
