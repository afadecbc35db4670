"""The tab Events and Records: follows the newest events, or searches."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import QEvent, QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QResizeEvent, QShortcut, QShowEvent
from PySide6.QtWidgets import QApplication, QCheckBox, QMenu, QToolButton, QWidget

from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.dialogs import prompts
from admin_gui.gui.dialogs.file_picker import FilePicker
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.search import summary
from admin_gui.gui.search.findings import Findings
from admin_gui.gui.search.hit_panes import HitPanes
from admin_gui.gui.search.query_bar import QueryBar, Scope, TypedSearch
from admin_gui.gui.search.saving import HitSaver
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import focus, inputs, labels, layouts
from admin_gui.gui.widgets.notice_bar import NoticeBar
from admin_gui.model import search_output, search_words
from admin_gui.model.hosts import HostPath
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.model.search import FieldValue, FoundEvent, FoundRecord
from admin_gui.sdk.plurals import counted

_JSON_LINES = FilePicker("JSON Lines (*.jsonl)", "hitsFolder")
_CSV = FilePicker("CSV (*.csv)", "hitsFolder")


class EventsPage(Page):
    """Lists present records and events, beside the chosen one in full."""

    KIND = PageKind.EVENTS

    def __init__(self, context: CommandContext, folder: HostPath) -> None:
        super().__init__(folder, None)
        self.title = "Events and Records"
        self.icon = icons.icon("eye")
        self._context = context
        #: The searches from which a record was followed, each with the hit that was chosen.
        self._earlier: list[tuple[TypedSearch, FoundRecord | None]] = []
        #: What the user has chosen. Without that, the first row is.
        self._chosen: FoundRecord | None = None
        self.findings = Findings(folder, self.background)
        self.findings.changed.connect(self._show_findings)

        self.header = self._make_header()
        self.query_bar = QueryBar()
        self.query_bar.submitted.connect(self._search_typed)
        self.notice = NoticeBar()
        self.panes = HitPanes()
        self.panes.follow_button.clicked.connect(self._follow_record)
        self.listing = self.panes.listing
        self.listing.current_changed.connect(self._take_choice)
        self.listing.activated.connect(self._follow_record)
        parts = (self.header, self.query_bar, self.notice, self.panes, self._make_footer())
        self.setLayout(layouts.column(*parts, gap=0, grow=self.panes))
        focus.pass_on(self, self.query_bar)
        self._bind_keys()

        context.activity.wants_figures = True
        context.activity.counted.connect(self._renew)
        context.activity.changed.connect(self._renew)
        self.follow(context.workspace.environments[folder])
        self.findings.search(TypedSearch())

    def _make_header(self) -> Header:
        self.following = QCheckBox("Newest")
        self.following.setToolTip("Show each new event as it comes")
        self.following.clicked.connect(self._set_following)
        self._back = inputs.tool_button("Back", "undo", self._go_back)
        self._back.setToolTip("Back to the earlier search (Alt+Left)")
        self._copy = inputs.tool_button("Copy", "copy", self._copy_chosen)
        self._copy.setToolTip("Copy the chosen event or record as JSON")
        self._save = inputs.tool_button("Save", "save")
        self._save.setToolTip("Save all that matches")
        self._save.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu = QMenu(self._save)
        menu.addAction("As JSON Lines…", lambda: self._save_all(_JSON_LINES, ".jsonl"))
        menu.addAction("As CSV…", lambda: self._save_all(_CSV, ".csv"))
        self._save.setMenu(menu)
        return Header(self.following, self._back, self._copy, self._save)

    def _make_footer(self) -> QWidget:
        self.status = labels.ElidedLabel("muted")
        self.status.give_way()
        self._stop = inputs.tool_button("Stop", "stop", self.findings.stop)
        self._again = inputs.tool_button("Search Again", "restart", self._search_again)
        self._again.setToolTip("The journal has had events since this search")
        self._all_records = inputs.tool_button("All Records", "file", self._show_all_records)
        self._more = inputs.tool_button("Show More", "down", self._show_more)
        buttons = (self._stop, self._again, self._all_records, self._more)
        footer = layouts.bar(self.status, *buttons, grow=self.status, role="calm")
        # So that the list does not jump as buttons come and go.
        footer.setMinimumHeight(footer.sizeHint().height())
        return footer

    def _bind_keys(self) -> None:
        inputs.on_key(self.query_bar.values, "Down", self.panes.go_to_list)
        self._on_key_within("F6", self.panes.go_to_next_pane)
        self._on_key_within("Esc", self._stop_or_clear)
        self._on_key_within("Alt+Left", self._go_back)

    def _on_key_within(self, key: str, pressed: Callable[[], object]) -> None:
        shortcut = QShortcut(QKeySequence(key), self)
        shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        shortcut.activated.connect(pressed)

    def event(self, event: QEvent) -> bool:
        """Takes the key Find for its own search box, which elsewhere is for the tree's filter."""
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Find):
            self.query_bar.values.setFocus()
            self.query_bar.values.selectAll()
            event.accept()
            return True
        return super().event(event)

    def follow(self, environment: ListedEnvironment) -> None:
        """Shows the environment's name and colour as they are now."""
        self.header.set(environment, self.icon, self.title)
        self.changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        """Catches up, since nothing is read while the tab is hidden."""
        self._renew()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fits the panes and the buttons to the new width."""
        super().resizeEvent(event)
        self.panes.set_narrow(self.is_narrow)
        self.fit_buttons(self._back, self._copy, self._save)

    def shut(self) -> None:
        """Ends its search too."""
        self.findings.stop()
        super().shut()

    # Searching

    def show_record(self, file: str, key: Mapping[str, object]) -> None:
        """Finds one record and its events, by the value of each of its key's fields."""
        self._find_record(file, [FieldValue.of(name, value) for name, value in key.items()])

    def _find_record(self, file: str, key: Sequence[FieldValue]) -> None:
        typed = TypedSearch(file, search_words.values_text(key))
        if typed != self.findings.typed:
            self._earlier.append((self.findings.typed, self._chosen))
        self._search(typed)
        self.panes.go_to_list()

    def _search(self, typed: TypedSearch, chosen: FoundRecord | None = None) -> None:
        self._chosen = chosen
        self.query_bar.fill(typed)
        self.findings.search(typed)
        if chosen:
            self.findings.is_following = False

    def _search_typed(self) -> None:
        self._chosen = None
        self.findings.search(self.query_bar.typed)

    def _search_again(self) -> None:
        self._search(self.findings.typed, self._chosen)

    def _follow_record(self) -> None:
        found = self.listing.current
        if found and found.key:
            self._find_record(found.file, found.key)

    def _go_back(self) -> None:
        if self._earlier:
            self._search(*self._earlier.pop())

    def _show_all_records(self) -> None:
        self._earlier.append((self.findings.typed, self._chosen))
        self._search(self.findings.typed._replace(scope=Scope.RECORDS))

    def _show_more(self) -> None:
        self.findings.is_following = False
        self.findings.find_more()

    def _stop_or_clear(self) -> None:
        if self.findings.is_searching:
            self.findings.stop()
        else:
            self._search(TypedSearch())

    def _set_following(self, is_following: bool) -> None:
        if is_following:
            self._search(TypedSearch())
        else:
            self.findings.is_following = False

    def _renew(self) -> None:
        if self.isVisible():
            self.findings.renew()

    # Showing

    def _take_choice(self) -> None:
        row = self.listing.table.currentIndex().row()
        # Newer events would push the chosen one away.
        is_following = row <= 0 and not self.findings.has_search
        self.findings.is_following = is_following
        self.following.setChecked(is_following)
        self._chosen = None if is_following else self.listing.current
        self.panes.show_chosen()
        if is_following:
            self._renew()

    def _show_findings(self) -> None:
        findings = self.findings
        rows = [*findings.records, *findings.events]
        self._show_rows(rows)
        self.listing.empty.say(*summary.instead_of_rows(findings))
        self.panes.show_chosen()
        self.query_bar.offer_files(findings.marks.files)
        self.following.setChecked(findings.is_following)
        self.status.set(summary.status(findings))
        self._show_notice()
        self._show_buttons()

    def _show_rows(self, rows: list[FoundRecord]) -> None:
        """Shows other rows, and keeps the chosen hit chosen wherever it now is."""
        had_keyboard = self.listing.isAncestorOf(QApplication.focusWidget() or self)
        index = next((index for index, row in enumerate(rows) if _is_same(row, self._chosen)), 0)
        with QSignalBlocker(self.listing):
            self.listing.show_rows(rows)
            if rows and index != self.listing.table.currentIndex().row():
                self.listing.table.selectRow(index)
        if had_keyboard:
            self.listing.setFocus()

    def _show_notice(self) -> None:
        findings = self.findings
        if findings.error:
            self.notice.say("error", findings.error)
        elif findings.records_end and findings.records_end.warnings:
            self.notice.say("warning", summary.warnings(findings.records_end))
        else:
            self.notice.hide()

    def _show_buttons(self) -> None:
        findings = self.findings
        is_idle = not findings.is_searching
        has_more_records = bool(findings.records_end and findings.records_end.has_more)
        self.following.setVisible(not findings.has_search)
        self._back.setVisible(bool(self._earlier))
        self._copy.setEnabled(bool(self.listing.rows))
        self._save.setEnabled(bool(self.listing.rows))
        self._stop.setVisible(findings.is_searching)
        self._again.setVisible(is_idle and findings.has_search and findings.is_behind)
        self._all_records.setVisible(has_more_records and findings.typed.scope != Scope.RECORDS)
        self._more.setVisible(is_idle and (findings.has_more or findings.is_stopped))

    # Copying and saving

    def _copy_chosen(self) -> None:
        if self.listing.current:
            line = search_output.json_line(self.listing.current)
            QApplication.clipboard().setText(line.decode())
            self._context.say("Copied as JSON.")

    def _save_all(self, picker: FilePicker, suffix: str) -> None:
        path = picker.to_save(self, "Save Events and Records", f"events{suffix}")
        if path is None:
            return
        cancel = threading.Event()
        saver = HitSaver(self.folder, self.findings.typed, cancel)
        save = saver.save_csv if picker is _CSV else saver.save_json_lines
        with prompts.reporting(self, "Save Events and Records"):
            self._context.workspace.wait_for_call(
                self, self.folder, f"Saving {path.name}", lambda host: save(path), cancel
            )
            if not cancel.is_set():
                self._context.say(f"Saved {counted(saver.count, 'row')} in {path}.")


def _is_same(row: FoundRecord, chosen: FoundRecord | None) -> bool:
    if isinstance(row, FoundEvent) and isinstance(chosen, FoundEvent):
        return row.number == chosen.number
    return row == chosen
