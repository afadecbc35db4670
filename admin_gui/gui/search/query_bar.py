"""The boxes in which a search is typed."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit

from admin_gui.gui.theme import style
from admin_gui.gui.widgets import focus, inputs, labels, layouts
from admin_gui.model import search_words
from admin_gui.model.search import Query
from admin_gui.sdk.event_format import RECORD_OPERATIONS

_ALL_FILES = "All files"
_TIME_HELP = "A date, a time of today, or both: 2026-06-17 14:30"


class Scope(StrEnum):
    """What is searched, unless it is the events of one operation."""

    BOTH = "Events and records"
    RECORDS = "Present records"


class TypedSearch(NamedTuple):
    """What the boxes hold."""

    file: str = ""
    values: str = ""
    #: A `Scope`, or an operation.
    scope: str = Scope.BOTH
    since: str = ""
    until: str = ""

    @property
    def has_filters(self) -> bool:
        """Whether anything is set in the second row."""
        return bool(self.scope != Scope.BOTH or self.since or self.until)

    @property
    def wants_records(self) -> bool:
        """Whether present records are looked for. They have no operation and no time."""
        if self.scope == Scope.RECORDS:
            return True
        return bool(self.file or self.values) and not self.has_filters

    def query(self) -> Query:
        """Returns the query. Raises `AdminError` for a time that cannot be read."""
        return Query(
            self.file,
            search_words.read_values(self.values),
            () if self.scope in list(Scope) else (self.scope,),
            search_words.read_time(self.since),
            search_words.read_time(self.until, is_end=True),
        )


class QueryBar(QFrame):
    """Takes a file and values, and in a second row that can be hidden an operation and times."""

    #: Enter was pressed, something was picked from a list, or a box was emptied.
    submitted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "header")
        self._files: Sequence[str] = ()
        self.file = self._make_file_box()
        self.values = inputs.search_box("Values")
        self.values.setPlaceholderText("ISN=4711, or any value")
        self.values.setToolTip("FIELD=VALUE, as many as you like. A value alone is for any field.")
        self.filters = inputs.tool_button("Filters", "settings")
        self.filters.setCheckable(True)
        self.filters.setToolTip("Operation and time")
        self.scope = inputs.choice("Operation")
        self.scope.addItems([*Scope, *RECORD_OPERATIONS, "create", "command"])
        self.scope.activated.connect(self.submitted)
        self.since = _time_box("Since")
        self.until = _time_box("Until")
        for box in (self.values, self.since, self.until):
            box.returnPressed.connect(self.submitted)
            box.textChanged.connect(self._submit_if_empty)

        first_row = layouts.row(self.file, self.values, self.filters, grow=self.values)
        second_row = layouts.frame(layouts.row(self.scope, self.since, self.until), role="")
        self.setLayout(layouts.column(first_row, second_row, margins=(style.LARGE, style.SMALL)))
        second_row.hide()
        self.filters.toggled.connect(second_row.setVisible)
        focus.pass_on(self, self.values)

    def _make_file_box(self) -> QComboBox:
        box = inputs.choice("File", 12)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setEditable(True)
        box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        box.addItem(_ALL_FILES)
        box.activated.connect(self.submitted)
        typing = box.lineEdit()
        assert typing
        typing.setPlaceholderText(_ALL_FILES)
        typing.returnPressed.connect(self.submitted)
        return box

    @property
    def typed(self) -> TypedSearch:
        """What the boxes hold."""
        file = self.file.currentText().strip()
        return TypedSearch(
            "" if file == _ALL_FILES else file,
            self.values.text().strip(),
            self.scope.currentText(),
            self.since.text().strip(),
            self.until.text().strip(),
        )

    def fill(self, typed: TypedSearch) -> None:
        """Puts a search into the boxes, and does not submit it."""
        with QSignalBlocker(self):
            self.file.setCurrentText(typed.file or _ALL_FILES)
            self.values.setText(typed.values)
            self.scope.setCurrentText(typed.scope)
            self.since.setText(typed.since)
            self.until.setText(typed.until)
        if typed.has_filters:
            self.filters.setChecked(True)

    def offer_files(self, files: Sequence[str]) -> None:
        """Lists these files, and leaves what has been typed."""
        if files == self._files:
            return
        self._files = files
        typed = self.file.currentText()
        self.file.clear()
        self.file.addItems([_ALL_FILES, *files])
        self.file.setCurrentIndex(self.file.findText(typed, Qt.MatchFlag.MatchFixedString))
        self.file.setEditText(typed)

    def _submit_if_empty(self, text: str) -> None:
        if not text:
            self.submitted.emit()


def _time_box(title: str) -> QLineEdit:
    return labels.named(QLineEdit(), title, placeholderText=f"{title}…", toolTip=_TIME_HELP)
