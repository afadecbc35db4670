"""The tab that shows the journal's latest events and commands."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QSplitter

from admin_gui.adapter.journal import membership, reading
from admin_gui.adapter.journal.reading import Excerpt
from admin_gui.gui.commands.command_context import CommandContext
from admin_gui.gui.pages.page import Header, Page
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets import layouts
from admin_gui.gui.widgets.record_tree import RecordTree
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, RowTable
from admin_gui.model.listed_environment import ListedEnvironment

COUNT = 200
_COLUMNS = [
    ColumnSpec("No.", is_number=True),
    ColumnSpec("Operation"),
    ColumnSpec("File", 20),
    ColumnSpec("Tx", 10),
    ColumnSpec("Time"),
    ColumnSpec("Source"),
]
_ICONS = {
    "insert": ("add", "good"),
    "update": ("edit", "accent"),
    "delete": ("remove", "error"),
    "populate": ("down", "muted"),
}


class EventsPage(Page):
    def __init__(self, context: CommandContext, folder: Path) -> None:
        super().__init__(folder, None)
        self._context = context
        self.title, self.icon = "Latest events", icons.icon("eye")
        self._head, self._is_reading = -1, False
        self._sources: dict[int, str] = {}
        self.following = QCheckBox("Follow")
        self.following.setChecked(True)
        self.following.toggled.connect(self._read)
        self.header = Header(self.following)
        self.listing: RowTable[Excerpt] = RowTable("Events", _COLUMNS, self._cells)
        self.listing.empty.say(
            "No events yet", "They appear here as soon as a source has read them."
        )
        self.listing.current_changed.connect(self._chosen)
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
        self.header.set(environment, self.icon, self.title, "Newest first")
        self.changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        self._read()

    def _read(self) -> None:
        if self._is_reading or not self.isVisible() or not self.following.isChecked():
            return
        folder, known = self.folder, self._head

        def work() -> tuple[int, dict[int, str], list[Excerpt]] | None:
            with membership.existing(folder) as journal:
                if journal is None or (head := journal.head) == known:
                    return None
                lines = [
                    each
                    for each in reading.latest(journal, None, 2 * COUNT)
                    if each.head.op != "commit"
                ]
                return (
                    head,
                    {each.id: each.name for each in journal.members("source")},
                    lines[: -COUNT - 1 : -1],
                )

        def done(found: tuple[int, dict[int, str], list[Excerpt]] | Exception | None) -> None:
            self._is_reading = False
            if isinstance(found, tuple) and self.following.isChecked():
                self._head, self._sources, rows = found
                self.listing.show_rows(rows)
                self.listing.table.selectRow(0)
                self._show_record()

        self._is_reading = True
        self.background.run(work, done, done)

    def _chosen(self) -> None:
        # Newer events would push the chosen one away.
        self.following.setChecked(self.listing.table.currentIndex().row() <= 0)
        self._show_record()

    def _show_record(self) -> None:
        excerpt = self.listing.current or next(iter(self.listing.rows), None)
        self.record.show_line(excerpt.head if excerpt else None)

    def _cells(self, excerpt: Excerpt) -> list[Cell | str]:
        line = excerpt.head
        operation = Cell(
            line.command or line.op, icons.icon(*_ICONS.get(line.op, ("info", "muted")))
        )
        moment = f"{line.time:%X}" if line.time else ""
        return [
            f"{excerpt.number + 1:,}",
            operation,
            line.file or "",
            line.tx or "",
            moment,
            self._sources.get(excerpt.source, ""),
        ]
