"""Keeps the sources going while a target is loaded, and until it has caught up."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Sequence
from pathlib import Path

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.records.holds import Hold
from admin_gui.sdk.errors import AdminError

_SECONDS_BETWEEN_MOVES = 1.0


class CatchUpHold:
    """Holds the events that wait for one target. It outlasts the target's processes."""

    def __init__(self, folder: Path, target: Member) -> None:
        self._folder = folder
        self._source_id = target.source
        self._hold: Hold | None = None
        self._position = 0
        self._moved_at = 0.0
        self._is_closed = False
        self._lock = threading.Lock()

    def follow(self, counters: Sequence[int]) -> None:
        """Takes the hold, moves it or lets it go, as the target's counters say."""
        position = counters[Slot.POSITION]
        # Without a hold the sources only pause, and the next look tries again.
        with self._lock, contextlib.suppress(AdminError, OSError):
            if self._is_closed or not counters[Slot.IS_CATCHING_UP]:
                self._let_go()
            elif self._hold is None:
                self._hold = Hold(self._folder, position, self._source_id)
                self._position = position
            elif position != self._position and self._is_due_a_move():
                self._hold.move_to(position)
                self._position = position
                self._moved_at = time.monotonic()

    def close(self) -> None:
        """Lets go for good, once the target has stopped."""
        with self._lock:
            self._is_closed = True
            self._let_go()

    def _is_due_a_move(self) -> bool:
        return time.monotonic() >= self._moved_at + _SECONDS_BETWEEN_MOVES

    def _let_go(self) -> None:
        if self._hold:
            self._hold.close()
            self._hold = None
