"""The widths that all the rows of a form share, so that their fields line up."""

from __future__ import annotations

from typing import NamedTuple

from PySide6.QtGui import QFontMetrics

from admin_gui.gui.theme import style

#: A group's fields are indented to where its title starts.
INDENT = 20
#: Kept free beside each field, so that nothing moves when its reset button appears.
RESET_WIDTH = 34
_DEEPEST_INDENT = 4

# In average characters.
_NARROWEST_LABELS = 16
_WIDEST_LABELS = 36
_WIDEST_FIELDS = 80
_NARROWEST_TWO_COLUMNS = 64


class Columns(NamedTuple):
    """Says where the fields start and end, in pixels from the form's left edge."""

    fields_left: int
    fields_right: int
    #: How far a table with many columns may reach.
    tables_right: int
    form_width: int
    #: Whether the form is so narrow that each field stands under its label.
    is_stacked: bool


def left_margin(depth: int) -> int:
    """Returns where a row starts that lies in so many groups."""
    return style.WIDE + INDENT * min(depth, _DEEPEST_INDENT)


def columns_for(form_width: int, labels_right: int, metrics: QFontMetrics) -> Columns:
    """Shares out a form's width, given where its longest label would end."""
    character = metrics.averageCharWidth()
    least = style.WIDE + _NARROWEST_LABELS * character
    most = min(style.WIDE + _WIDEST_LABELS * character, form_width * 3 // 8)
    fields_left = min(max(labels_right, least), most) + style.LARGE
    tables_right = form_width - style.MEDIUM - RESET_WIDTH
    return Columns(
        fields_left=fields_left,
        fields_right=min(fields_left + _WIDEST_FIELDS * character, tables_right),
        tables_right=tables_right,
        form_width=form_width,
        is_stacked=form_width < _NARROWEST_TWO_COLUMNS * character,
    )
