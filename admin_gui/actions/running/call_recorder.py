"""Turns what the child of a Try announces and prints into a list of calls."""

from __future__ import annotations

import contextlib
import copy
import json
from collections.abc import Callable

from admin_gui.adapter.workers.trial_messages import (
    Announcement,
    CallBegun,
    CallFailed,
    SecretsFound,
)
from admin_gui.model.trials import PrintedLine, TargetCall, TryProgress
from admin_gui.packages.process import protocol
from admin_gui.packages.process.masking import masker

#: Of what one call prints, so many characters are kept.
MAX_PRINTED = 20_000


class CallRecorder:
    """Records each call with what it printed and raised, and masks the secrets in all of it."""

    def __init__(
        self, mark: str, secrets: list[str], on_progress: Callable[[TryProgress], object]
    ) -> None:
        """`mark` stands before each announcement among the printed lines."""
        self.mask = masker(secrets)
        self._mark = mark
        self._on_progress = on_progress
        self._calls: list[TargetCall] = []

    def read(self, line: str) -> None:
        """Takes a line of the child's output, which may end in an announcement."""
        printed, mark, announcement = line.partition(self._mark)
        if printed or not mark:
            self._add_printed(printed)
        if mark:
            # It is no JSON if another thread of the target has printed into it.
            with contextlib.suppress(ValueError):
                self.take(protocol.convert(json.loads(announcement), Announcement))

    def take(self, announcement: Announcement) -> None:
        """Takes the child's word of its secrets, of a failure, or of a call that begins."""
        match announcement:
            case SecretsFound(secrets):
                self.mask = masker(secrets)
            case CallFailed(reason, traceback, libraries):
                self.fail(reason, traceback)
                self._current().libraries_to_install = libraries
            case CallBegun(name, subject, given):
                self._begin(TargetCall(name, self.mask(subject), self.mask(given)))

    def fail(self, reason: str, traceback: str) -> None:
        """Lays a failure to the call under way."""
        call = self._current()
        call.reason = self.mask(reason)
        call.traceback = self.mask(traceback)

    def finish(self) -> list[TargetCall]:
        """Ends the call under way, and returns all calls."""
        if self._calls:
            self._calls[-1].is_over = True
            self._report_current()
        return self._calls

    def _begin(self, call: TargetCall) -> None:
        self.finish()
        self._calls.append(call)
        self._report_current()

    def _current(self) -> TargetCall:
        if not self._calls:
            self._begin(TargetCall("Loading"))
        return self._calls[-1]

    def _report_current(self) -> None:
        # A copy, since the receiver may keep it on another thread.
        self._on_progress(copy.copy(self._calls[-1]))

    def _add_printed(self, line: str) -> None:
        call = self._current()
        room = MAX_PRINTED - len(call.printed)
        if room < 0:
            return
        text = self.mask(line) + "\n"
        if len(text) > room:
            text = f"{text[:room]}\n[The rest is left out.]\n"
        call.printed += text
        self._on_progress(PrintedLine(text))
