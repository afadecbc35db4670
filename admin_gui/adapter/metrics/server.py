"""Serves the running adapter's metrics, at the address that is saved."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from prometheus_client import start_http_server

from admin_gui.adapter.metrics.families import registry_of
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.model.alert_settings import METRICS_ADDRESS, listening_address
from admin_gui.model.standard_settings import setting

#: A silent connection is closed after so long, since many would use up threads and open files.
_SILENCE_SECONDS = 30


class _Handler(WSGIRequestHandler):
    timeout = _SILENCE_SECONDS

    def handle(self) -> None:
        """Serves one request, unless the caller has gone."""
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, format: str, *arguments: object) -> None:
        """Logs no scrape."""


class MetricsServer:
    """Holds a port for as long as the settings name one, or until the process ends."""

    def __init__(
        self, latest: Callable[[], LoadedEnvironment], on_faults: Callable[[list[str]], None]
    ) -> None:
        self._latest = latest
        self._on_faults = on_faults
        self._server: WSGIServer | None = None
        self._address = ""

    def follow(self) -> None:
        """Opens, moves or closes the port. One that was taken is tried again at the next call."""
        wanted = setting(self._latest().environment.context.own, METRICS_ADDRESS) or ""
        if wanted != self._address and self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None
        self._address = wanted
        faults = []
        if wanted.strip() and self._server is None:
            host, port = listening_address(wanted)
            try:
                self._server, _ = start_http_server(port, host, registry_of(self._latest))
                self._server.RequestHandlerClass = _Handler
            except (OSError, UnicodeError) as error:
                reason = getattr(error, "strerror", None) or error
                faults.append(f"Metrics cannot be served at {wanted}: {reason}.")
        self._on_faults(faults)
