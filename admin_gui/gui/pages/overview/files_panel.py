"""The Overview's counts for each file."""

from __future__ import annotations

from PySide6.QtWidgets import QWidget

from admin_gui.gui.pages.overview.short_table import ShortTable
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets import labels, layouts, text
from admin_gui.gui.widgets.row_table import Cell, ColumnSpec, number_cell
from admin_gui.model.journal_use import FileCounts, JournalUse

#: The operations that carry a record.
_OPERATIONS = ("populate", "insert", "update", "delete")
_COLUMNS = [
    ColumnSpec("File"),
    ColumnSpec("Source"),
    *(ColumnSpec(operation.title(), is_number=True) for operation in _OPERATIONS),
    ColumnSpec("Latest event"),
]


class FilesPanel(QWidget):
    """Lists the files, the busiest first. It is hidden until there is one."""

    def __init__(self) -> None:
        super().__init__()
        self.listing: ShortTable[FileCounts] = ShortTable("Files", _COLUMNS, _cells)
        self._note = labels.ElidedLabel("muted")
        self._note.give_way()
        title = labels.label("Files", "heading")
        heading = layouts.row(title, self._note, gap=style.MEDIUM, grow=self._note)
        self.setLayout(layouts.column(heading, self.listing, gap=style.TIGHT))
        self.hide()

    def show_use(self, use: JournalUse) -> None:
        """Shows the latest counts."""
        note = "All events that the sources have read"
        if use.file_count > len(use.files):
            note += f", for the busiest {len(use.files):,} of {use.file_count:,} files"
        self._note.set(note)
        self.listing.show_rows(use.files)
        self.setVisible(bool(use.files))


def _cells(file: FileCounts) -> list[Cell | str]:
    return [
        Cell(file.file, icons.icon("file")),
        file.source,
        *(number_cell(file.counts.get(operation, 0)) for operation in _OPERATIONS),
        Cell(text.moment(file.last_time), colour="muted"),
    ]
