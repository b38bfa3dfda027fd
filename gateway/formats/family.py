"""The description of a device family, from which a decoder is built."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo

from gateway.formats.documents import Document, Parts, json_objects
from gateway.formats.names import Meaning


@dataclass(frozen=True, kw_only=True)
class Family:
    """Where a family publishes, and where its messages keep the device, the time and the values."""

    topics: tuple[str, ...] = ()
    """The usual topic patterns."""
    status: str | None = None
    """A regular expression found in its topics that carry no readings, beyond those common to all families."""
    parse: Callable[[bytes], Parts] = json_objects
    body: Callable[[Document], object] | None = None
    """Gives the flat object that holds the values, if that is not the document itself."""
    device: tuple[str, ...] = ()
    """Paths to the device's name; the first that is present counts. Failing those, the topic names it."""
    name: Callable[[Document], str | None] | None = None
    """Builds a name where none of those paths is present."""
    time: tuple[str, ...] = ()
    """Paths to the time, likewise."""
    zone: tzinfo | None = None
    """Of zoneless times, where the firmware fixes it."""
    keys: Mapping[str, Meaning] = field(default_factory=dict)
    """The firmware's keys. Of several for one field, the first that is present counts."""
    unit_keys: Mapping[str, str] = field(default_factory=dict)
    """For a field, the key under which each message states its unit."""
    free_names: bool = False
    """Whether the owner names the values, so that their usual spellings are recognised."""
    keeps_unknown: bool = False
    """Whether numbers under any other name are fields too."""
    signed: bool = False
    """Whether PM or CO2 below zero may be noise. Otherwise it is an error code."""
    overhears: bool = False
    """Whether other people's devices share the topic, so that weather alone does not make a reading."""
    channels_disagree: Callable[[Document], bool] | None = None


def keys(**fields: str) -> dict[str, Meaning]:
    """Build `Family.keys` from each field's keys, separated by spaces, with `:unit` where that is not standard."""
    return {
        key: Meaning(name, unit or None)
        for name, listed in fields.items()
        for key, _, unit in (entry.partition(":") for entry in listed.split())
    }
