"""Works out where each row goes. It needs no widget, so a long form has its full height before they are made."""

from __future__ import annotations

from PySide6.QtCore import QRect

from admin_gui.gui.form.field import FULL_WIDTH
from admin_gui.gui.form.heading import INDENT
from admin_gui.gui.form.lettering import ERROR_INDENT, Lettering
from admin_gui.gui.form.rows import FieldRow, Row
from admin_gui.gui.theme.style import LARGE, MEDIUM, SMALL, TIGHT, WIDE

#: Kept free beside each field, so that nothing moves when its reset button appears.
_RESET = 30
_DEEPEST_INDENT = 4
_LABEL_LINES = 3
# In average characters.
_NARROWEST_LABELS, _WIDEST_LABELS, _REMOVE, _TWO_COLUMNS = 16, 36, 15, 64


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
        ends = [
            _left(row) + row.label_width
            for row in rows
            if isinstance(row, FieldRow) and not row.field_type.spans
        ]
        limit = min(WIDE + _WIDEST_LABELS * unit, width * 3 // 8)
        self._column = min(max([WIDE + _NARROWEST_LABELS * unit, *ends]), limit) + LARGE
        self._right = min(self._column + FULL_WIDTH * unit, self._edge)

    def apply(self) -> int:
        """Give each row its place, and return the height of them all."""
        y, previous = LARGE, None
        for row in self._rows:
            row.top = y
            if row.is_shown:
                y += _gap(previous, row)
                if isinstance(row, FieldRow):
                    self._place_field(row, y)
                    y = max(self._place_notes(row), row.label_rect.bottom() + 1) + SMALL
                else:
                    left = _left(row) - TIGHT
                    row.rect = QRect(left, y, self._right - left, self._lettering.line)
                    y += self._lettering.line + TIGHT
                previous = row
            row.bottom = y
        return y + LARGE

    def _place_field(self, row: FieldRow, y: int) -> None:
        lettering, left, (width, height) = self._lettering, _left(row), row.size
        reset = _REMOVE * self._unit if row.is_removable else _RESET
        edge = self._edge + _RESET - reset
        if row.field_type.spans:
            # A table that needs only a little more ends where the other fields do.
            x, width = left, width if width > (self._right - left) * 5 // 4 else self._right - left
            room = min(width, edge - left) // 3
        else:
            x = left if self._is_stacked else self._column
            room = (self._right if self._is_stacked else self._column - LARGE) - left
        row.label_lines = lettering.label_lines(
            row, room, 1 if row.field_type.spans else _LABEL_LINES
        )
        tall = lettering.line + (len(row.label_lines) - 1) * lettering.metrics.lineSpacing()
        row.label_rect = QRect(left, y, room, tall)
        if self._is_stacked and not row.field_type.spans:
            y += tall - TIGHT
        width = min(width, edge - x)
        row.rect = QRect(x, y, width, height)
        end = min(self._right, edge) if row.field_type.is_captioned else x + width
        row.reset_rect = QRect(end + TIGHT, y, reset - TIGHT, lettering.line)

    def _place_notes(self, row: FieldRow) -> int:
        """The error goes beside a short field if it can, so that nothing moves as the user types. Returns the end."""
        rect, help = row.rect, row.parameter.help
        bottom, room = rect.bottom() + 1, max(rect.width(), self._right - rect.left())
        start, end = rect.right() + 1 + SMALL, self._edge + _RESET
        if row.field_type.is_captioned:
            end = row.reset_rect.left()
            if help and (beside := self._beside(help, rect, start, end)):
                row.help_rect, help, start = beside, "", end
        elif row.is_removable or row.parameter.default is not None:
            start = row.reset_rect.right() + 1 + TIGHT
        if row.error:
            if rect.width() < room and (
                beside := self._beside(row.error, rect, start + ERROR_INDENT, end)
            ):
                row.error_rect = beside
            else:
                row.error_rect = self._below(
                    row.error, rect.left() + ERROR_INDENT, bottom, room - ERROR_INDENT
                )
                bottom = row.error_rect.bottom() + 1
        if help:
            row.help_rect = self._below(help, rect.left(), bottom, room)
            bottom = row.help_rect.bottom() + 1
        return bottom + (TIGHT if bottom > rect.bottom() + 1 else 0)

    def _beside(self, text: str, field: QRect, start: int, end: int) -> QRect | None:
        if end - start < _NARROWEST_LABELS * self._unit:
            return None
        tall, line = self._lettering.note_height(text, end - start), self._lettering.line
        return (
            QRect(start, field.top() + (line - tall + 1) // 2, end - start, tall)
            if tall <= line
            else None
        )

    def _below(self, text: str, x: int, y: int, width: int) -> QRect:
        return QRect(x, y + TIGHT, width, self._lettering.note_height(text, width))


def _gap(previous: Row | None, row: Row) -> int:
    """The extra room that sets a group or a table apart from what comes before and after it."""
    if previous is None or previous is row.group:
        return 0
    is_block = (not isinstance(each, FieldRow) or each.field_type.spans for each in (previous, row))
    return SMALL if row.depth < previous.depth or any(is_block) else 0
