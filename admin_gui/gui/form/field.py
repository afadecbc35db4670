"""What every field has in common, in the form and in a table's cell."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from PySide6.QtCore import QRect
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QWidget

from admin_gui.gui.form.undo import Cell
from admin_gui.gui.theme import style
from admin_gui.model.draft import Draft
from admin_gui.sdk.parameters import Parameter, Stored

#: The width of a field of text, in average characters.
FULL_WIDTH = 80
_BUTTON_WIDTH = 15


class Edit(NamedTuple):
    """What a field shows now. Edits that were `typed` merge into one step of undo."""

    shown: Stored
    typed: bool = False
    cell: Cell | None = None


class Host(NamedTuple):
    """Where a field lives, and whom it tells of an edit."""

    parent: QWidget
    draft: Draft
    secret_names: Callable[[], list[str]]
    edited: Callable[[Edit], None]
    #: With this a table makes the editors of its cells.
    field_type: Callable[[Parameter], type[Field]]
    in_cell: bool = False


def line_height(metrics: QFontMetrics) -> int:
    return metrics.height() + 14


def in_force(parameter: Parameter, stored: Stored | None) -> str:
    """The text that stands in a field. Rows, left by a parameter that used to be a table, show as JSON."""
    shown = parameter.default if stored is None else stored
    return json.dumps(shown, ensure_ascii=False) if isinstance(shown, list) else shown or ""


class Field:
    """Shows one parameter in `widget`, with any `buttons` that go with it."""

    #: Whether the field lies under its label, across the whole form.
    spans: ClassVar[bool] = False
    #: Whether its help stands beside it, as a caption does beside a check box.
    is_captioned: ClassVar[bool] = False
    widget: QWidget
    buttons: Sequence[QWidget] = ()

    def __init__(self, parameter: Parameter, host: Host) -> None:
        self.parameter, self.host = parameter, host
        self._shown: str | None = None
        self._is_showing = False
        self._build()
        self.widget.setAccessibleName(parameter.label)

    @classmethod
    def size(
        cls, parameter: Parameter, stored: Stored | None, metrics: QFontMetrics
    ) -> tuple[int, int]:
        """The room that the field would like. The form is laid out before its widgets exist."""
        return FULL_WIDTH * metrics.averageCharWidth(), line_height(metrics)

    def show(self, stored: Stored | None, saved: Stored | None) -> None:
        """Display a value, without reporting an edit. The cursor stays if the value is the same."""
        text = in_force(self.parameter, stored)
        if text != self._shown:
            self._display(text)

    def place(self, rect: QRect) -> None:
        right = rect.right() + 1
        for button in reversed(self.buttons):
            width = max(
                button.sizeHint().width(), _BUTTON_WIDTH * button.fontMetrics().averageCharWidth()
            )
            button.setGeometry(right - width, rect.top(), width, rect.height())
            right -= width + style.SMALL
        self.widget.setGeometry(rect.left(), rect.top(), right - rect.left(), rect.height())

    def focus(self, cell: Cell | None = None) -> None:
        self.widget.setFocus()

    def activate(self) -> None:
        """Answer a click on the label."""
        self.focus()

    def commit(self) -> None:
        """End any editing that is under way."""

    def _build(self) -> None:
        raise NotImplementedError

    def _fill(self, text: str) -> None:
        raise NotImplementedError

    def _display(self, text: str) -> None:
        self._shown, self._is_showing = text, True
        try:
            self._fill(text)
        finally:
            self._is_showing = False

    def _report(self, text: str, *, typed: bool = False) -> None:
        if not self._is_showing and text != self._shown:
            self._shown = text
            self.host.edited(Edit(text, typed))

    def _replace(self, text: str) -> None:
        """An edit that the user made some other way than in the widget."""
        self._display(text)
        self.host.edited(Edit(text))
