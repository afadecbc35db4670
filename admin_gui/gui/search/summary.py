"""Puts the state of a search into words."""

from __future__ import annotations

from admin_gui.gui.search.findings import Findings
from admin_gui.gui.search.query_bar import Scope
from admin_gui.model.search import RecordsEnd
from admin_gui.sdk.plurals import counted

_MAX_WARNINGS = 2


def status(findings: Findings) -> str:
    """Says what has been found, and how far back the journal reaches."""
    if findings.error:
        return ""
    counts = ", ".join(_counts(findings))
    if findings.is_stopped:
        return f"Stopped before the end. So far: {counts}."
    if findings.is_searching:
        if findings.typed.scope == Scope.RECORDS or _is_at_records(findings):
            return f"Searching the records… So far: {counts}."
        return f"Searching the journal, {findings.share:.0%}… So far: {counts}."
    reach = findings.events_end.reach.text if findings.events_end else ""
    return f"{counts[0].upper()}{counts[1:]}. {reach}"


def _is_at_records(findings: Findings) -> bool:
    return findings.typed.wants_records and bool(findings.events_end) and not findings.records_end


def _counts(findings: Findings) -> list[str]:
    counts = []
    if findings.typed.wants_records:
        has_more = findings.records_end and findings.records_end.has_more
        records = counted(len(findings.records), "present record")
        counts.append(f"the first {records}" if has_more else records)
    if findings.typed.scope != Scope.RECORDS:
        events = counted(len(findings.events), "event")
        counts.append(f"the newest {events}" if findings.has_more else events)
    return counts


def instead_of_rows(findings: Findings) -> tuple[str, str]:
    """Returns the heading and the advice for a list that is empty."""
    if findings.error or (findings.is_searching and not findings.has_search):
        return "", ""
    if findings.is_searching:
        return "Searching…", ""
    if findings.is_stopped:
        return "Stopped", "Nothing had been found until then."
    if findings.has_search:
        return "Nothing matches", "A value must be whole, and text counts in its letter case."
    return "No events yet", "They appear here as soon as a source has read them."


def warnings(end: RecordsEnd) -> str:
    """Returns the first warnings about the kept records, and counts the others."""
    text = " ".join(end.warnings[:_MAX_WARNINGS])
    others = len(end.warnings) - _MAX_WARNINGS
    if others > 0:
        return f"{text} Kept Records tells of {others:,} more."
    return text
