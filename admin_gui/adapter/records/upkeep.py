"""Folds ahead while that slows no delivery, so that a load or a search need not wait.

At other times only a full journal folds, in its source's process, and just what it trims.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil

from admin_gui.adapter.journal.store import BEYOND_END, Journal, journal_path
from admin_gui.adapter.records import folding
from admin_gui.adapter.records.store import records_path
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import CONTEXT
from admin_gui.model.entries import Kind
from admin_gui.sdk.errors import AdminError

_LOOK_SECONDS = 1.0
#: Sources are busy from so many events a second, and a target from so many that wait for it.
_BUSY_EVENTS = 2000
#: While targets are busy, folding needs so many processors to be free: one for itself, and room
#: for a target's server, which works in bursts.
_SPARE_PROCESSORS = 1.5
#: On a machine with one processor, so much of it must do.
_LARGEST_SPARE_SHARE = 0.75


class _Interrupted(Exception):
    """The adapter has other work for the processors, or is stopping."""


class Workload(NamedTuple):
    """What the adapter and the machine have done up to one time."""

    seconds: float
    written: int
    #: Whether many events wait for a target.
    has_backlog: bool
    #: The processors' time that was unused, or that folding has used.
    spare_seconds: float

    def allows_folding(self, earlier: Workload) -> bool:
        """Tells whether there was room for folding since an earlier time."""
        seconds = self.seconds - earlier.seconds
        if self.written - earlier.written > _BUSY_EVENTS * seconds:
            return False
        if not self.has_backlog:
            return True
        needed = min(_SPARE_PROCESSORS, _LARGEST_SPARE_SHARE * (os.cpu_count() or 1))
        return self.spare_seconds - earlier.spare_seconds >= needed * seconds


def _workload(folder: Path) -> Workload:
    with Journal(folder) as journal:
        targets = [target for target in journal.members(Kind.TARGET) if target.is_present]
        head = journal.head
        has_backlog = any(head - journal.position(target) > _BUSY_EVENTS for target in targets)
        spare_seconds = psutil.cpu_times().idle + time.thread_time()
        return Workload(time.monotonic(), head, has_backlog, spare_seconds)


class RecordsUpkeep:
    """Runs on a thread of the supervisor, and also has the records follow the settings."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self._folder = folder
        self._warn = warn
        self._is_closing = threading.Event()
        self._last_warning = ""
        self._last_workload: Workload | None = None
        self._thread = threading.Thread(target=self._run, name="records", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Ends the work. If that waits for another process, it is left to end with this one."""
        self._is_closing.set()
        self._thread.join(_LOOK_SECONDS)

    def _run(self) -> None:
        self._try(self._begin)
        folded_stamps = None
        while not self._is_closing.wait(_LOOK_SECONDS):
            stamps = self._stamps()
            if stamps != folded_stamps and self._try(self._fold_ahead):
                folded_stamps = stamps

    def _begin(self) -> None:
        self._last_workload = _workload(self._folder)
        if records_path(self._folder).exists():
            folding.fold(self._folder, 0)  # the settings may have changed

    def _stamps(self) -> object:
        """Returns what changes with the events or the settings, without opening anything."""
        write_ahead_log = f"{journal_path(self._folder)}-wal"
        is_there = records_path(self._folder).exists()
        # SQLite may set the log's owner whenever it opens it, so only the time of a write counts.
        written = (stamp(write_ahead_log) or [0])[0]
        return written, is_there, stamp(self._folder / CONTEXT)

    def _try(self, work: Callable[[], None]) -> bool:
        """Returns False if the work is to be taken up again. A failure waits for a change."""
        try:
            work()
        except _Interrupted:
            return False
        except AdminError as error:
            if str(error) != self._last_warning and journal_path(self._folder).exists():
                self._last_warning = str(error)
                self._warn(f"The kept records are behind. {error}")
        return True

    def _fold_ahead(self) -> None:
        self._give_way()
        folding.fold(self._folder, BEYOND_END, self._give_way)

    def _give_way(self) -> None:
        if self._is_closing.is_set():
            raise _Interrupted
        earlier = self._last_workload
        if earlier and time.monotonic() - earlier.seconds < _LOOK_SECONDS:
            return
        self._last_workload = _workload(self._folder)
        if earlier is None or not self._last_workload.allows_folding(earlier):
            raise _Interrupted
