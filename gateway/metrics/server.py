"""The HTTP server for `/metrics` and `/status`."""

import socket
import sys
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from socketserver import ThreadingMixIn
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIEnvironment

import orjson
from prometheus_client import CollectorRegistry, ProcessCollector, make_wsgi_app

from gateway import status
from gateway.config import Metrics
from gateway.core.errors import UnavailableError
from gateway.fleet import Fleet
from gateway.health import Health
from gateway.metrics.devices import DeviceCollector
from gateway.metrics.health import HealthCollector

SWITCH_SECONDS = 0.001
"""How long a scrape may hold the interpreter each time the main loop asks for it back."""


class _Handler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, *_: Any) -> None:
        """Keep scrapes out of the log."""


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True

    def server_bind(self) -> None:
        """Bind without the usual reverse lookup, which hangs while the network is down."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)
        self.server_name, self.server_port = self.socket.getsockname()[:2]
        self.setup_environ()

    def handle_error(self, *_: Any) -> None:
        """Stay quiet about a client that hangs up or stalls."""


class _Server6(_Server):
    address_family = socket.AF_INET6


class MetricsServer:
    """Answers from its own threads, one answer at a time, from whatever the fleets hold at that moment."""

    def __init__(self, settings: Metrics, health: Health, fleets: Callable[[], Sequence[Fleet]]) -> None:
        registry = CollectorRegistry()
        ProcessCollector(namespace="calibrair", registry=registry)
        registry.register(HealthCollector(health, fleets))
        registry.register(DeviceCollector(fleets, time.time, settings.max_devices))
        self._health, self._fleets = health, fleets
        self._metrics, self._turn = make_wsgi_app(registry), threading.Lock()
        try:
            self._server = (_Server6 if ":" in settings.host else _Server)((settings.host, settings.port), _Handler)
        except OSError as error:
            address, cure = f"{settings.host}:{settings.port}", "change metrics.host or metrics.port"
            raise UnavailableError(f"cannot listen on {address} ({error.strerror}); {cure}") from None
        self._server.set_app(self._answer)
        sys.setswitchinterval(SWITCH_SECONDS)
        threading.Thread(target=self._server.serve_forever, args=(3600,), daemon=True).start()

    def close(self) -> None:
        """Stop listening."""
        self._server.socket.close()

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with self._turn:
            if environ["PATH_INFO"] != "/status":
                return self._metrics(environ, start_response)  # type: ignore[no-any-return]
            start_response("200 OK", [("Content-Type", "application/json")])
            return [orjson.dumps(status.report(self._fleets(), self._health, time.time()))]


def fetch_status(settings: Metrics) -> Any:
    """Ask the gateway that runs with these settings for its report."""
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    try:
        with closing(HTTPConnection(host, settings.port, timeout=30)) as connection:
            connection.request("GET", "/status")
            return orjson.loads(connection.getresponse().read())
    except (OSError, HTTPException, ValueError):
        raise UnavailableError(
            f"no gateway answers on {host}:{settings.port}; is it running with this config?"
        ) from None
