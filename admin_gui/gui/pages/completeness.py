"""Says in plain words how complete a file's kept records are."""

from __future__ import annotations

from admin_gui.gui.theme import icons
from admin_gui.gui.widgets.row_table import Cell
from admin_gui.model.records import Completeness

_LOOKS = {
    Completeness.WHOLE: ("good", "good"),
    Completeness.UNBROKEN: ("info", "muted"),
    Completeness.BROKEN: ("warning", "warning"),
}


def completeness_cell(completeness: Completeness) -> Cell:
    """Returns a table's cell with the word and its icon."""
    icon, colour = _LOOKS[completeness]
    return Cell(completeness.capitalize(), icons.icon(icon, colour), colour)


def meaning(completeness: Completeness, reason: str) -> str:
    """Returns what the word means for a file. The reason is a clause on why it is broken."""
    if completeness == Completeness.WHOLE:
        return "Every record is kept."
    if completeness == Completeness.UNBROKEN:
        return "All that was sent is kept, but no initial state came."
    return f"Only a part is kept: {reason.removesuffix('.')}."
