"""The field for a table: a grid, and the commands that work on its rows."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QToolButton

from admin_gui.gui.dialogs import prompts
from admin_gui.gui.form import spreadsheet
from admin_gui.gui.form.field import CellAddress, FormField, Placement, line_height
from admin_gui.gui.form.table_model import CellBlock, TableFieldModel
from admin_gui.gui.form.table_view import TableFieldView
from admin_gui.gui.theme import icons
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import Stored
from admin_gui.sdk.plurals import counted

_FEWEST_ROWS = 3
_MOST_ROWS = 12
_FRAME_AND_SCROLL_BAR = 14

# In average characters.
_COLUMN_WIDTH = 20
_ROOM_FOR_BUTTON_TEXTS = 84


class TableField(FormField):
    """Edits a table in a grid, with buttons that add, remove and move rows."""

    placement = Placement.UNDER_LABEL
    widget: TableFieldView
    buttons: list[QToolButton]

    def show(self, stored: Stored | None, saved: Stored | None) -> None:
        """Shows the rows, or none for a text that is no table."""
        try:
            rows = self.parameter.rows(stored)
        except InvalidValue:
            rows = []
        if rows is not self._model.rows and rows != self._model.rows:
            self.commit()
        self._model.show(rows)
        self._enable_commands()

    def focus(self, cell: CellAddress | None = None) -> None:
        """Takes the keyboard, and goes to the cell."""
        if cell:
            row, key = cell
            keys = [column.key for column in self.parameter.columns]
            if key not in keys:
                key = keys[0]
            self.widget.go_to(row, keys.index(key))
        self.widget.setFocus()

    def commit(self) -> None:
        """Closes the cell editor that is open."""
        self.widget.cell_delegate.finish()

    def wanted_width(self) -> int:
        """Grows with the columns."""
        characters = _COLUMN_WIDTH * len(self.parameter.columns)
        return characters * self.widget.fontMetrics().averageCharWidth()

    def wanted_height(self) -> int:
        """Grows with the rows, up to a limit."""
        rows = min(max(len(self._model.rows), _FEWEST_ROWS), _MOST_ROWS)
        lines = rows + 1  # for the header
        return lines * line_height(self.widget.fontMetrics()) + _FRAME_AND_SCROLL_BAR

    def resize(self, room: int) -> None:
        """Takes the whole width. Where that is small, the buttons show only their icons."""
        metrics = self.widget.fontMetrics()
        self.widget.setFixedHeight(self.wanted_height())
        button_style = Qt.ToolButtonStyle.ToolButtonIconOnly
        if room >= _ROOM_FOR_BUTTON_TEXTS * metrics.averageCharWidth():
            button_style = Qt.ToolButtonStyle.ToolButtonTextBesideIcon
        for button in self.buttons:
            button.setToolButtonStyle(button_style)
            button.setFixedHeight(line_height(metrics))

    def _build(self) -> None:
        self._model = TableFieldModel(self.parameter, self.host)
        self.widget = TableFieldView(self._model, self.host.parent)
        self._model.setParent(self.widget)

        add = self._add_command("Add", "add", self._add, "Ins", "Ctrl+Return")
        remove = self._add_command("Remove", "remove", self._remove, "Ctrl+Del", "Ctrl+-")
        self._up = self._add_command("Move up", "up", lambda: self._move(-1), "Alt+Up")
        self._down = self._add_command("Move down", "down", lambda: self._move(1), "Alt+Down")
        self.buttons = [self._button(action) for action in (add, remove, self._up, self._down)]

        separator = QAction(self.widget)
        separator.setSeparator(True)
        self.widget.commands.append(separator)
        copy = self._add_command("Copy", "copy", self._copy, QKeySequence.StandardKey.Copy)
        paste_keys = (QKeySequence.StandardKey.Paste, "Shift+Ins")
        self._add_command("Paste", "paste", self._paste, *paste_keys)
        clear = self._add_command("Clear", "close", self._clear, "Del", "Backspace")

        self._selection_commands = [remove, copy, clear]
        self.widget.selectionModel().selectionChanged.connect(self._enable_commands)

    def _add_command(
        self, title: str, icon: str, run: Callable[[], None], *keys: str | QKeySequence.StandardKey
    ) -> QAction:
        action = QAction(icons.icon(icon), title, self.widget)
        action.setShortcuts([QKeySequence(key) for key in keys])
        shortcut = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
        action.setToolTip(f"{title} ({shortcut})")
        action.setShortcutVisibleInContextMenu(True)
        # The view matches the keys itself, so that they reach only the table that has the focus.
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(self.commit)
        action.triggered.connect(run)
        self.widget.commands.append(action)
        return action

    def _button(self, action: QAction) -> QToolButton:
        button = QToolButton(self.host.parent)
        button.setDefaultAction(action)
        button.setAccessibleDescription(self.parameter.label)
        return button

    def _selected_rows(self) -> set[int]:
        return {row for block in self.widget.selected_blocks() for row in block.rows}

    def _enable_commands(self) -> None:
        selected = [block.rows for block in self.widget.selected_blocks() if block.rows]
        for action in self._selection_commands:
            action.setEnabled(bool(selected))
        has_first_row = any(rows.start == 0 for rows in selected)
        has_last_row = any(rows.stop >= len(self._model.rows) for rows in selected)
        self._up.setEnabled(bool(selected) and not has_first_row)
        self._down.setEnabled(bool(selected) and not has_last_row)

    def _add(self) -> None:
        last_row = len(self._model.rows) - 1
        position = max(self._selected_rows(), default=last_row) + 1
        self._model.add(position)
        self.focus((position, self.parameter.columns[0].key))

    def _remove(self) -> None:
        rows = self._selected_rows()
        column = max(self.widget.currentIndex().column(), 0)
        self.widget.setFocus()
        self.widget.clearSelection()
        self._model.remove(rows)
        self.widget.go_to(min(rows), column)

    def _move(self, step: int) -> None:
        current = self.widget.currentIndex()
        moved = [
            CellBlock(range(block.rows.start + step, block.rows.stop + step), block.columns)
            for block in self.widget.selected_blocks()
        ]
        self._model.move(self._selected_rows(), step)
        self.widget.select(moved, current.row() + step, current.column())

    def _clear(self) -> None:
        self._model.clear(self.widget.selected_blocks())

    def _copy(self) -> None:
        columns = {column for block in self.widget.selected_blocks() for column in block.columns}
        QApplication.clipboard().setText(self._model.copy(self._selected_rows(), columns))

    def _paste(self) -> None:
        text = QApplication.clipboard().text()
        lines = spreadsheet.parse(text)
        columns = self.parameter.columns
        blocks = self.widget.selected_blocks()
        top = min((block.rows.start for block in blocks), default=len(self._model.rows))
        left = min((block.columns.start for block in blocks), default=0)
        if len(lines) > 1 and "\t" not in text and self._is_on_one_multiline_cell():
            lines = [["\n".join(text.splitlines())]]
        has_whole_rows = max(map(len, lines), default=0) >= len(columns)
        if has_whole_rows:
            left = 0
        if len(lines) > 1 and spreadsheet.is_header(lines[0], columns[left:]):
            del lines[0]
        if not lines:
            return
        is_one_value = len(lines) == 1 and len(lines[0]) == 1
        if is_one_value and len(blocks) == 1:
            # It fills the selection.
            line = lines[0] * len(blocks[0].columns)
            lines = [line] * len(blocks[0].rows)
        self._paste_at(lines, top, left)

    def _is_on_one_multiline_cell(self) -> bool:
        blocks = self.widget.selected_blocks()
        if sum(len(block.rows) * len(block.columns) for block in blocks) != 1:
            return False
        return self.parameter.columns[blocks[0].columns.start].multiline

    def _paste_at(self, lines: list[list[str]], top: int, left: int) -> None:
        self._model.paste(lines, top, left)
        self.widget.fit_columns()
        wanted_right = left + max(map(len, lines))
        right = min(wanted_right, len(self.parameter.columns))
        block = CellBlock(range(top, top + len(lines)), range(left, right))
        self.widget.select([block], top, left)
        left_out = [cell for line in lines for cell in line[right - left :] if cell.strip()]
        if left_out:
            last_column = self.parameter.columns[-1].label
            cells = counted(len(left_out), "cell")
            message = f'Left out {cells} beyond the last column, "{last_column}".'
            prompts.tell(self.widget, "Not all was pasted", message, "warning")
