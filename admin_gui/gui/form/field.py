"""What every field has in common, in the form and in a table's cell."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import ClassVar, NamedTuple, TypeAlias

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFontMetrics, QKeyEvent
from PySide6.QtWidgets import QWidget

from admin_gui.model.draft import Draft
from admin_gui.sdk.parameters import Parameter, Stored

#: A table's row, and the key of its column.
CellAddress: TypeAlias = tuple[int, str]
#: Gets a key and a title, and lets the user pick a value from the server. None: none was picked.
ChooseValue: TypeAlias = Callable[[str, str], str | None]

#: The width of a number or a choice, in average characters.
SHORT_WIDTH = 28
_LONGEST_CELL_TEXT = 500
#: A field's border and padding, above and below together.
_FRAME_HEIGHT = 14


class Placement(Enum):
    """Says where a field stands in its row."""

    #: In the column of fields, with its help below.
    BESIDE_LABEL = auto()
    #: In the column of fields, with its help after it, as a check box has a caption.
    BEFORE_HELP = auto()
    #: Across the whole form, with its buttons on the label's line.
    UNDER_LABEL = auto()


class FieldEdit(NamedTuple):
    """Tells what a field shows now. Edits that were `typed` merge into one step of undo."""

    shown: Stored
    typed: bool = False
    cell: CellAddress | None = None


class FieldHost(NamedTuple):
    """Says where a field lives, and whom it tells of an edit."""

    parent: QWidget
    draft: Draft
    secret_names: Callable[[], list[str]]
    edited: Callable[[FieldEdit], None]
    #: With this a table finds the fields for its cells.
    field_type: Callable[[Parameter], type[FormField]]
    in_cell: bool = False
    #: None where nobody can be asked, as in a cell.
    choose: ChooseValue | None = None


def line_height(metrics: QFontMetrics) -> int:
    """Returns the height of a field of one line."""
    return metrics.height() + _FRAME_HEIGHT


def text_in_force(parameter: Parameter, stored: Stored | None) -> str:
    """Returns the text that stands in a field. Rows, left by a former table, show as JSON."""
    if stored is None:
        stored = parameter.default
    if isinstance(stored, list):
        return json.dumps(stored, ensure_ascii=False)
    return stored or ""


class FormField:
    """Shows one parameter in `widget`, with any `buttons` that go with it.

    A subclass needs only `_build` and `_fill`, and calls `_report` when the user edits.
    """

    placement: ClassVar[Placement] = Placement.BESIDE_LABEL
    #: Whether a table's column of this type needs little room.
    has_narrow_cells: ClassVar[bool] = False
    #: Whether its cells are ticked in place, and open no editor.
    has_checkable_cells: ClassVar[bool] = False
    #: The name of an icon at the end of each cell.
    cell_icon: ClassVar[str] = ""

    widget: QWidget
    buttons: Sequence[QWidget] = ()
    #: What stands under the widget in the form, and the inputs in that.
    details: QWidget | None = None
    detail_stops: Sequence[QWidget] = ()

    def __init__(self, parameter: Parameter, host: FieldHost) -> None:
        self.parameter = parameter
        self.host = host
        #: The text that the widget stands for.
        self._text: str | None = None
        self._is_filling = False
        self._build()
        self.widget.setAccessibleName(parameter.label)

    def _build(self) -> None:
        """Makes `widget` and any `buttons`, as children of `host.parent`."""
        raise NotImplementedError

    def _fill(self, text: str) -> None:
        """Puts a stored text, which may be invalid, into the widget."""
        raise NotImplementedError

    def show(self, stored: Stored | None, saved: Stored | None) -> None:
        """Shows a value, without reporting an edit. The cursor stays if the value is the same."""
        text = text_in_force(self.parameter, stored)
        if text != self._text:
            self._show_text(text)

    def focus(self, cell: CellAddress | None = None) -> None:
        """Takes the keyboard. A table goes to the cell."""
        self.widget.setFocus()

    def activate(self) -> None:
        """Answers a click on the label."""
        self.focus()

    def commit(self) -> None:
        """Ends any editing that is under way."""

    def _show_text(self, text: str) -> None:
        self._text = text
        self._is_filling = True
        try:
            self._fill(text)
        finally:
            self._is_filling = False

    def _report(self, text: str, *, typed: bool = False) -> None:
        """Tells of an edit that the user has made in the widget."""
        if not self._is_filling and text != self._text:
            self._text = text
            self.host.edited(FieldEdit(text, typed))

    def _replace(self, text: str) -> None:
        """Shows and tells of an edit that the user has made some other way, as in a dialog."""
        self._show_text(text)
        self.host.edited(FieldEdit(text))

    # In the form

    def wanted_width(self) -> int | None:
        """Returns the width that suits the value, or None for all that there is."""
        return None

    def wanted_height(self) -> int:
        """Returns the height that suits the value."""
        return line_height(self.widget.fontMetrics())

    def resize(self, room: int) -> None:
        """Tells the layout the size that it wants, within the width that there is."""
        height = self.wanted_height()
        for widget in (self.widget, *self.buttons):
            widget.setFixedHeight(height)
        width = self.wanted_width()
        if width is not None:
            self.widget.setFixedWidth(max(min(width, room), 1))

    # In a table's cell

    @classmethod
    def cell_text(cls, column: Parameter, text: str) -> str:
        """Returns what a cell reads while it is not being edited."""
        return column.caption(text)[:_LONGEST_CELL_TEXT]

    @classmethod
    def cell_check_state(cls, column: Parameter, text: str) -> Qt.CheckState | None:
        """Returns the state of a cell's check box, or None if it has none."""
        return None

    @classmethod
    def copied_texts(cls, texts: list[str]) -> list[str]:
        """Returns what goes to the clipboard for some cells of a column."""
        return texts

    def open_in_cell(self, finish: Callable[[], None]) -> None:
        """Gets ready to edit a cell whose text it shows. Calling `finish` closes the editor."""

    def size_in_cell(self, cell_size: QSize) -> QSize:
        """Returns the size of its editor, which may cover other cells."""
        return cell_size

    def uses_enter(self, event: QKeyEvent) -> bool:
        """Says whether this press of Enter is for the widget, and does not close the editor."""
        return False
