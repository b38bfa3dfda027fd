"""The topics on which a gateway speaks about itself and its devices."""

from dataclasses import dataclass

from gateway.core.topics import escape
from gateway.outputs.messages import Message

ONLINE, OFFLINE = b"online", b"offline"


@dataclass(frozen=True)
class OwnTopics:
    """Everything lies under `calibrair/<client id>/`, so that gateways can share a broker."""

    client_id: str

    @property
    def status(self) -> str:
        """Retained: `online`, or `offline` after a stop or as the last will."""
        return f"calibrair/{self.client_id}/status"

    @property
    def marker(self) -> str:
        """Where the gateway writes to itself, to find the end of a backlog."""
        return f"calibrair/{self.client_id}/marker"

    @property
    def greeting(self) -> Message:
        """The status once connected."""
        return self.status, ONLINE, 1, True

    @property
    def farewell(self) -> Message:
        """The status once gone."""
        return self.status, OFFLINE, 1, True

    def availability(self, sensor: str, device: str) -> str:
        """Retained: `online` while the device's value is current."""
        return f"calibrair/{self.client_id}/{sensor}/{escape(device)}/availability"

    def latest(self, sensor: str, device: str) -> str:
        """Retained: the device's newest value. Home Assistant subscribes only after discovery, and would miss it."""
        return f"calibrair/{self.client_id}/{sensor}/{escape(device)}/latest"


def value_topic(template: str, sensor: str, device: str) -> str:
    """Fill in the `output.topic` setting."""
    return template.replace("{sensor}", sensor).replace("{device}", escape(device))
