"""A read-only table of any rows, with a message in its place while there are none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QIcon, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QHeaderView,
    QStackedWidget,
    QTableView,
    QWidget,
)

from admin_gui.gui.theme import style
from admin_gui.gui.widgets import inputs, labels, text
from admin_gui.gui.widgets.empty_view import EmptyView

R = TypeVar("R")
Index = QModelIndex | QPersistentModelIndex

_ROOT = QModelIndex()
#: How many rows, from the top, decide the columns' widths.
_MEASURED_ROWS = 30
#: The room for a cell's icon and the gap after it.
_ICON_ROOM = 22
_Role = Qt.ItemDataRole
#: Qt asks each cell about many more.
_CELL_ROLES = frozenset(
    [
        _Role.DisplayRole,
        _Role.DecorationRole,
        _Role.ForegroundRole,
        _Role.ToolTipRole,
        _Role.TextAlignmentRole,
    ]
)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Cell(NamedTuple):
    """Holds what one cell of a `RowTable` shows."""

    text: str
    icon: QIcon | None = None
    #: A field of `style.Colours`.
    colour: str = ""


def number_cell(number: int) -> Cell:
    """Returns the cell of a count, which is faint if that is zero."""
    return Cell(f"{number:,}", colour="" if number else "faint")


class ColumnSpec(NamedTuple):
    """Describes one column of a `RowTable`."""

    title: str
    #: The most characters that it widens for. The last column takes what is left.
    width: int = 28
    is_number: bool = False
    #: The number of digits that it always has room for.
    least: int = 0
    gap: int = style.WIDE


class _RowModel(QAbstractTableModel):
    """Makes the cells of a row only once that row is shown."""

    def __init__(
        self, columns: Sequence[ColumnSpec], cells_of: Callable[[Any], Sequence[Cell | str]]
    ) -> None:
        super().__init__()
        self.columns = columns
        self.rows: Sequence[Any] = []
        self._cells_of = cells_of
        self.known_cells: dict[int, list[Cell]] = {}

    def set_rows(self, rows: Sequence[Any]) -> None:
        """Replaces the rows without a reset, which would lose the selection."""
        old_count = len(self.rows)
        new_count = len(rows)
        if new_count > old_count:
            self.beginInsertRows(_ROOT, old_count, new_count - 1)
        elif new_count < old_count:
            self.beginRemoveRows(_ROOT, new_count, old_count - 1)
        self.rows = rows
        self.known_cells = {}
        if new_count > old_count:
            self.endInsertRows()
        elif new_count < old_count:
            self.endRemoveRows()

    def cells(self, row: int) -> list[Cell]:
        """Returns the cells of a row."""
        if row not in self.known_cells:
            cells = self._cells_of(self.rows[row])
            self.known_cells[row] = [_as_cell(cell) for cell in cells]
        return self.known_cells[row]

    def rowCount(self, parent: Index = _ROOT) -> int:
        """Counts the rows."""
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        """Counts the columns."""
        return len(self.columns)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        """Returns one aspect of a cell."""
        if role not in _CELL_ROLES:
            return None
        number = index.column()
        cell = self.cells(index.row())[number]
        column = self.columns[number]
        if role == _Role.DisplayRole:
            return " ".join(cell.text[:600].split())
        if role == _Role.DecorationRole:
            return cell.icon
        if role == _Role.ForegroundRole and cell.colour:
            return style.colour(cell.colour)
        if role == _Role.ToolTipRole and len(cell.text) > column.width:
            return text.tooltip(cell.text[:2000])
        if role == _Role.TextAlignmentRole and column.is_number:
            return _RIGHT
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        """Returns one aspect of a column's title."""
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == _Role.TextAlignmentRole:
            return _RIGHT if self.columns[section].is_number else _LEFT
        if role == _Role.DisplayRole:
            return self.columns[section].title
        return None


def _as_cell(content: Cell | str) -> Cell:
    if isinstance(content, str):
        return Cell(content)
    return content


