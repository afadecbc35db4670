"""The fields that are picked from: a check box, and a list of options.

Both also show a stored text that is none of their choices, such as a reference.
"""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox

from admin_gui.gui.form import undo
from admin_gui.gui.form.control_characters import one_line
from admin_gui.gui.form.field import SHORT_WIDTH, FormField, Placement
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets.text import no_mnemonic
from admin_gui.model.references import REFERENCE
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import Choice, Parameter

_BOX_WIDTH = 18
_ARROW_AND_PADDING = 48
_MOST_VISIBLE_OPTIONS = 16


class BooleanField(FormField):
    """Edits true or false in a check box."""

    placement = Placement.BEFORE_HELP
    has_narrow_cells = True
    has_checkable_cells = True
    widget: QCheckBox

    @classmethod
    def cell_check_state(cls, column: Parameter, text: str) -> Qt.CheckState:
        """Is partly checked for a text that is neither true nor false."""
        try:
            is_on = bool(text.strip()) and column.value(text)
        except InvalidValue:
            return Qt.CheckState.PartiallyChecked
        return Qt.CheckState.Checked if is_on else Qt.CheckState.Unchecked

    @classmethod
    def cell_text(cls, column: Parameter, text: str) -> str:
        """Has words only for a text that the box cannot show."""
        if cls.cell_check_state(column, text) == Qt.CheckState.PartiallyChecked:
            return super().cell_text(column, text)
        return ""

    def wanted_width(self) -> int:
        """Takes the box, and any text beside it."""
        text = self.widget.text()
        if not text:
            return _BOX_WIDTH
        return 2 * _BOX_WIDTH + self.widget.fontMetrics().horizontalAdvance(text)

    def activate(self) -> None:
        """Ticks the box, or clears it."""
        self.focus()
        self.widget.click()

    def _build(self) -> None:
        self.widget = QCheckBox(self.host.parent)
        self.widget.checkStateChanged.connect(self._state_changed)

    def _fill(self, text: str) -> None:
        other_text = one_line(self.cell_text(self.parameter, text))
        self.widget.setCheckState(self.cell_check_state(self.parameter, text))
        self.widget.setTristate(bool(other_text))
        self.widget.setText(no_mnemonic(other_text))

    def _state_changed(self, state: Qt.CheckState) -> None:
        if not self._is_filling:
            self._replace("true" if state == Qt.CheckState.Checked else "false")


class FormComboBox(QComboBox):
    """Is a drop-down list that leaves scrolling and undo to the form."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Lets the form scroll, where Qt would change the choice."""
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Leaves undo and redo to the form."""
        if not undo.leave_to_form(event):
            super().keyPressEvent(event)


class ChoiceField(FormField):
    """Edits a choice in a drop-down list."""

    cell_icon = "expanded"
    widget: QComboBox
    parameter: Choice

    def wanted_width(self) -> int:
        """Has room for the longest option."""
        metrics = self.widget.fontMetrics()
        longest = max([*self.parameter.options.values(), self._text or ""], key=len)
        needed = metrics.horizontalAdvance(longest) + _ARROW_AND_PADDING
        return max(needed, SHORT_WIDTH * metrics.averageCharWidth())

    def open_in_cell(self, finish: Callable[[], None]) -> None:
        """Drops the list down, and closes the editor when an option is picked."""
        self.widget.activated.connect(lambda: finish())
        QTimer.singleShot(0, self.widget, self._drop_down)

    def _drop_down(self) -> None:
        if self.widget.isVisible():
            self.widget.showPopup()

    def _build(self) -> None:
        labels = self.parameter.options
        if not self.parameter.required and "" not in labels:
            labels = {"": "(none)", **labels}
        #: The stored text of each item in the list.
        self._options = list(labels)
        self.widget = FormComboBox(self.host.parent)
        self.widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.widget.setPlaceholderText("Choose…")
        self.widget.setMaxVisibleItems(_MOST_VISIBLE_OPTIONS)
        self.widget.addItems(list(labels.values()))
        self.widget.currentIndexChanged.connect(self._index_changed)

    def _fill(self, text: str) -> None:
        option = self.parameter.option(text)
        if option and option not in self._options:
            self._add_other_text(option)
        if option in self._options:
            self.widget.setCurrentIndex(self._options.index(option))
        else:
            self.widget.setCurrentIndex(-1)

    def _add_other_text(self, text: str) -> None:
        icon = icons.icon("warning", "warning")
        if REFERENCE.search(text):
            icon = icons.icon("code")
        self._options.append(text)
        self.widget.addItem(icon, one_line(text))

    def _index_changed(self, index: int) -> None:
        if index >= 0:
            self._report(self._options[index])
