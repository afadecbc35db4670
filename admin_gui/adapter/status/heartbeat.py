"""Tells a supervisor that has frozen from one that has nothing to report."""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path

from admin_gui.adapter.status.status_file import status_path
from admin_gui.environment.folder import STATE
from admin_gui.model.status import AdapterState, Status

#: A supervisor that has been silent for longer counts as frozen.
SILENCE_SECONDS = 30.0
_BEAT_SECONDS = 3.0


def heartbeat_path(folder: Path) -> Path:
    """Returns the file whose time the supervisor renews."""
    return folder / STATE / "heartbeat"


class Heartbeat:
    """Renews a file's time, for as long as the supervisor's loop turns."""

    def __init__(self, folder: Path) -> None:
        self._path = heartbeat_path(folder)
        self._last_beat: float | None = None

    def beat(self) -> None:
        """Shows life. It may be called as often as one likes."""
        now = time.monotonic()
        with contextlib.suppress(OSError):
            if self._last_beat is None:
                self._path.touch()
                self._last_beat = now
            elif now - self._last_beat > _BEAT_SECONDS:
                # It is not made again, which would hinder whoever is deleting the folder.
                os.utime(self._path)
                self._last_beat = now


def is_frozen(folder: Path, status: Status) -> bool:
    """Returns whether the supervisor's process is there, but has long shown no sign of life."""
    if status.state != AdapterState.RUNNING or status.awaits_upgrade:
        return False
    # The status counts too: until a run's first beat, the other file is that of the run before.
    paths = (heartbeat_path(folder), status_path(folder))
    try:
        last_sign = max(path.stat().st_mtime for path in paths)
    except OSError:
        return False
    return time.time() - last_sign > SILENCE_SECONDS
