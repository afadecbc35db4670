"""Shows a few records side by side, with a row for each value."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from admin_gui.gui.tree.tree_model import Index
from admin_gui.gui.widgets import labels, text
from admin_gui.gui.widgets.row_table import row_height
from admin_gui.model.source_files import GivenRecords

_ROOT = QModelIndex()
_DISPLAY = Qt.ItemDataRole.DisplayRole
_TOOLTIP = Qt.ItemDataRole.ToolTipRole
#: The widths of the names and of a record, in average characters.
_NAME_WIDTH = 28
_RECORD_WIDTH = 17


class _GivenModel(QAbstractTableModel):
    given = GivenRecords("")

    def rowCount(self, parent: Index = _ROOT) -> int:
        """Has a row for each place of a value."""
        return len(self.given.places)

    def columnCount(self, parent: Index = _ROOT) -> int:
        """Has a column for the names, and one for each record."""
        return 1 + len(self.given.records)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        """Returns a value's place or its text."""
        if role not in (_DISPLAY, _TOOLTIP):
            return None
        shown = self.given.places[index.row()]
        if index.column():
            shown = self.given.records[index.column() - 1].get(shown, "")
        return shown if role == _DISPLAY else text.tooltip(shown)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        """Has the file's name above the fields, and numbers the records."""
        if role != _DISPLAY:
            return None
        return f"Record {section}" if section else self.given.name


class GivenTable(QTableView):
    """Shows records as a target would get them."""

    def __init__(self) -> None:
        super().__init__()
        labels.named(self, "Records as given", role="page", wordWrap=False, tabKeyNavigation=False)
        self._model = _GivenModel(self)
        self.setModel(self._model)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(row_height(self))
        character = self.fontMetrics().averageCharWidth()
        self.horizontalHeader().setDefaultSectionSize(_RECORD_WIDTH * character)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setHighlightSections(False)
        self.setColumnWidth(0, _NAME_WIDTH * character)

    @property
    def given(self) -> GivenRecords:
        """What it shows."""
        return self._model.given

    def show_records(self, given: GivenRecords) -> None:
        """Shows other records. The scroll position stays."""
        if given == self._model.given:
            return
        name_width = self.columnWidth(0)
        self._model.beginResetModel()
        self._model.given = given
        self._model.endResetModel()
        self.setColumnWidth(0, name_width)
