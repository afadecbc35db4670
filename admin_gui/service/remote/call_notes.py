"""Keeps the outcomes of changing calls on the server's disk, for a caller that was cut off.

A call's note always holds what to tell that caller. It says "unknown" while the call runs, so that
is what stays if the process dies. Whoever asks about a call that has no note writes "not made",
which keeps the call from beginning if it is still on its way.
"""

from __future__ import annotations

import contextlib
import os
import re
import threading
import time
from collections.abc import Callable
from pathlib import Path

from admin_gui.environment.files import write_file
from admin_gui.model.connection import CallNotMade, OutcomeUnknown
from admin_gui.model.errors import raise_if_cancelled
from admin_gui.sdk.errors import AdminError
from admin_gui.service.remote import carried_errors, messages
from admin_gui.service.remote.channel import CANCEL_POLL_SECONDS
from admin_gui.service.remote.codec import Codec
from admin_gui.service.remote.frames import ProtocolError
from admin_gui.service.remote.messages import CallOutcome, Inquiry

#: Long enough for a laptop that was closed over a weekend.
KEPT_SECONDS = 4 * 24 * 3600
#: The caller measures a call's age by its own clock, so a note may be gone a little earlier.
_CLOCK_MARGIN_SECONDS = 3600

_UNKNOWN = carried_errors.described(OutcomeUnknown())
_NOT_MADE = carried_errors.described(CallNotMade())
_DISK_FAILURES = (OSError, AdminError)


class CallNotes:
    """The notes of one account, which all its `serve` processes share."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._series_file = folder / "series"
        #: A random id that is replaced once a note could not be written. A missing note proves
        #: that a call was not made only while this is the same. Empty if no note can be written.
        self.series = ""
        with contextlib.suppress(*_DISK_FAILURES):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._series_file.exists():
                write_file(self._series_file, os.urandom(16).hex().encode())
            self.series = self._current_series()

    def make_once(self, call_id: str, make_call: Callable[[], CallOutcome]) -> CallOutcome:
        """Makes a call and notes its outcome, or returns the note that it already has."""
        note = self._note(call_id)
        with contextlib.ExitStack() as held:
            try:
                held.enter_context(_lock_of(note))
                if note.exists():
                    return _read(note)
                _write(note, _UNKNOWN)
            except _DISK_FAILURES:
                # The call goes on: with a full disk, an operator needs Stop most of all.
                with contextlib.suppress(OSError):
                    self._series_file.unlink()
            outcome = make_call()
            with contextlib.suppress(*_DISK_FAILURES):
                _write(note, outcome)
            return outcome

    def outcome_of(self, inquiry: Inquiry, cancel: threading.Event) -> CallOutcome:
        """Returns what has come of a call. If it still runs in another process, it waits."""
        note = self._note(inquiry.call_id)
        while True:
            raise_if_cancelled(cancel)
            try:
                with _lock_of(note, CANCEL_POLL_SECONDS):
                    return self._read_or_bar(note, inquiry)
            except TimeoutError:
                continue
            except _DISK_FAILURES:
                return _UNKNOWN

    def remove_old(self) -> None:
        """Removes the notes that nobody will ask for."""
        for path in self._folder.glob("call-*"):
            with contextlib.suppress(OSError):
                if time.time() - path.stat().st_mtime > KEPT_SECONDS:
                    path.unlink()

    def _read_or_bar(self, note: Path, inquiry: Inquiry) -> CallOutcome:
        """Returns a call's note. If there is none, it writes one, so that the call cannot begin."""
        if note.exists():
            return _read(note)
        outcome = _NOT_MADE
        may_be_removed = inquiry.age_seconds > KEPT_SECONDS - _CLOCK_MARGIN_SECONDS
        if may_be_removed or inquiry.notes_series != self._current_series():
            outcome = _UNKNOWN
        _write(note, outcome)
        return outcome

    def _current_series(self) -> str:
        return self._series_file.read_text(encoding="ascii", errors="replace")

    def _note(self, call_id: str) -> Path:
        if not re.fullmatch("[0-9a-f]{32}", call_id):
            raise ProtocolError("A call's id is not valid.")
        return self._folder / f"call-{call_id}"


def _lock_of(note: Path, seconds: float = -1) -> contextlib.AbstractContextManager[object]:
    """Returns a lock that ends with its process. By default it is waited for without end."""
    import filelock  # slow to import, and a connection that only reads does without

    return filelock.FileLock(note.with_suffix(".lock"), timeout=seconds)


def _write(note: Path, outcome: CallOutcome) -> None:
    write_file(note, Codec().encode(outcome), private=True)


def _read(note: Path) -> CallOutcome:
    try:
        outcome: CallOutcome = messages.read(note.read_bytes(), CallOutcome)
    except (OSError, ProtocolError):
        return _UNKNOWN
    return outcome
