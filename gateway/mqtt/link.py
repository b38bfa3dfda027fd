"""The two broker connections as one link that repairs itself.

Input and output are separate because a broker may send a whole backlog at once, and on one connection its
confirmations of the output would wait behind that.
"""

import logging
import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from paho.mqtt.reasoncodes import ReasonCode

from gateway.health import Health
from gateway.mqtt.connection import BrokerError, Connection, wait
from gateway.mqtt.copies import Copies
from gateway.mqtt.outbox import Outbox
from gateway.mqtt.receipts import Receipts
from gateway.mqtt.settings import Login
from gateway.outputs.messages import Message
from gateway.outputs.topics import OwnTopics

log = logging.getLogger(__name__)

MAX_UNCONFIRMED = 512
"""No input is read while more outputs than this wait, which bounds memory under any backlog."""
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.25, 10.0
CLOSE_SECONDS = 5.0
MARKER_SECONDS = 1.0
MARKER_PATIENCE_SECONDS = 5.0
QUIET_SECONDS = 0.25


class Listener(Protocol):
    """Whoever the link delivers to."""

    def connected(self) -> None:
        """React to a new connection."""

    def receive(self, topic: str, payload: bytes, *, retained: bool, queued: bool) -> None:
        """Take a message. `queued` says that the broker kept it while the gateway was away."""

    def is_full(self) -> bool:
        """Tell whether to stop delivering for now."""


@dataclass
class _Session:
    """What lasts as long as one pair of connections. Ids that it still owes die with it: the broker sends again."""

    inbound: Connection
    outbound: Connection
    receipts: Receipts
    marker: bytes | None
    """Sent to ourselves through the broker's queue: whatever comes before it is backlog. None once it is back."""
    began: float = field(default_factory=time.monotonic)
    marked: float = 0.0
    active: float = 0.0
    announced: bool = False
    asked: dict[int | None, str] = field(default_factory=dict)


