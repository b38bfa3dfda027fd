"""What a column's header says, and which columns a setting means."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from gateway.core.units import known_unit
from gateway.formats.names import Meaning, meaning_of, plain
from trainer.data.settings import DEVICE

_BRACKETS = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]$")
_RAW_UNIT = re.compile(r"[mu\u00b5\u03bc]?V|[mnu\u00b5\u03bc]A|[kM]?(?:\u03a9|[Oo]hms?)|counts?|(?:pcs|#)/.+|mg/[Ll]")
_SPELLED_OUT = {
    "micrograms? ?(?:/|per) ?cubic met(?:er|re)": "ug/m3",
    "milligrams? ?(?:/|per) ?cubic met(?:er|re)": "mg/m3",
    r"g\.m-3": "g/m3",
    "parts per billion": "ppb",
    "parts per million": "ppm",
    "percent relative humidity|rh ?%": "%",
    r"degrees? |[\u00ba*]|\(?\b(?:lc|25 c)\b\)?": "",
}
_REFERENCE_WORD = re.compile(r"(?:^|_)(?:ref|reference|fem|frm|gt|airnow|bam|teom|truth|soc)(?:_|$)")
_TIME_WORD = re.compile(r"time|date|stamp|epoch|zeit|datum|fecha|^(?:ts|utc|created_at|when|year|hour|hora|heure)$")
_SHORT_NAMES = {"t": "temperature", "hmdty": "humidity", "rhum": "humidity"}
_FULL_WIDTH = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
_AQS_CODE = re.compile(r"-\d{5}$")


def folded(text: str) -> str:
    """Reduce text to what is left when letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).translate(_FULL_WIDTH).split())


def unit_in(text: str) -> str | None:
    """Return the unit that a label consists of, if it is one."""
    text = text.strip(" ()[]")
    short = text.lower()
    for words, symbol in _SPELLED_OUT.items():
        short = re.sub(words, symbol, short)
    return known_unit(short) or (text if _RAW_UNIT.fullmatch(text) else None)


@dataclass(frozen=True)
class Header:
    """A column's name, taken apart."""

    text: str
    name: str
    """Without its unit."""
    unit: str | None
    field: str | None
    """The standard field that it speaks of, such as `o3` for `Ref. O3 (ppb)`."""

    @classmethod
    def of(cls, text: str, unit: str | None = None) -> Self:
        """Take a header apart. `unit` is one that the file gives elsewhere."""
        name = text = _tidied(text)
        if (brackets := _BRACKETS.search(text)) and (stated := unit_in(brackets[1])):
            name, unit = text[: brackets.start()], unit or stated
        words = _REFERENCE_WORD.sub("_", plain(name)).strip("_")
        meaning = _meaning(words) or _meaning(re.split(r"[(\[]", _AQS_CODE.sub("", name))[0])
        if meaning is None and words != plain(name):
            unit = unit or known_unit(words)
        return cls(text, name, unit or (meaning and meaning.unit), meaning and meaning.field)

    @property
    def is_reference(self) -> bool:
        """Tell whether the name speaks of a reference instrument."""
        return bool(_REFERENCE_WORD.search(plain(self.text)))

    @property
    def is_time(self) -> bool:
        """Tell whether the name speaks of a date or a time."""
        return names_time(self.text)


def names_time(text: str) -> bool:
    """Tell whether a cell speaks of a date or a time."""
    return bool(_TIME_WORD.search(plain(text)))


def _meaning(name: str) -> Meaning | None:
    return meaning_of(_SHORT_NAMES.get(plain(name), name))


def matches(wanted: str, headers: Sequence[Header]) -> dict[str | None, list[int]]:
    """Find the columns that a name or a pattern means, by the device that stands for `{device}`, or else by None.

    The closest kind of match wins: the very text, the text in any case, the name without its unit, the standard field.
    """
    if DEVICE in wanted:
        found: dict[str | None, list[int]] = {}
        for index, header in enumerate(headers):
            if match := _pattern(wanted).fullmatch(header.text) or _pattern(wanted).fullmatch(header.name):
                found.setdefault(match["device"].strip(), []).append(index)
        return found
    tests: tuple[Callable[[Header], object], ...] = (
        lambda header: header.text == wanted,
        lambda header: folded(header.text) == folded(wanted),
        lambda header: plain(wanted) and plain(wanted) in (plain(header.text), plain(header.name)),
        lambda header: "*" in wanted and _pattern(wanted).fullmatch(header.text),
        lambda header: header.field == wanted and not header.is_reference,
    )
    for test in tests:
        if indices := [index for index, header in enumerate(headers) if test(header)]:
            return {None: indices}
    return {}


def _pattern(wanted: str) -> re.Pattern[str]:
    return re.compile(wildcards(_tidied(wanted)), re.IGNORECASE)


def wildcards(pattern: str) -> str:
    """Turn `*` and `{device}` into a regular expression."""
    first, *others = (".*".join(map(re.escape, re.split(r"\*+", part))) for part in pattern.split(DEVICE))
    return first + "".join(("(?P=device)" if at else "(?P<device>.+?)") + part for at, part in enumerate(others))
