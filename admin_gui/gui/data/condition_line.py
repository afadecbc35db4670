"""The line in which a file's condition is typed. It completes the names of fields."""

from __future__ import annotations

import re
from collections.abc import Iterable

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit, QListView

from admin_gui.gui.form import undo
from admin_gui.gui.widgets import inputs, labels

_NAME = r"(?:[^\W\d]|[#$@])[\w#$@]*(?:-[\w#$@]+)*"
_BARE_PATH = re.compile(rf"{_NAME}(?:\.{_NAME})*")
_WORD_AT_END = re.compile(r"[\w#$@.-]*\Z")
_KEYWORDS = ("AND", "OR", "NOT", "IN", "IS", "NULL", "LIKE", "BETWEEN", "TRUE", "FALSE", "ESCAPE")


class ConditionLine(QLineEdit):
    """Offers the fields whose names have the word that is being typed."""

    #: The user has changed its text, which is the argument.
    edited = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        labels.named(self, "Condition", placeholderText="Every record. Or such as COUNTRY = 'USA'")
        self._paths = QStringListModel(self)
        self.names = QCompleter(self._paths, self)
        self.names.setWidget(self)
        self.names.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.names.setFilterMode(Qt.MatchFlag.MatchContains)
        self._popup = QListView(uniformItemSizes=True)
        self.names.setPopup(self._popup)
        self.names.activated.connect(self._put_in)
        self.textEdited.connect(self._offer_names)
        self.textEdited.connect(self.edited)

    def set_paths(self, paths: Iterable[str]) -> None:
        """Names the fields to offer."""
        self._paths.setStringList(list(paths))

    def show_condition(self, condition: str) -> None:
        """Shows a stored condition. The cursor stays if that is what was typed."""
        if condition != self.text().strip():
            self.setText(condition)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Leaves undo to the editor, and takes a name that is offered with Enter or Tab."""
        is_taking = inputs.is_enter(event) or event.key() == Qt.Key.Key_Tab
        if is_taking and self._popup.isVisible():
            event.ignore()
        elif not undo.leave_to_form(event):
            super().keyPressEvent(event)

    def _typed_word(self) -> str:
        """Returns the word before the cursor, or nothing within quotes."""
        before = self.text()[: self.cursorPosition()]
        word = _WORD_AT_END.search(before[-200:])
        if word is None or before.count("'") % 2 or before.count('"') % 2:
            return ""
        return word[0]

    def _offer_names(self) -> None:
        word = self._typed_word()
        self.names.setCompletionPrefix(word)
        is_name = _BARE_PATH.match(word) and word.upper() not in _KEYWORDS
        if is_name and self.names.completionCount():
            self.names.complete()
            self._popup.setCurrentIndex(self.names.completionModel().index(0, 0))
        else:
            self._popup.hide()

    def _put_in(self, path: str) -> None:
        if not _BARE_PATH.fullmatch(path) or path.upper() in _KEYWORDS:
            path = '"' + path.replace('"', '""') + '"'
        self.cursorBackward(True, len(self._typed_word()))
        self.insert(f"{path} ")
