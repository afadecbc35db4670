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
from admin_gui.gui.form.cell_delegate import CellDelegate
from admin_gui.gui.form.field import line_height
from admin_gui.gui.form.table_model import CellBlock, TableFieldModel
from admin_gui.gui.theme import style
from admin_gui.gui.widgets import inputs

_EditHint = QAbstractItemDelegate.EndEditHint
_Selecting = QItemSelectionModel.SelectionFlag

_NO_ROWS = "No rows yet. Press Add, or paste from a spreadsheet."
_MEASURED_ROWS = 30
_MEASURED_CHARACTERS = 40
_CELL_PADDING = 36

# In average characters.
_NARROW_COLUMN = 6
_ORDINARY_COLUMN = 14
_WIDEST_HEADING = 30
_ROOM_TO_TYPE = 8


class TableFieldView(QTableView):
    """Shows a table's rows, and runs its commands from the keyboard and the context menu."""

    def __init__(self, model: TableFieldModel, parent: QWidget) -> None:
        super().__init__(parent)
        #: Offered in the context menu. In the table, their keys come before those of the window.
        self.commands: list[QAction] = []
        self.cell_delegate = CellDelegate(model, self)
        self._model = model
        self._is_fitting = False
        self._was_sized_by_hand = False
        self.setProperty("role", "field")
        self.setModel(model)
        self.setItemDelegate(self.cell_delegate)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(self.editTriggers() | self.EditTrigger.SelectedClicked)
        self._set_up_headers()

    def _set_up_headers(self) -> None:
        labels = self.horizontalHeader()
        numbers = self.verticalHeader()
        for header in (labels, numbers):
            # With the table's selection, a header would look at every selected cell on each paint.
            header.setSelectionModel(QItemSelectionModel(self._model, header))
        height = line_height(self.fontMetrics())
        labels.setFixedHeight(height)
        labels.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        labels.setTextElideMode(Qt.TextElideMode.ElideRight)
        labels.sectionResized.connect(self._column_resized)
        numbers.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        numbers.setDefaultSectionSize(height)
        numbers.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)

    def selected_blocks(self) -> list[CellBlock]:
        """Returns the selection as rectangles. Asking for each selected cell would be slow."""
        blocks = []
        for selected in self.selectionModel().selection().toList():
            rows = range(selected.top(), selected.bottom() + 1)
            columns = range(selected.left(), selected.right() + 1)
            blocks.append(CellBlock(rows, columns))
        return blocks

    def select(self, blocks: list[CellBlock], row: int, column: int) -> None:
        """Selects these blocks, and makes a cell the current one."""
        selection = QItemSelection()
        for block in blocks:
            first = self._model.index(block.rows[0], block.columns[0])
            last = self._model.index(block.rows[-1], block.columns[-1])
            selection.select(first, last)
        self.selectionModel().setCurrentIndex(self._model.index(row, column), _Selecting.NoUpdate)
        self.selectionModel().select(selection, _Selecting.ClearAndSelect)

    def go_to(self, row: int, column: int) -> None:
        """Selects a cell and scrolls to it. A row past the end stands for the last."""
        row = min(row, len(self._model.rows) - 1)
        if row >= 0:
            cell = CellBlock(range(row, row + 1), range(column, column + 1))
            self.select([cell], row, column)
            self.scrollTo(self.currentIndex())

    def fit_columns(self) -> None:
        """Shares the width out by what the first rows hold, until the user drags a column."""
        if self._was_sized_by_hand:
            return
        room = self.viewport().width()
        positions = range(len(self._model.columns))
        widths = [self._least_width(position) for position in positions]
        shares = [self._share(position, widths[position]) for position in positions]
        spare = max(room - sum(widths), 0)
        for position in positions:
            widths[position] += spare * shares[position] // sum(shares)
        widths[-1] += max(room - sum(widths), 0)
        self._is_fitting = True
        for position in positions:
            self.setColumnWidth(position, widths[position])
        self._is_fitting = False

    def _least_width(self, position: int) -> int:
        metrics = self.fontMetrics()
        character = metrics.averageCharWidth()
        heading = metrics.horizontalAdvance(self._model.columns[position].label) + _CELL_PADDING
        heading = min(heading, _WIDEST_HEADING * character)
        if self._model.field_types[position].has_narrow_cells:
            return max(heading, _NARROW_COLUMN * character)
        return max(heading, _ORDINARY_COLUMN * character)

    def _share(self, position: int, least_width: int) -> int:
        """Returns a column's weight in sharing out the width that is to spare."""
        metrics = self.fontMetrics()
        column = self._model.columns[position]
        field_type = self._model.field_types[position]
        rows = self._model.rows[:_MEASURED_ROWS]
        texts = [field_type.cell_text(column, row.get(column.key, "")) for row in rows]
        longest = max(texts, key=len, default="")[:_MEASURED_CHARACTERS]
        lacking = max(metrics.horizontalAdvance(longest) + _CELL_PADDING - least_width, 0)
        if field_type.has_narrow_cells:
            return lacking + 1
        return lacking + _ROOM_TO_TYPE * metrics.averageCharWidth()

    def event(self, event: QEvent) -> bool:
        """Keeps the keys of its commands from the window's menus."""
        is_override = event.type() == QEvent.Type.ShortcutOverride
        if is_override and isinstance(event, QKeyEvent) and self._command_for(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Runs a command, or opens the current cell on Enter."""
        command = self._command_for(event)
        is_enter = inputs.is_enter(event)
        if command:
            command.trigger()
        elif is_enter and self.state() != self.State.EditingState:
            self.edit(self.currentIndex(), self.EditTrigger.EditKeyPressed, event)
        elif not undo.leave_to_form(event):
            super().keyPressEvent(event)

    def focusNextPrevChild(self, forwards: bool) -> bool:
        """Makes Tab go along a row, and leave the table at its end."""
        cell = self.currentIndex()
        column = cell.column() + (1 if forwards else -1)
        if self.hasFocus() and cell.isValid() and 0 <= column < len(self._model.columns):
            self.go_to(cell.row(), column)
            return True
        return super().focusNextPrevChild(forwards)

    def closeEditor(self, editor: QWidget, hint: _EditHint) -> None:
        """Stops Tab from wrapping round between the last cell and the first, never to leave."""
        first = self._model.index(0, 0)
        last = self._model.index(len(self._model.rows) - 1, len(self._model.columns) - 1)
        is_past_last = hint == _EditHint.EditNextItem and self.currentIndex() == last
        is_before_first = hint == _EditHint.EditPreviousItem and self.currentIndex() == first
        if is_past_last or is_before_first:
            hint = _EditHint.NoHint
        super().closeEditor(editor, hint)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Offers the commands."""
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self.commands)
        menu.popup(event.globalPos())

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fits the columns to a new width."""
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self.fit_columns()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Says in an empty table how to fill it."""
        super().paintEvent(event)
        if self._model.rows:
            return
        flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        with QPainter(self.viewport()) as painter:
            painter.setPen(QColor(style.colours().muted))
            painter.drawText(self.viewport().rect(), flags, _NO_ROWS)

    def _command_for(self, event: QKeyEvent) -> QAction | None:
        if self.state() == self.State.EditingState:
            return None
        modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        pressed = QKeySequence(event.key() | modifiers.value)
        for command in self.commands:
            if pressed in command.shortcuts():
                return command
        return None

    def _column_resized(self) -> None:
        if not self._is_fitting:
            self._was_sized_by_hand = True
