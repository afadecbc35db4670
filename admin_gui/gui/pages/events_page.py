"""The tab that shows the journal's latest events and commands."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QSplitter

from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.pages.page import Header, Page, PageKind
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import layouts
from admin_gui.gui.widgets.record_tree import RecordTree
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.latest_events import JournalEvent
from admin_gui.model.listed_environment import ListedEnvironment
from admin_gui.sdk.event_format import Line, decode_line
from admin_gui.service import Host

COUNT = 200
_COLUMNS = [
    ColumnSpec("No.", is_number=True),
    ColumnSpec("Operation"),
    ColumnSpec("File", 20),
    ColumnSpec("Tx", 10),
    ColumnSpec("Time"),
    ColumnSpec("Source"),
]
#: By operation, the icon and its colour.
_ICONS = {
    "insert": ("add", "good"),
    "update": ("edit", "accent"),
    "delete": ("remove", "error"),
    "populate": ("down", "muted"),
}
_OTHER_ICON = ("info", "muted")


class _EventRow(NamedTuple):
    event: JournalEvent
    line: Line


class _EventRows(NamedTuple):
    head: int
    rows: list[_EventRow]


def _read_rows(folder: Path, known_head: int | None) -> _EventRows | None:
    latest = Host().environment(folder).observing.latest_events(COUNT, known_head)
    if latest is None:
        return None
    rows = [_EventRow(event, decode_line(event.text)) for event in latest.events]
    return _EventRows(latest.head, rows)


class EventsPage(Page):
    """Lists the newest events, beside the record of the chosen one."""

    KIND = PageKind.EVENTS

    def __init__(self, context: CommandContext, folder: Path) -> None:
        super().__init__(folder, None)
        self.title = "Latest events"
        self.icon = icons.icon("eye")
        #: Where the journal ended when the rows were read.
        self._head: int | None = None
        self._is_reading = False
        self.following = QCheckBox("Follow")
        self.following.setChecked(True)
        self.following.toggled.connect(self._read)
        self.header = Header(self.following)
        self.listing: RowTable[_EventRow] = RowTable("Events", _COLUMNS, _cells)
        self.listing.current_changed.connect(self._show_chosen)
        self._say_none_yet()
        self.record = RecordTree()
        splitter = QSplitter(handleWidth=1, childrenCollapsible=False)
        splitter.addWidget(self.listing)
        splitter.addWidget(self.record)
        splitter.setSizes([1000, 1000])
        self.setLayout(layouts.column(self.header, splitter, gap=0, grow=splitter))
        self.setFocusProxy(self.listing)
        context.activity.counted.connect(self._read)
        self.follow(context.workspace.environments[folder])

    def follow(self, environment: ListedEnvironment) -> None:
        """Shows the environment's name and colour as they are now."""
        self.header.set(environment, self.icon, self.title, "Newest first")
        self.changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        """Catches up, since nothing is read while the tab is hidden."""
        self._read()

    def _say_none_yet(self) -> None:
        advice = "They appear here as soon as a source has read them."
        self.listing.empty.say("No events yet", advice)

    def _read(self) -> None:
        if self._is_reading or not self.isVisible() or not self.following.isChecked():
            return
        self._is_reading = True
        work = partial(_read_rows, self.folder, self._head)
        self.background.run(work, self._show_rows, self._show_error)

    def _show_rows(self, latest: _EventRows | None) -> None:
        self._is_reading = False
        self._say_none_yet()
        if latest and self.following.isChecked():
            self._head = latest.head
            self.listing.show_rows(latest.rows)
            self.listing.table.selectRow(0)
            self._show_record()

    def _show_error(self, error: Exception) -> None:
        self._is_reading = False
        self._head = None
        self.listing.empty.say("Cannot read the events", str(error))
        self.listing.show_rows([])
        self._show_record()

    def _show_chosen(self) -> None:
        # Newer events would push the chosen one away.
        is_newest = self.listing.table.currentIndex().row() <= 0
        self.following.setChecked(is_newest)
        self._show_record()

    def _show_record(self) -> None:
        row = self.listing.current or next(iter(self.listing.rows), None)
        self.record.show_line(row.line if row else None)


def _cells(row: _EventRow) -> list[Cell | str]:
    line = row.line
    icon = icons.icon(*_ICONS.get(line.op, _OTHER_ICON))
    return [
        f"{row.event.number + 1:,}",
        Cell(line.command or line.op, icon),
        line.file or "",
        line.tx or "",
        f"{line.time:%X}" if line.time else "",
        row.event.source,
    ]
