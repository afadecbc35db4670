"""What a target would get of one file: its records, and the tables that it would make of them."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QPlainTextEdit, QStackedWidget, QTabBar, QWidget

from admin_gui.gui.app.background import Background, LatestJob
from admin_gui.gui.data.given_table import GivenTable
from admin_gui.gui.widgets import inputs, labels, layouts, text
from admin_gui.gui.widgets.empty_view import EmptyView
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
    """Follows the unsaved settings. It asks the target for its tables only while they are shown."""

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
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._ask)

        self.bar = labels.named(QTabBar(), "What the target gets", expanding=False)
        self.bar.addTab("Records")
        self.bar.addTab("Tables")
        self.bar.setTabToolTip(1, "What it would create. It may connect, and writes nothing.")
        self.records = GivenTable()
        self.tables = inputs.text_view("Tables as planned", role="page")
        self.tables.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.message = EmptyView()
        self._pages = QStackedWidget()
        for page in (self.message, self.records, self.tables):
            self._pages.addWidget(page)
        above = layouts.frame(layouts.row(self.bar, layouts.STRETCH), "header")
        self.setLayout(layouts.column(above, self._pages, gap=0, grow=self._pages))
        self.bar.currentChanged.connect(self._turn)

    @property
    def is_up_to_date(self) -> bool:
        """Whether no answer is awaited."""
        is_asking = self._sampling.is_running or self._previewing.is_running
        return not is_asking and not self._pause.isActive()

    def follow(self, file: SourceFile, selected_as: str) -> None:
        """Shows what the draft's settings make of a file, once typing has paused."""
        self.cancel()
        if file is not self._file:
            self._say("", "Reading…")
        self._file = file
        self._selected_as = selected_as
        found = self._draft.type
        self.bar.setTabVisible(1, found is not None and found.has_preview)
        self._pause.start()

    def show_nothing(self, heading: str, advice: str) -> None:
        """Says why there is nothing to show."""
        self.cancel()
        self._file = None
        self._say(heading, advice)

    def cancel(self) -> None:
        """Gives up what it has asked for."""
        self._pause.stop()
        self._sampling.cancel()
        self._previewing.cancel()

    def _say(self, heading: str, advice: str) -> None:
        self.message.say(heading, text.shortened(advice, 600))
        self._pages.setCurrentWidget(self.message)

    def _turn(self) -> None:
        if self._file:
            self.cancel()
            self._say("", "Reading…")
            self._ask()

    def _ask(self) -> None:
        file = self._file
        if file is None:
            return
        folder = self._draft.view.folder
        name = self._draft.entry.name
        settings = self._draft.settings()

        def sample(cancel: threading.Event) -> Matches:
            post = partial(self._post_progress, cancel)
            service = Host(Request(cancel=cancel, on_progress=post)).environment(folder)
            return service.samples.matches(name, settings, file.name, lines)

        def preview(cancel: threading.Event) -> Preview:
            service = Host(Request(cancel=cancel)).environment(folder)
            return service.trials.preview(name, of_this_file)

        lines = [] if file.kept_records else file.lines
        of_this_file = {**settings, FILES.key: self._selected_as}
        self._sampling.run(sample, self._show_matches, if_mendable(self._show_sampling_error))
        if self.bar.currentIndex() != _RECORDS_TAB:
            failed = partial(self._say, "No tables to show")
            self._previewing.run(preview, self._show_tables, if_mendable(failed))

    def _post_progress(self, cancel: threading.Event, matches: Matches) -> None:
        def show() -> None:
            if not cancel.is_set() and self._sampling.is_running:
                self._show_matches(matches)

        self._background.post(show)

    def _show_matches(self, matches: Matches) -> None:
        self.count_changed.emit(_count_text(matches))
        if self.bar.currentIndex() != _RECORDS_TAB:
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
        if self.bar.currentIndex() == _RECORDS_TAB:
            self._say("No records to show", message)

    def _show_tables(self, preview: Preview) -> None:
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
