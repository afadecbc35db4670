"""Has a type's rules checked whenever the operator pauses, and puts their errors into the draft."""

from __future__ import annotations

import logging
import threading

from PySide6.QtCore import QObject, QTimer, Signal

from admin_gui.gui.app.background import Background, LatestJob
from admin_gui.model.connection import Unreachable
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.shared_draft import SharedDraft
from admin_gui.service import Host, Request

_PAUSE_MS = 500

log = logging.getLogger(__name__)


class RuleWatcher(QObject):
    """Keeps an answer in a draft only while the values that it is about are unchanged.

    Of several drafts, it asks only about those whose edits bear on their rules.
    """

    #: The `broken_rules` of a draft are others now.
    changed = Signal()

    def __init__(self, draft: EntryDraft | SharedDraft, background: Background) -> None:
        super().__init__(background)
        self._drafts = draft.members if isinstance(draft, SharedDraft) else [draft]
        self._job = LatestJob(background)
        #: For each draft, what the answer that is shown, or awaited, depends on.
        self._bases: list[object] = [None] * len(self._drafts)
        #: The drafts that await an answer. Each takes a process, so they are asked one by one.
        self._waiting: list[EntryDraft] = []
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._ask)
        self.follow()

    @property
    def is_waiting(self) -> bool:
        """Tells whether an answer is still to come."""
        return bool(self._waiting)

    def follow(self) -> None:
        """Drops the errors if what they depend on has changed, and asks again after a pause."""
        bases = list(map(self._basis_of, self._drafts))
        if bases == self._bases:
            return
        self._bases = bases
        self.cancel()
        had_errors = any(draft.broken_rules for draft in self._drafts)
        for draft, basis in zip(self._drafts, bases, strict=True):
            draft.broken_rules = {}
            if basis is not None:
                self._waiting.append(draft)
        if had_errors:
            self.changed.emit()
        if self._waiting:
            self._pause.start()

    def cancel(self) -> None:
        """Gives up the answers that are awaited."""
        self._pause.stop()
        self._job.cancel()
        self._waiting = []

    def _basis_of(self, draft: EntryDraft) -> object:
        found = draft.type
        if found is None or not found.rule_keys:
            return None
        if len(self._drafts) > 1 and draft.edits.keys().isdisjoint(found.rule_keys):
            return None
        values = {key: draft.get(key) for key in found.rule_keys}
        # A rule may have changed with the package's code, whatever its parameters.
        scan = draft.view.scans.get(found.package)
        return values, draft.on_disk.secret_marks, scan and scan.stamps

    def _ask(self) -> None:
        draft = self._waiting[0]
        folder = draft.view.folder
        name = draft.entry.name
        settings = draft.settings()

        def work(cancel: threading.Event) -> dict[str, str]:
            service = Host(Request(cancel=cancel)).environment(folder)
            return service.trials.broken_rules(name, settings)

        self._job.run(work, self._take_answer, self._note_failure)

    def _take_answer(self, broken_rules: dict[str, str]) -> None:
        draft = self._waiting.pop(0)
        draft.broken_rules = broken_rules
        if self._waiting:
            self._ask()
        if broken_rules:
            self.changed.emit()

    def _note_failure(self, error: Exception) -> None:
        if isinstance(error, Unreachable):
            # It is asked again once its server tells of the settings.
            self._bases = [None] * len(self._drafts)
        # The entry is gone or its environment cannot be read, which the editor says by itself.
        log.info("The rules of %s were not checked: %s", self._waiting[0].entry.name, error)
        self._take_answer({})
