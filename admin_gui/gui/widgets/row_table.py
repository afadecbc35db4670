"""A read-only table of any rows, with a message in its place while there are none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QHeaderView,
    QStackedWidget,
    QTableView,
)

from admin_gui.gui.theme import style
from admin_gui.gui.widgets import layouts, text
from admin_gui.gui.widgets.notice_bar import EmptyView

R = TypeVar("R")
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_MEASURED_ROWS = 30
_Role = Qt.ItemDataRole
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter
    for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)


class Cell(NamedTuple):
    text: str
    icon: QIcon | None = None
    #: A field of `theme.Colours`.
    colour: str = ""


class Column(NamedTuple):
    title: str
    #: The most characters that it widens for. The last column takes what is left.
    width: int = 28
    is_number: bool = False
    least: int = 0
    gap: int = style.WIDE


class _Model(QAbstractTableModel):
    def __init__(
        self, columns: Sequence[Column], cells: Callable[[Any], Sequence[Cell | str]]
    ) -> None:
        super().__init__()
        self.columns, self._cells = columns, cells
        self.rows: Sequence[Any] = []
        self.made: dict[int, list[Cell]] = {}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def cells(self, row: int) -> list[Cell]:
        if row not in self.made:
            self.made[row] = [
                Cell(each) if isinstance(each, str) else each
                for each in self._cells(self.rows[row])
            ]
        return self.made[row]

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        cell = self.cells(index.row())[index.column()]
        if role == _Role.DisplayRole:
            return " ".join(cell.text[:600].split())
        if role == _Role.DecorationRole:
            return cell.icon
        if role == _Role.ForegroundRole and cell.colour:
            return QColor(getattr(style.colours(), cell.colour))
        if role == _Role.ToolTipRole and len(cell.text) > self.columns[index.column()].width:
            return text.tooltip(cell.text[:2000])
        return (
            _RIGHT
            if role == _Role.TextAlignmentRole and self.columns[index.column()].is_number
            else None
        )

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == _Role.TextAlignmentRole:
            return _RIGHT if self.columns[section].is_number else _LEFT
        return self.columns[section].title if role == _Role.DisplayRole else None


class _Table(QTableView):
    entered_row = Signal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        model, row = self.model(), self.currentIndex().row()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.entered_row.emit()
        elif (
            event.matches(QKeySequence.StandardKey.Copy) and isinstance(model, _Model) and row >= 0
        ):
            QApplication.clipboard().setText("\t".join(cell.text for cell in model.cells(row)))
        else:
            super().keyPressEvent(event)


class ListingView(QStackedWidget, Generic[R]):
    #: By Enter or a double click; the argument is the row.
    activated = Signal(object)
    clicked = Signal(object)
    current_changed = Signal()

    def __init__(
        self, title: str, columns: Sequence[Column], cells: Callable[[R], Sequence[Cell | str]]
    ) -> None:
        super().__init__()
        self._model = _Model(columns, cells)
        self._model.setParent(self)
        self.empty = EmptyView()
        self.table = table = layouts.named(
            _Table(), title, showGrid=False, wordWrap=False, tabKeyNavigation=False
        )
        table.setProperty("role", "page")
        table.setModel(self._model)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        table.verticalHeader().hide()
        table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 11)
        table.horizontalHeader().setStretchLastSection(True)
        table.horizontalHeader().setHighlightSections(False)
        self._fitted = [0] * len(columns)
        table.entered_row.connect(self._activate)
        table.doubleClicked.connect(self._activate)
        table.clicked.connect(lambda: self.clicked.emit(self.current))
        table.selectionModel().currentRowChanged.connect(self.current_changed)
        self.addWidget(self.empty)
        self.addWidget(table)
        self.setFocusProxy(table)

    @property
    def rows(self) -> Sequence[R]:
        return self._model.rows

    @property
    def current(self) -> R | None:
        row = self.table.currentIndex().row()
        return self.rows[row] if 0 <= row < len(self.rows) else None

    def texts(self) -> list[list[str]]:
        return [[cell.text for cell in self._model.cells(row)] for row in range(len(self.rows))]

    def show_rows(self, rows: Sequence[R]) -> None:
        """The selection and the scroll position stay where they are."""
        model, old, new = self._model, len(self._model.rows), len(rows)
        if new > old:
            model.beginInsertRows(_ROOT, old, new - 1)
        elif new < old:
            model.beginRemoveRows(_ROOT, new, old - 1)
        model.rows, model.made = rows, {}
        if new > old:
            model.endInsertRows()
        elif new < old:
            model.endRemoveRows()
        self._fit_columns()
        if self.isVisible():
            self.table.viewport().update()
        self.setCurrentIndex(int(bool(rows)))

    def _fit_columns(self) -> None:
        """Columns only grow, so that changing figures do not make them jump and a dragged one stays."""
        advance = self.fontMetrics().horizontalAdvance
        rows = [self._model.cells(row) for row in range(min(len(self.rows), _MEASURED_ROWS))]
        for number, column in enumerate(self._model.columns[:-1]):
            widths = [
                advance(row[number].text[: column.width]) + 22 * bool(row[number].icon)
                for row in rows
            ]
            width = max(advance(column.title), advance("0") * column.least, *widths) + column.gap
            if width > self._fitted[number]:
                self._fitted[number] = width
                self.table.setColumnWidth(number, width)

    def _activate(self) -> None:
        if self.current is not None:
            self.activated.emit(self.current)
