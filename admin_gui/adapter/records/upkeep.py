"""Folds ahead while the adapter has little to do, so that a load or a search need not wait.

Under load only a full journal folds, in its source's process, and just what it trims.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from pathlib import Path

from admin_gui.adapter.journal.store import BEYOND_END, Journal, journal_path
from admin_gui.adapter.records import folding
from admin_gui.adapter.records.store import records_path
from admin_gui.environment.files import stamp
from admin_gui.environment.folder import CONTEXT
from admin_gui.model.entries import Kind
from admin_gui.sdk.errors import AdminError

_LOOK_SECONDS = 2.0
#: From so many events a second, written or delivered, the processors are left to them.
_BUSY_RATE = 2000


class _Interrupted(Exception):
    """The adapter has work to do, or is stopping."""


class RecordsUpkeep:
    """Runs on a thread of the supervisor. Without `folds_ahead` it only follows the settings."""

    def __init__(self, folder: Path, warn: Callable[[str], None], *, folds_ahead: bool) -> None:
        self._folder = folder
        self._warn = warn
        self._folds_ahead = folds_ahead
        self._is_closing = threading.Event()
        self._last_warning = ""
        self._moves = 0
        self._counted_at = time.monotonic()
        self._thread = threading.Thread(target=self._run, name="records", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Ends the work. A batch that takes long is left to be rolled back with the process."""
        self._is_closing.set()
        self._thread.join(_LOOK_SECONDS)

    def _run(self) -> None:
        if records_path(self._folder).exists():
            self._try(lambda: folding.fold(self._folder, 0))
        folded_stamps = None
        while self._folds_ahead and not self._is_closing.wait(_LOOK_SECONDS):
            stamps = self._stamps()
            if stamps != folded_stamps and self._try(self._fold_ahead):
                folded_stamps = stamps

    def _stamps(self) -> object:
        """Returns what changes with the events or the settings, without opening anything."""
        write_ahead_log = f"{journal_path(self._folder)}-wal"
        is_there = records_path(self._folder).exists()
        # SQLite touches the log's owner whenever it opens it, so only its content counts.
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
        with Journal(self._folder) as journal:
            moves = journal.head + sum(map(journal.position, journal.members(Kind.TARGET)))
        now = time.monotonic()
        is_busy = abs(moves - self._moves) > _BUSY_RATE * max(now - self._counted_at, 1)
        self._moves = moves
        self._counted_at = now
        if is_busy or self._is_closing.is_set():
            raise _Interrupted
