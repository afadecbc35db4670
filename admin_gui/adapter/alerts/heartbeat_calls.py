"""Calls the heartbeat URL each minute, so that somebody else can tell when the adapter has died."""

from __future__ import annotations

import base64
import http.client
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable

from admin_gui.adapter.settings.expansion import Expansion
from admin_gui.environment.folder import Environment
from admin_gui.model.alert_settings import HEARTBEAT
from admin_gui.model.trends import SAMPLE_SECONDS
from admin_gui.sdk.errors import AdminError

#: It is asked only at each sample, and must never leave more than a minute.
_BEAT_SECONDS = 60 - SAMPLE_SECONDS
_TIME_LIMIT_SECONDS = 20


class HeartbeatCaller:
    """Makes each call on a thread of its own, so that a slow service delays nothing."""

    def __init__(self, on_faults: Callable[[list[str]], None]) -> None:
        self._on_faults = on_faults
        self._url = ""
        self._due = 0.0
        self._thread: threading.Thread | None = None

    def follow(self, environment: Environment) -> None:
        """Takes newly saved settings. A new URL is called at once."""
        stored = str(environment.context.own.settings.get(HEARTBEAT.key, ""))
        try:
            expanded = Expansion(environment.secrets).text(stored, HEARTBEAT)
            url = HEARTBEAT.value(expanded or None) or ""
        except AdminError as error:
            self._url = ""
            self._on_faults([f"The heartbeat URL cannot be called. {error}"])
            return
        if url != self._url or not url:
            self._url = url.strip()
            self._due = 0.0
            self._on_faults([])

    def beat(self) -> None:
        """Begins a call, if one is due."""
        is_under_way = self._thread is not None and self._thread.is_alive()
        if not self._url or is_under_way or time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _BEAT_SECONDS
        self._thread = threading.Thread(target=self._call, args=[self._url], daemon=True)
        self._thread.start()

    def _call(self, url: str) -> None:
        faults = []
        try:
            urllib.request.urlopen(_request(url), timeout=_TIME_LIMIT_SECONDS).close()
        except urllib.error.HTTPError as error:
            error.close()
            faults.append(f"The heartbeat URL has answered with the status {error.code}.")
        except (OSError, ValueError, http.client.HTTPException):
            faults.append("The heartbeat URL cannot be reached.")
        if url == self._url:
            self._on_faults(faults)


def _request(url: str) -> urllib.request.Request:
    """Moves a login from the URL into a header, which urllib does not do by itself."""
    parts = urllib.parse.urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    request = urllib.request.Request(parts._replace(netloc=host).geturl())
    if login:
        encoded = base64.b64encode(urllib.parse.unquote_to_bytes(login)).decode()
        request.add_unredirected_header("Authorization", f"Basic {encoded}")
    return request
