"""The fields that are typed into: text, numbers and paths."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QPlainTextEdit, QPushButton

from admin_gui.gui.form import undo
from admin_gui.gui.form.control_characters import StandIns
from admin_gui.gui.form.field import Field, in_force, line_height
from admin_gui.gui.theme import icons
from admin_gui.sdk.parameters import Directory, Parameter, Stored

_NO_LIMIT = 2**31 - 1
_FEWEST_LINES, _MOST_LINES = 3, 12


class _LineEdit(QLineEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Paste):
            # A spreadsheet or a terminal ends what it copies with a line break.
            self.insert(QApplication.clipboard().text().rstrip("\r\n"))
        elif not undo.passes_up(event):
            super().keyPressEvent(event)


class _BlockEdit(QPlainTextEdit):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.InsertLineSeparator):
            self.insertPlainText("\n")  # Qt's own would be U+2028
        elif not undo.passes_up(event):
            super().keyPressEvent(event)


class LineField(Field):
    widget: QLineEdit

    def _build(self) -> None:
        self._stand_ins = StandIns(multiline=False)
        self.widget = _LineEdit(self.host.parent)
        self.widget.setMaxLength(_NO_LIMIT)
        self.widget.textChanged.connect(self._text_changed)

    def _fill(self, text: str) -> None:
        self.widget.setText(self._stand_ins.put_in(text))
        if not self.widget.hasFocus():
            self.widget.setCursorPosition(0)

    def _text_changed(self, shown: str) -> None:
        if self._is_showing:
            return
        text = self._stand_ins.take_out(shown)
        if self._stand_ins.are_needed(shown):
            cursor = self.widget.cursorPosition()
            self.widget.setText(self._stand_ins.put_in(text))
            self.widget.setCursorPosition(cursor)
        else:
            self._typed(text)

    def _typed(self, text: str) -> None:
        self._report(text, typed=True)


class NumberField(LineField):
    """Has no validator, which would drop the comma of `1,5` and leave 15."""

    @classmethod
    def size(
        cls, parameter: Parameter, stored: Stored | None, metrics: QFontMetrics
    ) -> tuple[int, int]:
        width, height = super().size(parameter, stored, metrics)
        return min(
            width,
            max(28, len(in_force(parameter, stored)) * 5 // 4 + 4) * metrics.averageCharWidth(),
        ), height


class PathField(LineField):
    def _build(self) -> None:
        super()._build()
        if self.host.in_cell:
            action = self.widget.addAction(
                icons.icon("folder"), QLineEdit.ActionPosition.TrailingPosition
            )
            action.setText("Browse…")
            action.setShortcut("Alt+Down")
            action.triggered.connect(self._browse)
        else:
            button = QPushButton("Browse…", self.host.parent)
            button.setAutoDefault(False)
            button.setAccessibleDescription(self.parameter.label)
            button.clicked.connect(self._browse)
            self.buttons = [button]

    def _browse(self) -> None:
        draft, title = self.host.draft, self.parameter.label
        start = str(draft.locate(self._shown or ""))
        if isinstance(self.parameter, Directory):
            chosen = QFileDialog.getExistingDirectory(self.widget, title, start)
        else:
            # As for saving, since the file may be one that the target is yet to write. Nothing is overwritten here.
            chosen, _ = QFileDialog.getSaveFileName(
                self.widget, title, start, options=QFileDialog.Option.DontConfirmOverwrite
            )
        if chosen:
            self._replace(draft.stored_path(Path(chosen)))
            self.focus()


class BlockField(Field):
    """Text of several lines, which grows with them."""

    widget: QPlainTextEdit

    @classmethod
    def size(
        cls, parameter: Parameter, stored: Stored | None, metrics: QFontMetrics
    ) -> tuple[int, int]:
        lines = min(max(in_force(parameter, stored).count("\n") + 1, _FEWEST_LINES), _MOST_LINES)
        width, _ = super().size(parameter, stored, metrics)
        return width, line_height(metrics) + (lines - 1) * (metrics.lineSpacing() + 1) + 2

    def _build(self) -> None:
        self._stand_ins = StandIns(multiline=True)
        self.widget = _BlockEdit(self.host.parent)
        self.widget.setTabChangesFocus(True)
        self.widget.setUndoRedoEnabled(False)
        self.widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.widget.document().setDocumentMargin(2)
        self.widget.textChanged.connect(self._text_changed)

    def _fill(self, text: str) -> None:
        self.widget.setPlainText(self._stand_ins.put_in(text))
        if self.widget.hasFocus():
            self.widget.moveCursor(self.widget.textCursor().MoveOperation.End)

    def _text_changed(self) -> None:
        # toPlainText would turn a no-break space into a space.
        shown = self.widget.document().toRawText().replace("\u2029", "\n")
        self._report(self._stand_ins.take_out(shown), typed=True)
