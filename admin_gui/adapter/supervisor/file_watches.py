"""Notices what others do to the files of an environment whose adapter runs."""

from __future__ import annotations

import time
from pathlib import Path

from admin_gui.adapter.journal.store import counters_folder, journal_path
from admin_gui.adapter.status.status_file import lock_path
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import CONTEXT

#: A change counts once it has stood for so long, so that whoever makes it can finish.
_SETTLING_SECONDS = 0.5


class StateWatch:
    """Knows the lock, the journal and the positions' folder by their inodes.

    No other file gets these while the supervisor holds them open.
    """

    def __init__(self, folder: Path) -> None:
        counters_folder(folder).mkdir(exist_ok=True)
        marker = counters_folder(folder) / "in-use"
        self._marker = marker.open("wb")
        paths = (lock_path(folder), journal_path(folder), marker)
        self._inodes = {path: path.stat().st_ino for path in paths}

    def close(self) -> None:
        """Ends the watch."""
        self._marker.close()

    def is_lost(self) -> bool:
        """Tells whether one of them has been deleted or replaced."""
        try:
            return any(path.stat().st_ino != inode for path, inode in self._inodes.items())
        except (FileNotFoundError, NotADirectoryError):
            return True


class SettingsWatch:
    """Tells of each change to context.xml once."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / CONTEXT
        self._seen = stamp(self._path)
        self._seen_since = 0.0
        self._told = self._seen

    def take_change(self) -> bool:
        """Tells whether there is a change that has settled, and has not been told yet."""
        now = stamp(self._path)
        if now != self._seen:
            self._seen = now
            self._seen_since = time.monotonic()
        if now == self._told or time.monotonic() - self._seen_since < _SETTLING_SECONDS:
            return False
        self._told = now
        return True
