"""The dialog of Try: which events to send, and then each call into the target."""

from __future__ import annotations

import queue
import threading
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFileDialog,
    QPushButton,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from admin_gui.gui.app.installing import install_button
from admin_gui.gui.app.trial_tips import values_tried
from admin_gui.gui.dialogs import host_files, prompts
from admin_gui.gui.dialogs.questions import with_answer
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import inputs, labels, layouts
from admin_gui.gui.widgets.empty_view import EmptyView
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.carrying import CarryProgress
from admin_gui.model.consent import NO_CONSENT, Consent, ConsentNeeded
from admin_gui.model.environment_view import EnvironmentView
from admin_gui.model.errors import Cancelled
from admin_gui.model.hosts import HostPath, ServerPath
from admin_gui.model.trials import (
    PrintedLine,
    TargetCall,
    TryEvents,
    TryInput,
    TryOutcome,
    TryProgress,
    try_warning,
)
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.parameters import Stored
from admin_gui.sdk.plurals import counted
from admin_gui.service import Host, Request
from admin_gui.service.caller_files import CallerFiles

_COLUMNS = [
    ColumnSpec("Call", least=16),
    ColumnSpec("Argument", 40, least=22),
    ColumnSpec("Result"),
]
_FILE_TITLE = "Choose a file of events"
_FILE_FILTER = "Events (*.jsonl *.json *.ndjson);;All files (*)"
#: The place of the chosen file in the list of events.
_FILE_INDEX = 2
_REFRESH_MS = 100
#: Below this width, the details lie under the calls and not beside them.
_NARROW_PIXELS = 760


