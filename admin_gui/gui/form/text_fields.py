"""The fields that are typed into: text and numbers."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence, QTextCursor
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit, QPushButton

from admin_gui.gui.form import undo
from admin_gui.gui.form.control_characters import ControlSymbols
from admin_gui.gui.form.field import SHORT_WIDTH, FormField, line_height
from admin_gui.gui.theme import icons

#: The least width, in pixels, of a cell's editor that needs more than its cell.
WIDE_CELL_EDITOR = 220

_NO_LIMIT = 2**31 - 1
_FEWEST_LINES = 3
_MOST_LINES = 12
_LINES_IN_A_CELL = 4
_TEXT_MARGIN = 2
#: In average characters, so that the buttons of a form are equally wide.
_BUTTON_WIDTH = 15


class FormLineEdit(QLineEdit):
    """Is a line of text that leaves undo to the form."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Pastes without the line break with which a spreadsheet ends what it copies."""
        if event.matches(QKeySequence.StandardKey.Paste):
            self.insert(QApplication.clipboard().text().rstrip("\r\n"))
        elif not undo.leave_to_form(event):
            super().keyPressEvent(event)


class _MultilineEdit(QPlainTextEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Makes Shift+Enter an ordinary line break, where Qt's own would be U+2028."""
        if event.matches(QKeySequence.StandardKey.InsertLineSeparator):
            self.insertPlainText("\n")
        elif not undo.leave_to_form(event):
            super().keyPressEvent(event)


class LineField(FormField):
    """Edits one line of text."""

    widget: QLineEdit

    def _build(self) -> None:
        self._build_line()
        if self._has_choices():
            self._add_button("Choose…").clicked.connect(self._choose_text)

    def _build_line(self) -> None:
        self._symbols = ControlSymbols(multiline=False)
        self.widget = FormLineEdit(self.host.parent)
        self.widget.setMaxLength(_NO_LIMIT)
        self.widget.textChanged.connect(self._text_changed)

    def _fill(self, text: str) -> None:
        self.widget.setText(self._symbols.put_in(text))
        if not self.widget.hasFocus():
            self.widget.setCursorPosition(0)

    def _text_changed(self, shown: str) -> None:
        if self._is_filling:
            return
        text = self._symbols.take_out(shown)
        if self._symbols.are_needed(shown):
            cursor = self.widget.cursorPosition()
            # This comes back here, with symbols in the place of what was pasted.
            self.widget.setText(self._symbols.put_in(text))
            self.widget.setCursorPosition(cursor)
        else:
            self._typed(text)

    def _typed(self, text: str) -> None:
        self._report(text, typed=True)

    def _has_choices(self) -> bool:
        return self.parameter.has_choices and self.host.choose is not None

    def _ask_for_choice(self, title: str) -> str | None:
        assert self.host.choose
        return self.host.choose(self.parameter.key, title)

    def _choose_text(self) -> None:
        chosen = self._ask_for_choice(self.parameter.label)
        if chosen is not None:
            self._replace(chosen)
            self.focus()

    def _add_button(self, title: str) -> QPushButton:
        """Adds a button after the line, for a field in the form."""
        button = QPushButton(title, self.host.parent)
        button.setAutoDefault(False)
        button.setAccessibleDescription(self.parameter.label)
        button.setFixedWidth(_BUTTON_WIDTH * button.fontMetrics().averageCharWidth())
        self.buttons = [button]
        return button

    def _add_icon(self, title: str, icon: str) -> QAction:
        """Adds an icon that can be clicked, inside the line."""
        position = QLineEdit.ActionPosition.TrailingPosition
        action = self.widget.addAction(icons.icon(icon), position)
        action.setText(title)
        return action


class NumberField(LineField):
    """Edits a number. It has no validator, which would drop the comma of `1,5` and leave 15."""

    has_narrow_cells = True

    def wanted_width(self) -> int:
        """Grows with a long number. Digits are wider than the average character."""
        characters = len(self._text or "") * 5 // 4 + 4
        return max(characters, SHORT_WIDTH) * self.widget.fontMetrics().averageCharWidth()


class MultilineField(FormField):
    """Edits text of several lines."""

    widget: QPlainTextEdit

    def wanted_height(self) -> int:
        """Grows with the lines, up to a limit."""
        lines = (self._text or "").count("\n") + 1
        lines = min(max(lines, _FEWEST_LINES), _MOST_LINES)
        metrics = self.widget.fontMetrics()
        further_lines = (lines - 1) * (metrics.lineSpacing() + 1)
        return line_height(metrics) + further_lines + _TEXT_MARGIN

    def open_in_cell(self, finish: Callable[[], None]) -> None:
        """Selects the text, so that typing replaces it as in any other cell."""
        self.widget.setPlaceholderText("Shift+Enter starts a new line")
        self.widget.selectAll()

    def size_in_cell(self, cell_size: QSize) -> QSize:
        """Covers a few rows."""
        width = max(cell_size.width(), WIDE_CELL_EDITOR)
        return QSize(width, _LINES_IN_A_CELL * cell_size.height())

    def uses_enter(self, event: QKeyEvent) -> bool:
        """Starts a new line with Shift+Enter."""
        return bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)

    def _build(self) -> None:
        self._symbols = ControlSymbols(multiline=True)
        self.widget = _MultilineEdit(self.host.parent)
        self.widget.setTabChangesFocus(True)
        self.widget.setUndoRedoEnabled(False)
        self.widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.widget.document().setDocumentMargin(_TEXT_MARGIN)
        self.widget.textChanged.connect(self._text_changed)

    def _fill(self, text: str) -> None:
        self.widget.setPlainText(self._symbols.put_in(text))
        if self.widget.hasFocus():
            self.widget.moveCursor(QTextCursor.MoveOperation.End)

    def _text_changed(self) -> None:
        # toPlainText would turn a no-break space into a space.
        shown = self.widget.document().toRawText().replace("\u2029", "\n")
        self._report(self._symbols.take_out(shown), typed=True)
