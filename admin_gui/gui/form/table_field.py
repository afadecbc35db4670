"""The field for a table: a grid, and the commands that work on its rows."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QAction, QFontMetrics, QKeySequence
from PySide6.QtWidgets import QApplication, QToolButton, QToolTip

from admin_gui.gui.form import spreadsheet
from admin_gui.gui.form.field import Field, line_height
from admin_gui.gui.form.table_model import TableModel
from admin_gui.gui.form.table_view import TableView
from admin_gui.gui.form.undo import Cell
from admin_gui.gui.theme import icons, style
from admin_gui.gui.widgets.text import count
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import Parameter, Rows, Stored, Table

_FEWEST_ROWS, _MOST_ROWS = 3, 12
_FRAME_AND_SCROLL_BAR = 14
#: From this width on, in average characters, the buttons have room for their words.
_ROOMY = 72


def _rows(table: Table, stored: Stored | None) -> Rows:
    try:
        return table.rows(stored)
    except InvalidValue:
        return []


class TableField(Field):
    spans = True
    widget: TableView
    parameter: Table
    buttons: list[QToolButton]

    @classmethod
    def size(
        cls, parameter: Parameter, stored: Stored | None, metrics: QFontMetrics
    ) -> tuple[int, int]:
        assert isinstance(parameter, Table)
        rows = min(max(len(_rows(parameter, stored)), _FEWEST_ROWS), _MOST_ROWS)
        height = (rows + 2) * line_height(metrics) + style.TIGHT + _FRAME_AND_SCROLL_BAR
        return 20 * len(parameter.columns) * metrics.averageCharWidth(), height

    def _build(self) -> None:
        self._model = TableModel(self.parameter, self.host)
        self.widget = TableView(self._model, self.host.parent)
        self._model.setParent(self.widget)
        keys = QKeySequence.StandardKey
        add = self._command("Add", "add", self._add, "Ins", "Ctrl+Return")
        remove = self._command("Remove", "remove", self._remove, "Ctrl+Del", "Ctrl+-")
        self._up = self._command("Move up", "up", lambda: self._move(-1), "Alt+Up")
        self._down = self._command("Move down", "down", lambda: self._move(1), "Alt+Down")
        separator = QAction(self.widget)
        separator.setSeparator(True)
        self.widget.commands.append(separator)
        copy = self._command("Copy", "copy", self._copy, keys.Copy)
        self._command("Paste", "paste", self._paste, keys.Paste, "Shift+Ins")
        clear = self._command(
            "Clear", "close", lambda: self._model.clear(self.widget.blocks()), "Del", "Backspace"
        )
        self._need_a_selection = remove, copy, clear
        self.buttons = [self._button(action) for action in (add, remove, self._up, self._down)]
        self.widget.selectionModel().selectionChanged.connect(self._enable)

    def show(self, stored: Stored | None, saved: Stored | None) -> None:
        rows = _rows(self.parameter, stored)
        if rows is not self._model.rows and rows != self._model.rows:
            self.commit()
        self._model.show(rows)
        self._enable()

    def place(self, rect: QRect) -> None:
        """The buttons share the label's line, above the grid."""
        metrics, right, styles = self.widget.fontMetrics(), rect.right() + 1, Qt.ToolButtonStyle
        line, is_roomy = line_height(metrics), rect.width() >= _ROOMY * metrics.averageCharWidth()
        for button in reversed(self.buttons):
            button.setToolButtonStyle(
                styles.ToolButtonTextBesideIcon if is_roomy else styles.ToolButtonIconOnly
            )
            right -= button.sizeHint().width()
            button.setGeometry(right, rect.top(), button.sizeHint().width(), line)
        self.widget.setGeometry(rect.adjusted(0, line + style.TIGHT, 0, 0))

    def focus(self, cell: Cell | None = None) -> None:
        if cell:
            keys = [column.key for column in self.parameter.columns]
            self.widget.go_to(cell[0], keys.index(cell[1]) if cell[1] in keys else 0)
        self.widget.setFocus()

    def commit(self) -> None:
        self.widget.cells.finish()

    def _command(
        self, title: str, icon: str, run: Callable[[], None], *keys: str | QKeySequence.StandardKey
    ) -> QAction:
        action = QAction(icons.icon(icon), title, self.widget)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setToolTip(
            f"{title} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})"
        )
        action.setShortcutVisibleInContextMenu(True)
        # The view matches the keys itself, so that they reach the table that has the focus and no other.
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
        return {row for rows, _ in self.widget.blocks() for row in rows}

    def _enable(self) -> None:
        spans = [rows for rows, _ in self.widget.blocks() if rows]
        for action in self._need_a_selection:
            action.setEnabled(bool(spans))
        self._up.setEnabled(bool(spans) and all(rows[0] > 0 for rows in spans))
        self._down.setEnabled(
            bool(spans) and all(rows.stop < len(self._model.rows) for rows in spans)
        )

    def _add(self) -> None:
        position = max(self._selected_rows(), default=len(self._model.rows) - 1) + 1
        self._model.add(position)
        self.focus((position, self.parameter.columns[0].key))

    def _remove(self) -> None:
        rows, column = self._selected_rows(), max(self.widget.currentIndex().column(), 0)
        self.widget.setFocus()
        self.widget.clearSelection()
        self._model.remove(rows)
        self.widget.go_to(min(rows), column)

    def _move(self, step: int) -> None:
        current, blocks = self.widget.currentIndex(), self.widget.blocks()
        self._model.move(self._selected_rows(), step)
        moved = [(range(rows.start + step, rows.stop + step), columns) for rows, columns in blocks]
        self.widget.select(moved, current.row() + step, current.column())

    def _copy(self) -> None:
        columns = {column for _, columns in self.widget.blocks() for column in columns}
        QApplication.clipboard().setText(self._model.copy(self._selected_rows(), columns))

    def _paste(self) -> None:
        lines = spreadsheet.parse(QApplication.clipboard().text())
        columns, blocks = self.parameter.columns, self.widget.blocks()
        top = min((rows[0] for rows, _ in blocks), default=len(self._model.rows))
        left = min((positions[0] for _, positions in blocks), default=0)
        if max(map(len, lines), default=0) >= len(columns):
            left = 0
        if len(lines) > 1 and spreadsheet.is_header(lines[0], columns[left:]):
            del lines[0]
        if not lines:
            return
        if len(blocks) == len(lines) == len(lines[0]) == 1:  # one value fills the selection
            lines = [lines[0] * len(blocks[0][1])] * len(blocks[0][0])
        right = left + max(map(len, lines))
        self._model.paste(lines, top, left)
        self.widget.fit_columns()
        self.widget.select(
            [(range(top, top + len(lines)), range(left, min(right, len(columns))))], top, left
        )
        if right > len(columns):
            corner = self.widget.mapToGlobal(self.widget.rect().topLeft())
            QToolTip.showText(
                corner,
                f"Left out {count(right - len(columns), 'column')} that did not fit.",
                self.widget,
            )
