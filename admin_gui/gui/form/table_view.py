"""The grid of a table field: its columns, its selection and its keys."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QItemSelection, QItemSelectionModel, Qt
from PySide6.QtGui import (
    QAction,
    QColor,
    QContextMenuEvent,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractItemDelegate, QHeaderView, QMenu, QTableView, QWidget

from admin_gui.gui.form import undo
from admin_gui.gui.form.cells import Cells
from admin_gui.gui.form.field import line_height
from admin_gui.gui.form.table_model import TableModel, caption
from admin_gui.gui.theme import style
from admin_gui.sdk.parameters import Boolean, Number

_SAMPLED_ROWS = 30
_PADDING = 36
_Hint = QAbstractItemDelegate.EndEditHint


class TableView(QTableView):
    def __init__(self, model: TableModel, parent: QWidget) -> None:
        super().__init__(parent)
        #: Offered in the context menu. In the table, their keys come before those of the window.
        self.commands: list[QAction] = []
        self._model = model
        self._is_fitting = self._was_sized_by_hand = False
        self.cells = Cells(model, self)
        self.setProperty("role", "field")
        self.setModel(model)
        self.setItemDelegate(self.cells)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(self.editTriggers() | self.EditTrigger.SelectedClicked)
        across, down = self.horizontalHeader(), self.verticalHeader()
        for header in (across, down):
            # A header asks of every selected cell whether its whole section is selected, on each paint.
            header.setSelectionModel(QItemSelectionModel(model, header))
        height = line_height(self.fontMetrics())
        across.setFixedHeight(height)
        across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        across.setTextElideMode(Qt.TextElideMode.ElideRight)
        across.sectionResized.connect(self._column_resized)
        down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        down.setDefaultSectionSize(height)
        down.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

    def blocks(self) -> list[tuple[range, range]]:
        """The rows and columns of each selected block. Asking for each selected index would be slow."""
        return [
            (range(block.top(), block.bottom() + 1), range(block.left(), block.right() + 1))
            for block in self.selectionModel().selection().toList()
        ]

    def select(self, blocks: list[tuple[range, range]], row: int, column: int) -> None:
        """Select these blocks, and make a cell the current one."""
        index, selection = self._model.index, QItemSelection()
        for rows, columns in blocks:
            selection.select(index(rows[0], columns[0]), index(rows[-1], columns[-1]))
        self.selectionModel().setCurrentIndex(
            index(row, column), QItemSelectionModel.SelectionFlag.NoUpdate
        )
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def go_to(self, row: int, column: int) -> None:
        row = min(row, len(self._model.rows) - 1)
        if row >= 0:
            self.select([(range(row, row + 1), range(column, column + 1))], row, column)
            self.scrollTo(self.currentIndex())

    def fit_columns(self) -> None:
        """Share the width out by what the first rows hold, until the user drags a column."""
        if self._was_sized_by_hand:
            return
        metrics, columns, room = self.fontMetrics(), self._model.columns, self.viewport().width()
        unit, least, wanted = metrics.averageCharWidth(), [], []
        for column in columns:
            texts = (
                caption(column, row.get(column.key, "")) for row in self._model.rows[:_SAMPLED_ROWS]
            )
            heading = min(metrics.horizontalAdvance(column.label) + _PADDING, 30 * unit)
            least.append(max(heading, (6 if isinstance(column, Boolean | Number) else 14) * unit))
            content = metrics.horizontalAdvance(max(texts, key=len, default="")[:40]) + _PADDING
            wanted.append(
                max(content - least[-1], 0)
                + (1 if isinstance(column, Boolean | Number) else 8 * unit)
            )
        spare = max(room - sum(least), 0)
        widths = [
            base + spare * more // sum(wanted) for base, more in zip(least, wanted, strict=True)
        ]
        widths[-1] += max(room - sum(widths), 0)
        self._is_fitting = True
        for position, width in enumerate(widths):
            self.setColumnWidth(position, width)
        self._is_fitting = False

    def event(self, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and self._command(event)
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if command := self._command(event):
            command.trigger()
        elif (
            event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            and self.state() != self.State.EditingState
        ):
            self.edit(self.currentIndex(), self.EditTrigger.EditKeyPressed, event)
        elif not undo.passes_up(event):
            super().keyPressEvent(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Tab goes along a row, and at its end leaves the table."""
        cell = self.currentIndex()
        column = cell.column() + (1 if forwards else -1)
        if self.hasFocus() and cell.isValid() and 0 <= column < len(self._model.columns):
            self.go_to(cell.row(), column)
            return True
        return super().focusNextPrevChild(forwards)

    def closeEditor(self, editor: QWidget, hint: _Hint) -> None:
        # Tab would wrap round from the last cell to the first, and never leave the table.
        cell = self.currentIndex().row(), self.currentIndex().column()
        last = len(self._model.rows) - 1, len(self._model.columns) - 1
        at_an_end = (hint, cell) in ((_Hint.EditNextItem, last), (_Hint.EditPreviousItem, (0, 0)))
        super().closeEditor(editor, _Hint.NoHint if at_an_end else hint)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self.commands)
        menu.popup(event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.fit_columns()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._model.rows:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(style.colours().muted))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(
                    self.viewport().rect(),
                    flags,
                    "No rows yet. Press Add, or paste from a spreadsheet.",
                )

    def _command(self, event: QKeyEvent) -> QAction | None:
        if self.state() == self.State.EditingState:
            return None
        pressed = QKeySequence(
            event.key() | (event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier).value
        )
        return next((command for command in self.commands if pressed in command.shortcuts()), None)

    def _column_resized(self) -> None:
        self._was_sized_by_hand |= not self._is_fitting