class TryDialog(prompts.Dialog):
    """Sends a few events to a target, and shows what each call was given, printed and raised."""

    def __init__(
        self, parent: QWidget, view: EnvironmentView, name: str, settings: dict[str, Stored] | None
    ) -> None:
        """Without an editor's `settings`, the saved ones count."""
        values = values_tried(is_from_editor=settings is not None)
        advice = f"Sends a few events to this target alone, with {values}."
        super().__init__(parent, f"Try {name}", "", advice)
        self._folder = view.folder
        self._name = name
        self._settings = settings
        self._cancel = threading.Event()
        self.is_busy = False
        self._calls: list[TargetCall] = []
        # Thousands of calls may come in a second, so they are gathered and shown now and then.
        self._unshown_progress: queue.SimpleQueue[TryProgress | CarryProgress] = queue.SimpleQueue()
        self._refresh_timer = QTimer(self, interval=_REFRESH_MS)
        self._refresh_timer.timeout.connect(self._show_calls)

        warning = NoticeBar()
        self.body.setSpacing(style.MEDIUM)
        self.body.addWidget(warning)
        self._warning = try_warning(view, name)
        warning.say("warning", self._warning)
        self._add_controls()
        self._add_results()
        for button in self.findChildren(QPushButton):
            button.setAutoDefault(False)  # Enter must neither write nor close
        self.events.setFocus()
        self.resize(1080, 700)

    def _add_controls(self) -> None:
        self.events = labels.named(QComboBox(), "Events")
        self.events.addItem("Sample: invented EMPLOYEES records", TryEvents(TryInput.SAMPLE))
        self.events.addItem("The latest real ones, from the journal", TryEvents(TryInput.LATEST))
        browse = inputs.button("From a File…", self._choose_file)
        self.send = inputs.button("Send Events", lambda: self._send(NO_CONSENT), "primary")
        self._stop = inputs.button("Cancel", lambda: self._cancel.set())
        self._stop.hide()
        label = labels.label("Events")
        parts: list[QWidget] = [label, self.events, browse]
        if isinstance(self._folder, ServerPath):
            choose_there = partial(self._choose_server_file, self._folder)
            parts.append(inputs.button("From the Server…", choose_there))
        self.body.addLayout(layouts.row(*parts, self.send, self._stop, grow=self.events))

    def _add_results(self) -> None:
        self.outcome = NoticeBar()
        self.listing: RowTable[TargetCall] = RowTable("Calls", _COLUMNS, self._cells)
        self.listing.current_changed.connect(self._show_details)
        self.details = inputs.text_view("Details", role="page")
        self._splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        self._splitter.addWidget(self.listing)
        self._splitter.addWidget(self.details)
        self._splitter.setSizes([1000, 1000])
        self._empty = EmptyView()
        self._empty.say(
            "Nothing has been sent",
            "Each call will appear here, with what it printed and what it raised.",
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self._empty)
        self._pages.addWidget(self._splitter)
        column = layouts.column(self.outcome, self._pages, margins=1, gap=0, grow=self._pages)
        self.body.addWidget(layouts.bordered(column), 1)

    def _choose_file(self) -> None:
        start = Path.home() if isinstance(self._folder, ServerPath) else self._folder
        chosen, _ = QFileDialog.getOpenFileName(self, _FILE_TITLE, str(start), _FILE_FILTER)
        if chosen:
            self._offer_file(Path(chosen))

    def _choose_server_file(self, start: ServerPath) -> None:
        chosen = host_files.choose_server_file(self, _FILE_TITLE, start)
        if chosen:
            self._offer_file(chosen)

    def _offer_file(self, path: HostPath) -> None:
        self.events.removeItem(_FILE_INDEX)
        self.events.addItem(path.name, TryEvents(TryInput.FILE, path))
        self.events.setCurrentIndex(_FILE_INDEX)

    def _send(self, consent: Consent) -> None:
        self._calls = []
        self._cancel = threading.Event()
        request = Request(consent, self._cancel, self._unshown_progress.put)
        service = Host(request).environment(self._folder)
        events = self.events.currentData()
        self._set_busy(True)
        self.outcome.say("waiting", "Sending…" if consent.tokens else "Reading the events…")
        self.background.run(
            lambda: CallerFiles(service).try_events(self._name, events, self._settings),
            self._show_outcome,
            partial(self._handle_error, consent),
        )

    def _set_busy(self, is_busy: bool) -> None:
        self.is_busy = is_busy
        self.events.setFocus()  # so that a second press of a key neither cancels nor sends again
        self._stop.setMinimumWidth(self.send.width())
        self._stop.setVisible(is_busy)
        self.send.setVisible(not is_busy)
        if is_busy:
            self._refresh_timer.start()
        else:
            self._refresh_timer.stop()
        self._show_calls()

    def _show_outcome(self, outcome: TryOutcome) -> None:
        self._set_busy(False)
        if outcome.failure:
            libraries = outcome.failure.libraries_to_install
            buttons = install_button(self, self._folder, libraries, self._say_installed)
            self.outcome.say("error", outcome.failure.reason.partition("\n")[0], buttons)
        else:
            summary = f"{self._name} took {counted(outcome.event_count, 'event')}."
            icon = "warning" if outcome.name_faults else "good"
            self.outcome.say(icon, " ".join([summary, *outcome.name_faults]))
        self._select_telling_call()

    def _say_installed(self) -> None:
        """Sends nothing by itself, since a Try really writes."""
        self.outcome.say("info", "It is installed. Press Send Events to try again.")
        self.send.setFocus()

    def _handle_error(self, consent: Consent, error: Exception) -> None:
        self._set_busy(False)
        if isinstance(error, ConsentNeeded):
            self._ask_and_send(consent, error)
            return
        if isinstance(error, Cancelled):
            message = "Cancelled. What it had written stays, and close was not called."
            self.outcome.say("warning", message)
        elif isinstance(error, AdminError | OSError):
            self.outcome.say("error", str(error))
        else:
            self.outcome.hide()
            raise error
        self._select_telling_call()

    def _ask_and_send(self, consent: Consent, needed: ConsentNeeded) -> None:
        question = needed.question
        if question.text == self._warning and not question.is_risky:
            # The user has pressed Send Events right below these very words.
            self._send(consent.adding(needed.tokens[0]))
            return
        self.outcome.say("info", "Nothing was sent.")
        try:
            answered = with_answer(self, needed, consent)
        except Cancelled:
            return
        self._send(answered)

    def _select_telling_call(self) -> None:
        """Selects the call that failed. With none, the user's choice stays, if there is one."""
        rows = [row for row, call in enumerate(self._calls) if call.reason]
        if not rows:
            if not self._calls or self.listing.current is not None:
                return
            rows = [row for row, call in enumerate(self._calls) if call.given] or [0]
        table = self.listing.table
        table.selectRow(rows[0])
        table.scrollTo(table.currentIndex())

    def _show_calls(self) -> None:
        while not self._unshown_progress.empty():
            self._take_progress(self._unshown_progress.get())
        self.listing.show_rows(list(self._calls))
        self._pages.setCurrentWidget(self._splitter if self._calls else self._empty)
        self._show_details()

    def _take_progress(self, progress: TryProgress | CarryProgress) -> None:
        if isinstance(progress, CarryProgress):
            is_uploading = progress.done < progress.total
            self.outcome.say("waiting", progress.caption if is_uploading else "Sending…")
        elif isinstance(progress, PrintedLine):
            self._calls[-1].printed += progress.text
        elif isinstance(progress, TargetCall) and progress.is_over:
            self._calls[-1] = progress
        elif isinstance(progress, TargetCall):
            self._calls.append(progress)

    def _cells(self, call: TargetCall) -> list[Cell | str]:
        if call.reason:
            icon = icons.icon("error", "error")
            result = Cell("Failed", colour="error")
        elif call.is_over:
            icon = icons.icon("good", "good")
            line_count = call.printed.count("\n")
            words = f"Printed {counted(line_count, 'line')}" if line_count else "Done"
            result = Cell(words, colour="muted")
        elif self.is_busy:
            icon = icons.icon("waiting", "muted")
            result = Cell("Running…", colour="muted")
        else:
            icon = icons.icon("stopped", "muted")
            result = Cell("Cancelled", colour="muted")
        return [Cell(call.name, icon), call.subject, result]

    def _show_details(self) -> None:
        call = self.listing.current
        if call:
            self.details.setPlaceholderText("It printed nothing.")
            details = _details_of(call)
        else:
            self.details.setPlaceholderText("Select a call.")
            details = ""
        if details != self.details.toPlainText():
            self.details.setPlainText(details)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Puts the details under the calls where there is no room beside them."""
        if self.width() < _NARROW_PIXELS:
            self._splitter.setOrientation(Qt.Orientation.Vertical)
        else:
            self._splitter.setOrientation(Qt.Orientation.Horizontal)
        super().resizeEvent(event)

    def done(self, result: int) -> None:
        """Ends a Try that is under way, and closes."""
        self._cancel.set()
        self._refresh_timer.stop()
        super().done(result)


def _details_of(call: TargetCall) -> str:
    sections = []
    if call.reason:
        sections.append(f"It failed:\n{call.reason}\n\n{call.traceback}")
    if call.printed:
        sections.append(f"It printed:\n{call.printed}")
    if call.given:
        sections.append(f"It was given:\n{call.given}")
    return "\n\n".join(section.rstrip() for section in sections)
