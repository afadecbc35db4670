"""Counts each source's events by file and operation, in the transaction that stores them."""

from __future__ import annotations

import time
from collections.abc import Mapping

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.model.journal_use import FileCounts

_ADD = """
    INSERT INTO file_counts VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (source, file, operation)
    DO UPDATE SET events = events + excluded.events, time = excluded.time"""
_BY_FILE = """
    FROM file_counts JOIN members ON members.id = file_counts.source
    WHERE is_present GROUP BY members.id, file"""


def add(journal: Journal, source: Member, counts: Mapping[tuple[str | None, str], int]) -> None:
    """Adds the counts of one write. The caller has begun a transaction of the journal."""
    now = time.time()
    rows = [
        (source.id, file, operation, events, now)
        for (file, operation), events in counts.items()
        if file and operation != "commit"
    ]
    journal.sql.executemany(_ADD, rows)


def busiest(journal: Journal, most: int) -> list[FileCounts]:
    """Returns the counts of the files that have had the most events."""
    query = f"""
        SELECT file, name, group_concat(operation), group_concat(events), max(time) {_BY_FILE}
        ORDER BY sum(events) DESC, file LIMIT ?"""
    files = []
    for file, source, operations, events, last_time in journal.execute(query, most):
        counts = dict(zip(operations.split(","), map(int, events.split(",")), strict=True))
        files.append(FileCounts(file, source, counts, last_time))
    return files


def file_count(journal: Journal) -> int:
    """Returns how many files have been counted."""
    return int(journal.value(f"SELECT count(*) FROM (SELECT 1 {_BY_FILE})"))