class _RowView(QTableView):
    """Selects whole rows, by default one at a time."""

    enter_pressed = Signal()

    def __init__(self, title: str, model: _RowModel) -> None:
        super().__init__()
        labels.named(self, title, showGrid=False, wordWrap=False, tabKeyNavigation=False)
        self._model = model
        self.setProperty("role", "page")
        self.setModel(model)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(row_height(self))
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setHighlightSections(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Reports Enter, and copies the whole row."""
        row = self.currentIndex().row()
        if inputs.is_enter(event):
            self.enter_pressed.emit()
        elif event.matches(QKeySequence.StandardKey.Copy) and row >= 0:
            line = "\t".join(cell.text for cell in self._model.cells(row))
            QApplication.clipboard().setText(line)
        else:
            super().keyPressEvent(event)


def row_height(widget: QWidget) -> int:
    """Returns the height of a table's row in this widget's font."""
    return widget.fontMetrics().height() + 11


class RowTable(QStackedWidget, Generic[R]):
    """Shows any objects as rows. `cells` makes a row's cells of one of them."""

    #: By Enter or a double click; the argument is the row.
    activated = Signal(object)
    clicked = Signal(object)
    current_changed = Signal()
    selection_changed = Signal()

    def __init__(
        self, title: str, columns: Sequence[ColumnSpec], cells: Callable[[R], Sequence[Cell | str]]
    ) -> None:
        super().__init__()
        self._model = _RowModel(columns, cells)
        self._model.setParent(self)
        self._fitted_widths = [0] * len(columns)
        self.empty = EmptyView()
        self.table = _RowView(title, self._model)
        self.table.enter_pressed.connect(self._activate)
        self.table.doubleClicked.connect(self._activate)
        self.table.clicked.connect(lambda: self.clicked.emit(self.current))
        self.table.selectionModel().currentRowChanged.connect(self.current_changed)
        self.table.selectionModel().selectionChanged.connect(self.selection_changed)
        self.addWidget(self.empty)
        self.addWidget(self.table)
        self.setFocusProxy(self.empty)

    @property
    def rows(self) -> Sequence[R]:
        """Returns all rows."""
        return self._model.rows

    @property
    def current(self) -> R | None:
        """Returns the selected row."""
        row = self.table.currentIndex().row()
        if 0 <= row < len(self.rows):
            return self.rows[row]
        return None

    @property
    def selected(self) -> list[R]:
        """Returns the selected rows, of a table that lets the user select several."""
        numbers = sorted({index.row() for index in self.table.selectedIndexes()})
        return [self.rows[number] for number in numbers if number < len(self.rows)]

    def texts(self) -> list[list[str]]:
        """Returns the text of each cell, row by row."""
        return [[cell.text for cell in self._model.cells(row)] for row in range(len(self.rows))]

    def show_rows(self, rows: Sequence[R]) -> None:
        """Shows other rows. The selection and the scroll position stay where they are."""
        earlier_cells = self._model.known_cells
        self._model.set_rows(rows)
        self._fit_columns()
        if self.isVisible():
            self._repaint_changes(earlier_cells)
        self._turn_to(self.table if rows else self.empty)

    def _turn_to(self, shown: QWidget) -> None:
        if shown is self.currentWidget():
            return
        had_focus = self.hasFocus()
        self.setCurrentWidget(shown)
        # Tab would get stuck at a proxy that is hidden.
        self.setFocusProxy(shown)
        if had_focus:
            shown.setFocus()

    def _repaint_changes(self, earlier_cells: dict[int, list[Cell]]) -> None:
        """Spares the rows that look the same, since Qt asks Python ten things about each cell."""
        table = self.table
        viewport = table.viewport()
        columns = range(len(self._model.columns))
        # A delegate may paint more of a row than its cells tell.
        if any(map(table.itemDelegateForColumn, columns)):
            viewport.update()
            return
        for row in range(max(table.rowAt(0), 0), len(self.rows)):
            top = table.rowViewportPosition(row)
            if top > viewport.height():
                break
            if self._model.cells(row) != earlier_cells.get(row):
                viewport.update(0, top, viewport.width(), table.rowHeight(row))

    def _fit_columns(self) -> None:
        """Only widens columns, so that changing figures make none jump and a dragged one stays."""
        for number in range(len(self._model.columns) - 1):
            width = self._needed_width(number)
            if width > self._fitted_widths[number]:
                self._fitted_widths[number] = width
                self.table.setColumnWidth(number, width)

    def _needed_width(self, number: int) -> int:
        column = self._model.columns[number]
        width_of = self.fontMetrics().horizontalAdvance
        widest = max(width_of(column.title), width_of("0") * column.least)
        for row in range(min(len(self.rows), _MEASURED_ROWS)):
            cell = self._model.cells(row)[number]
            width = width_of(cell.text[: column.width])
            if cell.icon:
                width += _ICON_ROOM
            widest = max(widest, width)
        return widest + column.gap

    def _activate(self) -> None:
        if self.current is not None:
            self.activated.emit(self.current)
