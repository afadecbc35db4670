"""Works out where each row goes. It needs no widget, so a long form has its full height before they are made."""

from __future__ import annotations

from PySide6.QtCore import QRect

from admin_gui.gui.form.field import FULL_WIDTH
from admin_gui.gui.form.heading import INDENT
from admin_gui.gui.form.lettering import ERROR_INDENT, Lettering
from admin_gui.gui.form.rows import FieldRow, Row
from admin_gui.gui.theme import LARGE, MEDIUM, SMALL, TIGHT, WIDE

#: Kept free beside each field, so that nothing moves when its reset button appears.
_RESET = 30
_DEEPEST_INDENT = 4
# In average characters.
_NARROWEST_LABELS, _WIDEST_LABELS, _REMOVE, _TWO_COLUMNS = 16, 36, 12, 64


def _left(row: Row) -> int:
    return WIDE + INDENT * min(row.depth, _DEEPEST_INDENT)


class Arrangement:
    """Labels in one column and fields in another; in a very narrow form, each field under its label."""

    def __init__(self, rows: list[Row], lettering: Lettering, width: int) -> None:
        self._rows, self._lettering = rows, lettering
        self._unit = unit = lettering.metrics.averageCharWidth()
        self._edge = width - MEDIUM - _RESET
        self._is_stacked = width < _TWO_COLUMNS * unit
        # Hidden rows count too, or the column would move as they come and go.
        ends = [_left(row) + row.label_width for row in rows if isinstance(row, FieldRow) and not row.field_type.spans]
        limit = min(WIDE + _WIDEST_LABELS * unit, width * 3 // 8)
        self._column = min(max([WIDE + _NARROWEST_LABELS * unit, *ends]), limit) + LARGE
        self._right = min(self._column + FULL_WIDTH * unit, self._edge)

    def apply(self) -> int:
        """Give each row its place, and return the height of them all."""
        y, depth = LARGE, 0
        for row in self._rows:
            row.top = y
            if row.is_shown:
                is_field = isinstance(row, FieldRow)
                if y > LARGE and (not is_field or row.depth < depth):
                    y += SMALL if row.depth <= depth else 0
                if isinstance(row, FieldRow):
                    y = self._place_field(row, y) + SMALL
                else:
                    left = _left(row) - TIGHT
                    row.rect = QRect(left, y, self._right - left, self._lettering.line)
                    y += self._lettering.line + TIGHT
                depth = row.depth
            row.bottom = y
        return y + LARGE

    def _place_field(self, row: FieldRow, y: int) -> int:
        lettering, left, (width, height) = self._lettering, _left(row), row.size
        line = lettering.line
        reset = _REMOVE * self._unit if row.is_removable else _RESET
        edge = self._edge + _RESET - reset
        if row.field_type.spans:
            x, width = left, max(width, self._right - left)
            row.label_rect = QRect(left, y, (min(width, edge - left)) // 3, line)
        else:
            room = (self._right if self._is_stacked else self._column - LARGE) - left
            row.label_rect = QRect(left, y, room, lettering.label_height(row, room))
            x = self._column
            if self._is_stacked:
                x, y = left, y + row.label_rect.height() - TIGHT
        width = min(width, edge - x)
        row.rect = QRect(x, y, width, height)
        row.reset_rect = QRect(x + width + TIGHT, y, reset - TIGHT, line)
        bottom, room = y + height, max(width, self._right - x)
        if row.error:
            has_reset = row.is_removable or row.parameter.default is not None
            beside = x + width + (reset if has_reset else TIGHT) + TIGHT + ERROR_INDENT
            spare = self._edge + _RESET - beside
            if spare > 0 and width < room and lettering.note_height(row.error, spare) <= line:
                tall = lettering.note_height(row.error, spare)
                row.error_rect = QRect(beside, y + (line - tall) // 2, spare, tall)
            else:
                row.error_rect = self._note(row.error, x + ERROR_INDENT, bottom, room - ERROR_INDENT)
                bottom = row.error_rect.bottom() + 1
        if row.parameter.help:
            row.help_rect = self._note(row.parameter.help, x, bottom, room)
            bottom = row.help_rect.bottom() + 1 + TIGHT
        return max(bottom, row.label_rect.bottom() + 1)

    def _note(self, text: str, x: int, y: int, width: int) -> QRect:
        return QRect(x, y + TIGHT, width, self._lettering.note_height(text, width))
