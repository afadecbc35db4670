"""The dialog of Try: which events to send, and then each call with what it was given, printed and raised."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QPushButton,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from admin_gui.actions import consent
from admin_gui.actions.running import trying
from admin_gui.actions.running.trial_events import LATEST, SAMPLE
from admin_gui.actions.running.trying import Call
from admin_gui.adapter.settings.loaded_environment import LoadedEnvironment
from admin_gui.gui.app.background import Background
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs, labels, layouts, notice_bar
from admin_gui.gui.widgets.difference_tree import agrees
from admin_gui.gui.widgets.empty_view import EmptyView
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.entries import Entry
from admin_gui.model.errors import Cancelled
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored
from admin_gui.sdk.plurals import counted

_COLUMNS = [
    ColumnSpec("Call", least=16),
    ColumnSpec("Argument", 40, least=22),
    ColumnSpec("Result"),
]
_REFRESH_MS = 100
_NARROW = 760


class TryDialog(prompts.Dialog):
    def __init__(
        self,
        parent: QWidget,
        setup: LoadedEnvironment,
        entry: Entry,
        settings: Mapping[str, Stored] | None,
    ) -> None:
        values = (
            "the saved values" if settings is None else "the values in its editor, saved or not"
        )
        super().__init__(
            parent,
            f"Try {entry.name}",
            "",
            f"Sends a few events to this target alone, with {values}.",
        )
        self._setup, self._entry, self._settings = setup, entry, settings
        self._background, self._cancel = Background(self), threading.Event()
        self._calls: list[Call] = []
        self.is_busy = False
        self._refresh = QTimer(self, interval=_REFRESH_MS)
        self._refresh.timeout.connect(self._show_calls)

        warning = notice_bar.NoticeBar()
        warning.say("warning", trying.warning(setup, entry))
        self.events = labels.named(QComboBox(), "Events")
        self.events.addItem("Sample: invented EMPLOYEES records", SAMPLE)
        self.events.addItem("The latest real ones, from the journal", LATEST)
        browse = inputs.button("From a File…", self._choose_file)
        self.send = inputs.button("Send Events", lambda: self._send(), "primary")
        self._stop = inputs.button("Cancel", lambda: self._cancel.set())
        self._stop.hide()
        self.outcome = notice_bar.NoticeBar()

        self.listing: RowTable[Call] = RowTable("Calls", _COLUMNS, self._cells)
        self.listing.current_changed.connect(self._show_details)
        self.details = inputs.text_view("Details", role="page")
        splitter = self._splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(self.listing)
        splitter.addWidget(self.details)
        splitter.setSizes([1000, 1000])
        empty = EmptyView()
        empty.say(
            "Nothing has been sent",
            "Each call will appear here, with what it printed and what it raised.",
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(empty)
        self._pages.addWidget(splitter)
        results = layouts.frame(
            layouts.column(self.outcome, self._pages, margins=1, gap=0, grow=self._pages), "results"
        )
        results.setStyleSheet('QFrame[role="results"] { border: 1px solid palette(mid); }')

        self.body.setSpacing(style.MEDIUM)
        self.body.addWidget(warning)
        self.body.addLayout(
            layouts.row(
                labels.label("Events"), self.events, browse, self.send, self._stop, grow=self.events
            )
        )
        self.body.addWidget(results, 1)
        for close in self.findChildren(QPushButton):
            close.setAutoDefault(False)  # Enter must neither write nor close
        self.events.setFocus()
        self.resize(self.screen().availableSize().boundedTo(QSize(1080, 700)))

    def _choose_file(self) -> None:
        kinds = "Events (*.jsonl *.json *.ndjson);;All files (*)"
        chosen, _ = QFileDialog.getOpenFileName(
            self, "Choose a file of events", str(self._setup.folder), kinds
        )
        if chosen:
            self.events.removeItem(2)
            self.events.addItem(Path(chosen).name, chosen)
            self.events.setCurrentIndex(2)

    def _send(self, agreed: Sequence[consent.Question] = ()) -> None:
        which, calls = self.events.currentData(), list[Call]()
        self._calls, self._cancel = calls, threading.Event()

        def note(call: Call) -> None:
            if not call.is_over:
                calls.append(call)

        def work() -> int:
            trial = trying.Trial(
                self._setup.scanned(self._cancel), self._entry, which, self._settings
            )
            with consent.given_to(agreed):
                trial.run(note, self._cancel)
            return trial.count

        self._set_busy(True)
        self.outcome.say("waiting", "Sending…")
        self._background.run(work, self._ended, self._ended)

    def _set_busy(self, is_busy: bool) -> None:
        self.is_busy = is_busy
        self._stop.setMinimumWidth(self.send.width())
        shown, hidden = (self._stop, self.send) if is_busy else (self.send, self._stop)
        shown.show()
        self.events.setFocus()  # so that a second press of a key neither cancels nor sends again
        hidden.hide()
        self._refresh.start() if is_busy else self._refresh.stop()
        self._show_calls()

    def _ended(self, outcome: int | Exception) -> None:
        self._set_busy(False)
        if isinstance(outcome, consent.Question):
            self._ask(outcome)
            return
        failed = trying.failure(self._calls)
        if isinstance(outcome, Cancelled):
            self.outcome.say(
                "warning", "Cancelled. What it had written stays, and close was not called."
            )
        elif isinstance(outcome, AdminError | OSError):
            self.outcome.say("error", str(outcome))
        elif isinstance(outcome, Exception):
            raise outcome
        elif failed:
            self.outcome.say("error", failed.reason.partition("\n")[0])
        else:
            self.outcome.say("good", f"{self._entry.name} took {counted(outcome, 'event')}.")
        telling = [
            row
            for row, call in enumerate(self._calls)
            if call is failed or (not failed and call.given)
        ]
        if self._calls and (failed or self.listing.current is None):
            self.listing.table.selectRow(telling[0] if telling else 0)
            self.listing.table.scrollTo(self.listing.table.currentIndex())

    def _ask(self, question: consent.Question) -> None:
        self.outcome.say("info", "Nothing was sent.")
        if agrees(self, question):
            self._send([question])

    def _show_calls(self) -> None:
        self.listing.show_rows(list(self._calls))
        self._pages.setCurrentIndex(int(bool(self._calls)))
        self._show_details()

    def _cells(self, call: Call) -> list[Cell | str]:
        printed = call.printed.count("\n")
        if call.reason:
            look, words = ("error", "error"), "Failed"
        elif not call.is_over:
            look, words = (
                ("waiting" if self.is_busy else "stopped", "muted"),
                "Running…" if self.is_busy else "Cancelled",
            )
        else:
            look, words = (
                ("good", "good"),
                f"Printed {counted(printed, 'line')}" if printed else "Done",
            )
        return [
            Cell(call.name, icons.icon(*look)),
            call.subject,
            Cell(words, colour="error" if call.reason else "muted"),
        ]

    def _show_details(self) -> None:
        call, shown = self.listing.current, ""
        if call:
            raised = call.reason and f"{call.reason}\n\n{call.traceback}"
            sections = {"It failed": raised, "It printed": call.printed, "It was given": call.given}
            shown = "\n\n".join(
                f"{title}:\n{body.rstrip()}" for title, body in sections.items() if body
            )
        self.details.setPlaceholderText("It printed nothing." if call else "Select a call.")
        if shown != self.details.toPlainText():
            self.details.setPlainText(shown)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_narrow = self.width() < _NARROW
        self._splitter.setOrientation(
            Qt.Orientation.Vertical if is_narrow else Qt.Orientation.Horizontal
        )
        super().resizeEvent(event)

    def done(self, result: int) -> None:
        self._cancel.set()
        self._refresh.stop()
        self._background.closed.set()
        super().done(result)
