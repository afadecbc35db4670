"""Puts what Inspect has found into the words that the command and the page share."""

from __future__ import annotations

from admin_gui.sdk.inspection import InspectionTotals
from admin_gui.sdk.plurals import counted


def totals_text(totals: InspectionTotals) -> str:
    """Returns words such as `12 elements, 3 records, 1 problem`."""
    parts = [counted(totals.elements, "element"), counted(totals.records, "record")]
    if totals.unread_images:
        parts.append(f"{counted(totals.unread_images, 'image')} with no layout")
    if totals.problems:
        parts.append(counted(totals.problems, "problem"))
    if totals.open_transaction:
        parts.append(f"no end of transaction {totals.open_transaction}")
    return ", ".join(parts)
