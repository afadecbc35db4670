"""Has a type's rules checked whenever the operator pauses, and puts their errors into the draft."""

from __future__ import annotations

import logging
import threading

from PySide6.QtCore import QObject, QTimer, Signal

from admin_gui.gui.app.background import Background, LatestJob
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.service import Host, Request

_PAUSE_MS = 500

log = logging.getLogger(__name__)


class RuleWatcher(QObject):
    """Keeps an answer in a draft only while the values that it is about are unchanged."""

    #: The draft's `broken_rules` are others now.
    changed = Signal()

    def __init__(self, draft: EntryDraft, background: Background) -> None:
        super().__init__(background)
        self._draft = draft
        self._job = LatestJob(background)
        #: What the answer that is shown, or awaited, depends on.
        self._basis: object = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._ask)
        self.follow()

    @property
    def is_waiting(self) -> bool:
        """Tells whether an answer is still to come."""
        return self._pause.isActive() or self._job.is_running

    def follow(self) -> None:
        """Drops the errors if what they depend on has changed, and asks again after a pause."""
        basis = self._current_basis()
        if basis == self._basis:
            return
        self._basis = basis
        self.cancel()
        self._show({})
        if basis is not None:
            self._pause.start()

    def cancel(self) -> None:
        """Gives up the answer that is awaited."""
        self._pause.stop()
        self._job.cancel()

    def _current_basis(self) -> object:
        draft = self._draft
        found = draft.type
        if found is None or not found.rule_keys:
            return None
        values = {key: draft.get(key) for key in found.rule_keys}
        # A rule may have changed with the package's code, whatever its parameters.
        scan = draft.view.scans.get(found.package)
        return values, draft.on_disk.secret_marks, scan and scan.stamps

    def _ask(self) -> None:
        folder = self._draft.view.folder
        name = self._draft.entry.name
        settings = self._draft.settings()

        def work(cancel: threading.Event) -> dict[str, str]:
            service = Host(Request(cancel=cancel)).environment(folder)
            return service.trials.broken_rules(name, settings)

        self._job.run(work, self._show, self._note_failure)

    def _show(self, broken_rules: dict[str, str]) -> None:
        if broken_rules != self._draft.broken_rules:
            self._draft.broken_rules = broken_rules
            self.changed.emit()

    def _note_failure(self, error: Exception) -> None:
        # The entry is gone or its environment cannot be read, which the editor says by itself.
        log.info("The rules of %s were not checked: %s", self._draft.entry.name, error)
