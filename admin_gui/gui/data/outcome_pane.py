"""What a target would get of one file: its records, and the tables that it would make of them."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cached_property, partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QTabBar, QWidget

from admin_gui.gui.app.background import Background, LatestJob
from admin_gui.gui.app.installing import install_button
from admin_gui.gui.data.given_table import GivenTable
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.gui.widgets.empty_view import EmptyView
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.model.editor_layout import DATA_KEYS
from admin_gui.model.entry_draft import EntryDraft
from admin_gui.model.source_files import Matches, SourceFile
from admin_gui.model.standard_settings import FILES
from admin_gui.model.trials import Preview
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.plurals import counted
from admin_gui.service import Host, Request

#: How long typing must pause before the records are judged again.
_PAUSE_MS = 250
#: A longer script would hold up the window. Preview shows all of it.
_LONGEST_SCRIPT = 20_000
_RECORDS_TAB = 0


class OutcomePane(QWidget):
    """Follows the unsaved settings. It asks the target for its tables only while they are shown.

    Asking may log in, and failed logins can lock an account. So it asks unbidden only with the
    login that has worked the last time.
    """

    #: The argument says how many records match, or is empty while that is not known.
    count_changed = Signal(str)

    def __init__(self, draft: EntryDraft, background: Background) -> None:
        super().__init__()
        self._draft = draft
        self._background = background
        self._sampling = LatestJob(background)
        self._previewing = LatestJob(background)
        self._file: SourceFile | None = None
        #: The part of the setting `files` that selects this file.
        self._selected_as = ""
        #: The login with which the target last gave its tables, unless it has failed since.
        self._working_login: object = None
        #: All that the tables which are shown, or asked for, depend on.
        self._tables_basis: object = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._ask_unbidden)

        self.bar = labels.named(QTabBar(), "What the target gets", expanding=False)
        self.bar.addTab("Records")
        self.bar.addTab("Tables")
        self.bar.setTabToolTip(1, "What it would create. It may connect, and writes nothing.")
        self.message = EmptyView()
        self.notice = NoticeBar()
        self._pages = QStackedWidget(self)
        self._pages.addWidget(self.message)
        above = layouts.frame(layouts.row(self.bar, layouts.STRETCH), "header")
        self.setLayout(layouts.column(above, self.notice, self._pages, gap=0, grow=self._pages))
        self.bar.currentChanged.connect(self._turn)

    @cached_property
    def records(self) -> GivenTable:
        """The page of records. It is made for the first answer, so that the tab opens sooner."""
        records = GivenTable()
        self._add_page(records)
        return records

    @cached_property
    def tables(self) -> QPlainTextEdit:
        """The page of tables, which is made likewise."""
        tables = inputs.text_view("Tables as planned", role="page")
        tables.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._add_page(tables)
        return tables

    def _add_page(self, page: QWidget) -> None:
        self._pages.addWidget(page)
        QWidget.setTabOrder(self.bar, page)

    @property
    def is_up_to_date(self) -> bool:
        """Whether no answer is awaited."""
        is_asking = self._sampling.is_running or self._previewing.is_running
        return not is_asking and not self._pause.isActive()

    def follow(self, file: SourceFile, selected_as: str) -> None:
        """Shows what the draft's settings make of a file, once typing has paused."""
        self._sampling.cancel()
        if not self._is_showing(file):
            self._tables_basis = None
            self._previewing.cancel()
            self._say("", "Reading…")
        self._file = file
        self._selected_as = selected_as
        found = self._draft.type
        self.bar.setTabVisible(1, found is not None and found.has_preview)
        self._pause.start()

    def hold(self, file: SourceFile) -> None:
        """Keeps what it shows of a file while its condition is faulty, but nothing of another."""
        if self._is_showing(file):
            self.cancel()
        else:
            self.show_nothing("", "The records are shown once the condition is correct.")

    def show_nothing(self, heading: str, advice: str) -> None:
        """Says why there is nothing to show."""
        self.cancel()
        self._file = None
        self._tables_basis = None
        self.notice.hide()
        self._say(heading, advice)

    def cancel(self) -> None:
        """Gives up what it has asked for."""
        self._pause.stop()
        self._sampling.cancel()
        if self._previewing.is_running:
            self._tables_basis = None
        self._previewing.cancel()

    def _is_showing(self, file: SourceFile) -> bool:
        return self._file is not None and self._file.name == file.name

    def _say(self, heading: str, advice: str) -> None:
        self.message.say(heading, text.shortened(advice, 600))
        self._pages.setCurrentWidget(self.message)

    @property
    def _shows_tables(self) -> bool:
        return self.bar.currentIndex() != _RECORDS_TAB

    def _turn(self) -> None:
        self.notice.hide()
        if self._file:
            self.cancel()
            self._say("", "Reading…")
            self._ask_for_records(self._file)
            if self._shows_tables:
                self._ask_for_tables()

    def _ask_unbidden(self) -> None:
        if self._file is None:
            return
        self._ask_for_records(self._file)
        if not self._shows_tables or self._tables_basis == self._current_basis():
            return
        self._previewing.cancel()
        self._tables_basis = None
        if any(self._draft.fault(key) for key in DATA_KEYS):
            self.notice.hide()
            self._say("No tables to show", "Correct the error first.")
        elif self._working_login == self._current_login():
            self._ask_for_tables()
        else:
            self._say("", "Failed logins can lock an account, so it waits for you.")
            self.notice.say("info", "The tables are out of date.", {"Show Tables": self._turn})

    def _current_login(self) -> object:
        """Returns all that may bear on whether the target can connect."""
        settings = self._draft.settings()
        others = {key: stored for key, stored in settings.items() if key not in DATA_KEYS}
        return others, self._draft.on_disk.secret_marks

    def _current_basis(self) -> object:
        return self._draft.settings(), self._draft.on_disk.secret_marks

    def _ask_for_records(self, file: SourceFile) -> None:
        folder = self._draft.view.folder
        name = self._draft.entry.name
        settings = self._draft.settings()
        lines = [] if file.kept_records else file.lines

        def sample(cancel: threading.Event) -> Matches:
            post = partial(self._post_progress, cancel)
            service = Host(Request(cancel=cancel, on_progress=post)).environment(folder)
            return service.samples.matches(name, settings, file.name, lines)

        self._sampling.run(sample, self._show_matches, if_mendable(self._show_sampling_error))

    def _ask_for_tables(self) -> None:
        folder = self._draft.view.folder
        name = self._draft.entry.name
        settings = {**self._draft.settings(), FILES.key: self._selected_as}

        def preview(cancel: threading.Event) -> Preview:
            service = Host(Request(cancel=cancel)).environment(folder)
            return service.trials.preview(name, settings)

        self.notice.hide()
        self._tables_basis = self._current_basis()
        show = partial(self._show_tables, self._current_login())
        self._previewing.run(preview, show, if_mendable(self._show_preview_error))

    def _post_progress(self, cancel: threading.Event, matches: Matches) -> None:
        def show() -> None:
            if not cancel.is_set() and self._sampling.is_running:
                self._show_matches(matches)

        self._background.post(show)

    def _show_matches(self, matches: Matches) -> None:
        self.count_changed.emit(_count_text(matches))
        if self._shows_tables:
            return
        given = matches.given
        self.records.show_records(given)
        if given.error:
            self._say("The target would stop", given.error)
        elif given.records:
            self._pages.setCurrentWidget(self.records)
        elif matches.judged < matches.total:
            self._say("", "Looking for records that match…")
        elif matches.total:
            self._say("No record matches", "Letter case counts in values.")
        else:
            self._say("No records yet", "They are shown here once the source has had some.")

    def _show_sampling_error(self, message: str) -> None:
        self.count_changed.emit("")
        if not self._shows_tables:
            self._say("No records to show", message)

    def _show_preview_error(self, message: str) -> None:
        self._working_login = None
        self._say("No tables to show", message)

    def _show_tables(self, login: object, preview: Preview) -> None:
        if preview.reason:
            self._show_preview_error("")
            folder = self._draft.view.folder
            buttons = install_button(self, folder, preview.libraries_to_install, self._turn)
            self.notice.say("warning", preview.reason, buttons)
            return
        self._working_login = None if preview.is_unconnected else login
        script = preview.text
        if len(script) > _LONGEST_SCRIPT:
            script = script[:_LONGEST_SCRIPT].rpartition("\n")[0] + "\n[Preview shows the rest.]"
        scroll_bar = self.tables.verticalScrollBar()
        position = scroll_bar.value()
        self.tables.setPlainText(script)
        scroll_bar.setValue(position)
        self._pages.setCurrentWidget(self.tables)


def if_mendable(show: Callable[[str], object]) -> Callable[[Exception], None]:
    """Returns what shows an error that the user can mend, and raises any other."""

    def failed(error: Exception) -> None:
        if not isinstance(error, AdminError):
            raise error
        show(str(error))

    return failed


def _count_text(matches: Matches) -> str:
    if not matches.total:
        return ""
    if not matches.are_kept:
        first = counted(matches.total, "record")
        return f"Matching: {matches.matching:,} of the source's first {first}. None is kept yet."
    kept = counted(matches.total, "kept record")
    if matches.judged < matches.total:
        return f"Matching so far: {matches.matching:,} of {matches.judged:,}. Counting {kept}…"
    return f"Matching: {matches.matching:,} of {kept}."
