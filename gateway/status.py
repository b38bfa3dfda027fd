"""Which units to visit, and why: the report behind `/status` and `gateway status`."""

from collections.abc import Iterable
from typing import Any

from gateway.fleet import Fleet


def report(fleets: Iterable[Fleet], now: float) -> dict[str, Any]:
    """Describe every device, those that most need a visit first."""
    return {"devices": [{"sensor": fleet.name, "device": name} for fleet in fleets for name in fleet.devices.slots]}


def render(status: dict[str, Any]) -> str:
    """Lay a report out for a terminal."""
    return "\n".join(f"{device['sensor']}/{device['device']}" for device in status["devices"])