class Link:
    """Delivers messages, publishes outputs, and acknowledges an input only when told that it is stored."""

    def __init__(self, login: Login, topics: OwnTopics, listener: Listener, health: Health) -> None:
        self.login = login
        self.outbox = Outbox(self._on_refused)
        self.filters: set[str] = set()
        self.stale_filters: set[str] = set()
        """Subscriptions that the broker's session may still hold from an earlier config."""
        self._topics, self._listener, self._health = topics, listener, health
        self._marker_topic = topics.marker
        self._copies = Copies(())
        self._session: _Session | None = None
        self._retry_at, self._retry_after = 0.0, FIRST_RETRY_SECONDS

    def subscribe(self, filters: Collection[str]) -> None:
        """Receive from exactly these filters, now and after every reconnection."""
        old, self.filters = self.filters, set(filters)
        self._copies = Copies(self.filters)
        self.stale_filters = (self.stale_filters | old) - self.filters
        if self._session:
            self._subscribe(self._session, self.filters - old)

    def use(self, login: Login) -> None:
        """Log in with this from now on. Changed settings take a new connection; renewed files can wait for one."""
        if login.broker != self.login.broker:
            self.close()
        self.login = login

    def publish(self, messages: Sequence[Message]) -> None:
        """Queue messages; they leave during `turn`."""
        self.outbox.put(messages)

    def wants_storing(self) -> bool:
        """Tell whether the broker is waiting for acknowledgements."""
        return self._session is not None and self._session.receipts.window_is_full(time.monotonic())

    def stored(self) -> None:
        """Note that every message delivered so far is stored, and that its outputs have been queued."""
        if self._session:
            self._session.receipts.stored(self.outbox.submitted)

    def turn(self, seconds: float, wake: Any, *, deliver: bool = True) -> None:
        """Write what is due, wait up to `seconds` for the broker or `wake`, and deliver what has come."""
        try:
            if self._session:
                self._exchange(self._session, seconds, wake, deliver and len(self.outbox) < MAX_UNCONFIRMED)
            elif (pause := self._retry_at - time.monotonic()) > 0:
                wait([], min(pause, seconds), wake=wake)
            else:
                self._connect()
        except BrokerError as error:
            self._health.broker_error = str(error)
            self._health.warn(log, "broker", "%s", error)
            self._drop()
        self._health.backlog = len(self.outbox)

    def close(self) -> None:
        """Say goodbye, and allow a moment for outputs to be confirmed and inputs to be acknowledged."""
        if self._session:
            self.publish([self._topics.farewell])
        deadline = time.monotonic() + CLOSE_SECONDS
        while self._session and self.outbox and time.monotonic() < deadline:
            self.turn(deadline - time.monotonic(), None, deliver=False)
        if self._session:
            self.turn(0, None, deliver=False)
        self._drop(cleanly=not self.outbox)

    def _connect(self) -> None:
        client_id = self._topics.client_id
        outbound = Connection(self.login, f"{client_id}-out", will=self._topics.farewell)
        try:
            inbound = Connection(self.login, client_id, durable=True)
        except BrokerError:
            outbound.close(cleanly=False)
            raise
        marker = secrets.token_hex(8).encode() if inbound.resumed else None
        self._session = session = _Session(inbound, outbound, Receipts(speaks_5=inbound.speaks_5), marker)
        inbound.client.on_delivery = partial(self._on_delivery, session)
        inbound.client.on_subscribe = partial(self._on_subscribe, session)
        self.outbox.attach(outbound)
        self._health.refused_filters.clear()
        self._subscribe(session, {*self.filters, self._marker_topic})
        self._health.connected = True
        self._health.connections += 1
        self._listener.connected()

    def _drop(self, *, cleanly: bool = False) -> None:
        now = time.monotonic()
        if session := self._session:
            session.inbound.close(cleanly=cleanly)
            session.outbound.close(cleanly=cleanly)
            if now - session.began > LAST_RETRY_SECONDS:
                self._retry_after = FIRST_RETRY_SECONDS
        self._session, self._health.connected = None, False
        self._retry_at, self._retry_after = now + self._retry_after, min(2 * self._retry_after, LAST_RETRY_SECONDS)

    def _subscribe(self, session: _Session, filters: set[str]) -> None:
        for topic in sorted(filters):
            session.asked[session.inbound.subscribe(topic)] = topic
        if self.stale_filters:
            session.inbound.client.unsubscribe(sorted(self.stale_filters))
        self._health.refused_filters -= self.stale_filters
        self.stale_filters = set()

    def _exchange(self, session: _Session, seconds: float, wake: Any, deliver: bool) -> None:
        now = time.monotonic()
        if session.marker:
            self._find_end_of_backlog(session, now)
            seconds = min(seconds, QUIET_SECONDS)
        if ids := session.receipts.release(self.outbox.confirmed, now):
            session.inbound.acknowledge(ids)
            session.active = now
        self.outbox.send(session.outbound)
        session.outbound.write()
        session.inbound.write()

        wait([session.outbound, session.inbound] if deliver else [session.outbound], seconds, [session.inbound], wake)
        session.outbound.read()
        if deliver:
            session.inbound.read(self._listener.is_full)

    def _find_end_of_backlog(self, session: _Session, now: float) -> None:
        """Send the marker until it returns, as a full queue drops it. If it may not pass, a lull ends the backlog."""
        if now - session.began > MARKER_PATIENCE_SECONDS and now - session.active > QUIET_SECONDS:
            session.marker = session.marker if session.receipts.owed else None
        if session.marker and now - session.marked > MARKER_SECONDS:
            session.marked = now
            self.publish([(self._marker_topic, session.marker, 1, False)])

    def _on_delivery(self, session: _Session, raw_topic: bytes, payload: bytes, retained: bool, mid: int) -> None:
        if mid:
            session.receipts.unstored.append(mid)
        if backlog := session.marker is not None:
            session.active = time.monotonic()
        if (topic := raw_topic.decode(errors="replace")) == self._marker_topic:
            session.marker = None if payload == session.marker else session.marker
        elif not self._copies.is_copy(topic, payload):
            self._listener.receive(topic, payload, retained=retained, queued=backlog)

    def _on_subscribe(
        self, session: _Session, _client: Any, _data: Any, mid: int, reasons: list[ReasonCode], _: Any
    ) -> None:
        topic = session.asked.pop(mid, "")
        if any(reason.is_failure for reason in reasons):
            self._health.refused_filters.add(topic)
            log.error("the broker refused the subscription to %r; allow this user to read it", topic)
        if not session.asked and not session.announced:  # only from here on is no reading missed
            session.announced = True
            version = "5" if session.inbound.speaks_5 else "3.1.1"
            log.info("connected to the broker at %s with MQTT %s", self.login, version)

    def _on_refused(self, topic: str, reason: str) -> None:
        self._health.refused_outputs += 1
        self._health.warn(log, "refused", "the broker refused a message on %r (%s); allow writing there", topic, reason)
