"""Tells other processes how far a Verify has come, for as long as its own process lives."""

from __future__ import annotations

import contextlib
import os
import time
from pathlib import Path

import msgspec

from admin_gui.environment.files import path_aside
from admin_gui.model.verification import VerifyProgress
from admin_gui.sdk import shared_files

_WRITE_SECONDS = 0.3


class _Note(msgspec.Struct):
    pid: int
    progress: VerifyProgress


class ProgressNote:
    """One target's file of progress."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._next_write = 0.0

    def write(self, progress: VerifyProgress) -> None:
        """Notes the progress, a few times a second at most. It need not outlast a crash."""
        if time.monotonic() < self._next_write:
            return
        self._next_write = time.monotonic() + _WRITE_SECONDS
        aside = path_aside(self._path)
        with contextlib.suppress(OSError):
            aside.write_bytes(msgspec.json.encode(_Note(os.getpid(), progress)))
            shared_files.replace(aside, self._path)

    def clear(self) -> None:
        """Notes that no Verify is under way."""
        with contextlib.suppress(OSError):
            shared_files.remove(self._path)

    def read(self) -> VerifyProgress | None:
        """Returns the progress of the Verify that is under way, if one is."""
        try:
            note = msgspec.json.decode(shared_files.read_bytes(self._path), type=_Note)
        except (OSError, msgspec.DecodeError):
            return None
        import psutil  # slow to import, and seldom needed

        return note.progress if psutil.pid_exists(note.pid) else None
