"""The history and a comparison as an auditor reads them: in order of time, and as CSV."""

from __future__ import annotations

import io
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from admin_gui.model.differences import Difference
from admin_gui.model.operations import Operation
from admin_gui.model.search_output import write_csv
from admin_gui.model.versions import SavedVersion

HistoryItem = SavedVersion | Operation

_HISTORY_HEADINGS = ["Time", "Account", "Kind", "Version", "Name", "What", "Reason"]
_COMPARISON_HEADINGS = ["Where", "Setting", "Part", "Expected"]


def in_order(
    versions: Sequence[SavedVersion], operations: Sequence[Operation]
) -> list[HistoryItem]:
    """Returns both as one list, the oldest first. Each keeps its order if the clock has jumped."""
    items: list[HistoryItem] = []
    taken = 0
    for operation in operations:
        while taken < len(versions) and _moment(versions[taken]) <= _moment(operation):
            items.append(versions[taken])
            taken += 1
        items.append(operation)
    return [*items, *versions[taken:]]


def with_reason(item: HistoryItem) -> str:
    """Returns what was done, and why if the user has said so."""
    if item.reason:
        return f"{item.summary}. Reason: {item.reason}"
    return item.summary


def history_csv(items: Iterable[HistoryItem]) -> str:
    """Returns a row for each version and operation."""
    return _csv(_HISTORY_HEADINGS, map(_history_row, items))


def comparison_csv(differences: Iterable[Difference], sides: tuple[str, str]) -> str:
    """Returns a row for each difference, and for each of its parts."""
    headings = [*_COMPARISON_HEADINGS, f"Left: {sides[0]}", f"Right: {sides[1]}"]
    rows = []
    for difference in differences:
        subject = [difference.subject, difference.label]
        expected = "yes" if difference.is_expected else "no"
        rows.append([*subject, "", expected, difference.left, difference.right])
        for part in difference.parts:
            rows.append([*subject, part.label, expected, part.left, part.right])
    return _csv(headings, rows)


def _moment(item: HistoryItem) -> float:
    return datetime.fromisoformat(item.time).timestamp()


def _history_row(item: HistoryItem) -> list[Any]:
    if isinstance(item, Operation):
        return [item.time, item.account, item.kind, None, item.name, item.summary, item.reason]
    return [item.time, item.account, "save", item.number, "", item.summary, item.reason]


def _csv(headings: list[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    write_csv(text, headings, (dict(zip(headings, row, strict=True)) for row in rows))
    return text.getvalue()
