"""The fields that are picked from: a check box and a list of options. Both show a stored value that is neither."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics, QKeyEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox

from admin_gui.gui.form import undo
from admin_gui.gui.form.control_characters import one_line
from admin_gui.gui.form.field import Field, in_force
from admin_gui.gui.theme import icons
from admin_gui.gui.widgets.text import no_mnemonic
from admin_gui.model.references import REFERENCE
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.parameters import Choice, Parameter, Stored

_BOX, _ARROW = 18, 48


def check_state(parameter: Parameter, text: str) -> Qt.CheckState:
    """Partly checked stands for text that is neither true nor false, such as a reference."""
    try:
        return (
            Qt.CheckState.Checked
            if text.strip() and parameter.value(text)
            else Qt.CheckState.Unchecked
        )
    except InvalidValue:
        return Qt.CheckState.PartiallyChecked


def option(parameter: Parameter, text: str) -> str:
    """The option that the text means, or else the text."""
    try:
        return str(parameter.value(text) or "")
    except InvalidValue:
        return text


class BooleanField(Field):
    is_captioned = True
    widget: QCheckBox

    @classmethod
    def size(
        cls, parameter: Parameter, stored: Stored | None, metrics: QFontMetrics
    ) -> tuple[int, int]:
        width, height = super().size(parameter, stored, metrics)
        caption = cls._caption(parameter, in_force(parameter, stored))
        return min(
            width, 2 * _BOX + metrics.horizontalAdvance(caption)
        ) if caption else _BOX, height

    @staticmethod
    def _caption(parameter: Parameter, text: str) -> str:
        return (
            one_line(text) if check_state(parameter, text) == Qt.CheckState.PartiallyChecked else ""
        )

    def activate(self) -> None:
        self.focus()
        self.widget.click()

    def _build(self) -> None:
        self.widget = QCheckBox(self.host.parent)
        self.widget.checkStateChanged.connect(self._state_changed)

    def _fill(self, text: str) -> None:
        caption = self._caption(self.parameter, text)
        self.widget.setCheckState(check_state(self.parameter, text))
        self.widget.setTristate(bool(caption))
        self.widget.setText(no_mnemonic(caption))

    def _state_changed(self, state: Qt.CheckState) -> None:
        if not self._is_showing:
            self._replace("true" if state == Qt.CheckState.Checked else "false")


class _ComboBox(QComboBox):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not undo.passes_up(event):
            super().keyPressEvent(event)


class ChoiceField(Field):
    widget: QComboBox
    parameter: Choice

    @classmethod
    def size(
        cls, parameter: Parameter, stored: Stored | None, metrics: QFontMetrics
    ) -> tuple[int, int]:
        assert isinstance(parameter, Choice)
        width, height = super().size(parameter, stored, metrics)
        longest = max([*parameter.options.values(), in_force(parameter, stored)], key=len)
        return min(
            width, max(28 * metrics.averageCharWidth(), metrics.horizontalAdvance(longest) + _ARROW)
        ), height

    def _build(self) -> None:
        options = self.parameter.options
        titles = options if self.parameter.required or "" in options else {"": "(none)", **options}
        self._values = list(titles)
        self.widget = _ComboBox(self.host.parent)
        self.widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.widget.setPlaceholderText("Choose…")
        self.widget.setMaxVisibleItems(16)
        self.widget.addItems(list(titles.values()))
        self.widget.currentIndexChanged.connect(self._index_changed)

    def _fill(self, text: str) -> None:
        value = option(self.parameter, text)
        if value and value not in self._values:
            self._values.append(value)
            flag = (
                icons.icon("code") if REFERENCE.search(value) else icons.icon("warning", "warning")
            )
            self.widget.addItem(flag, one_line(value))
        self.widget.setCurrentIndex(self._values.index(value) if value in self._values else -1)

    def _index_changed(self, index: int) -> None:
        if index >= 0:
            self._report(self._values[index])
