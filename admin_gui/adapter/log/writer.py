"""Writes the running adapter's log from a thread of its own, many lines at a time."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path

from admin_gui.adapter.log import log_file
from admin_gui.sdk.errors import AdminError

#: A target that prints faster than this can be written waits, so that memory stays bounded.
_MOST_WAITING = 2**20


class LogWriter:
    """Takes text from any thread. `on_error` is told when the log cannot be written."""

    def __init__(self, folder: Path, on_error: Callable[[AdminError], object]) -> None:
        self._folder = folder
        self._on_error = on_error
        self._waiting: list[str] = []
        self._waiting_size = 0
        self._is_closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="log", daemon=True)
        self._thread.start()

    def say(self, level: str, name: str, text: str) -> None:
        """Logs a text, with the time, the level and the name before each of its lines."""
        self.write(log_file.lines(level, name, text))

    def write(self, text: str) -> None:
        """Logs whole lines as they are."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting_size < _MOST_WAITING or self._is_closed)
            self._waiting.append(text)
            self._waiting_size += len(text)
            self._changed.notify_all()

    def close(self) -> None:
        """Returns once all that waits is written."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if not self._waiting:
                    return
                text = "".join(self._waiting)
                self._waiting = []
                self._waiting_size = 0
                self._changed.notify_all()
            try:
                log_file.append(self._folder, text)
            except AdminError as error:
                self._on_error(error)
