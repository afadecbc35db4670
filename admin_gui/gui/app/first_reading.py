"""Reads the listed environments on a thread of its own, while Qt starts."""

from __future__ import annotations

import threading

from admin_gui.model.hosts import HostPath, server_of
from admin_gui.model.watching import Subscribed
from admin_gui.service import Host


class FirstReading:
    """Begins at once. PySide must be imported by then, and no application need exist."""

    def __init__(self, folder: HostPath | None) -> None:
        """A `folder` is put on the list first."""
        self._outcome: Subscribed | Exception = RuntimeError("The first reading has not ended.")
        self._thread = threading.Thread(target=self._read, args=[folder], daemon=True)
        self._thread.start()

    def _read(self, folder: HostPath | None) -> None:
        try:
            # `open` has listed a server's, since that may have to wait for the server.
            if server_of(folder) is None:
                Host().environments.prepare_window(folder)
            self._outcome = Host().watching.subscribe()
        except Exception as error:
            self._outcome = error

    def result(self) -> Subscribed:
        """Waits for the environments, and raises what the reading raised."""
        self._thread.join()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome
