"""The text of the Log view: a run of lines that grows and shrinks at either end."""

from __future__ import annotations

import re
from itertools import groupby

import shiboken6
from PySide6.QtGui import (
    QFont,
    QSyntaxHighlighter,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from admin_gui.gui.theme import style
from admin_gui.model.log import LogLevel, LogLine, LogPlace

MOST_LINES = 4_000
_COLOURS = {
    LogLevel.DEBUG: "muted",
    LogLevel.INFO: "text",
    LogLevel.WARNING: "warning",
    LogLevel.ERROR: "error",
}
_Move = QTextCursor.MoveOperation


class _WordHighlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument, words: str) -> None:
        super().__init__(document)
        self._pattern = re.compile(re.escape(words), re.IGNORECASE)

    def highlightBlock(self, line: str) -> None:
        """Tints each occurrence of the words."""
        for match in self._pattern.finditer(line):
            look = QTextCharFormat()
            look.setBackground(style.colour("warning_tint"))
            look.setFontWeight(QFont.Weight.Bold)
            self.setFormat(match.start(), len(match[0]), look)


class LogText:
    """Keeps a text box and its `lines` the same, at `MOST_LINES` lines or fewer."""

    def __init__(self, box: QPlainTextEdit) -> None:
        self._box = box
        self.lines: list[LogLine] = []
        #: Where the line begins that stands out.
        self.marked: LogPlace | None = None
        #: There is none without words, since it would be called for each line.
        self._highlighter: _WordHighlighter | None = None
        box.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        box.setUndoRedoEnabled(False)

    def replace(self, lines: list[LogLine], words: str, marked: LogPlace | None) -> None:
        """Shows other lines, in which these words are tinted."""
        self._box.clear()
        if self._highlighter:
            shiboken6.delete(self._highlighter)
        self._highlighter = _WordHighlighter(self._box.document(), words) if words else None
        self.lines = []
        self.marked = marked
        self.append(lines)

    def append(self, lines: list[LogLine]) -> int:
        """Adds lines at the end, and returns how many it has dropped at the beginning."""
        if not lines:
            return 0
        self._insert(lines, _Move.End, before="\n" if self.lines else "")
        self.lines = self.lines + lines
        excess = max(0, len(self.lines) - MOST_LINES)
        if excess:
            self._remove(self._position_of_line(excess), _Move.Start)
            self.lines = self.lines[excess:]
        self._show_mark()
        return excess

    def prepend(self, lines: list[LogLine]) -> int:
        """Adds lines at the beginning, and returns how many it has dropped at the end."""
        if not lines:
            return 0
        self._insert(lines, _Move.Start, after="\n" if self.lines else "")
        self.lines = lines + self.lines
        excess = max(0, len(self.lines) - MOST_LINES)
        if excess:
            # The line break before them goes too.
            self._remove(self._position_of_line(MOST_LINES) - 1, _Move.End)
            self.lines = self.lines[:MOST_LINES]
        self._show_mark()
        return excess

    def _insert(
        self, lines: list[LogLine], where: _Move, *, before: str = "", after: str = ""
    ) -> None:
        cursor = QTextCursor(self._box.document())
        cursor.movePosition(where)
        cursor.beginEditBlock()
        separator = before
        for level, run in groupby(lines, lambda line: line.level):
            look = QTextCharFormat()
            look.setForeground(style.colour(_COLOURS[level]))
            cursor.insertText(separator + "\n".join(line.text for line in run), look)
            separator = "\n"
        cursor.insertText(after)
        cursor.endEditBlock()

    def _position_of_line(self, number: int) -> int:
        return self._box.document().findBlockByNumber(number).position()

    def _remove(self, position: int, up_to: _Move) -> None:
        cursor = QTextCursor(self._box.document())
        cursor.setPosition(position)
        cursor.movePosition(up_to, QTextCursor.MoveMode.KeepAnchor)
        cursor.removeSelectedText()

    def _show_mark(self) -> None:
        marks = []
        for number, line in enumerate(self.lines):
            if line.start == self.marked:
                mark = QTextEdit.ExtraSelection()
                mark.cursor = QTextCursor(self._box.document().findBlockByNumber(number))
                mark.format.setBackground(style.colour("selected"))
                mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
                marks.append(mark)
        self._box.setExtraSelections(marks)
