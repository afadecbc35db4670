"""The gaps that sources have left, and what they mean for each file.

They are noted in the journal, so they outlast records.db.
"""

from __future__ import annotations

from pathlib import Path

from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.records.states import Break, FileState, StoreState
from admin_gui.model.entries import Kind
from admin_gui.model.records import BreakReason, Completeness


def mark_broken(
    journal: Journal,
    source: Member,
    reason: BreakReason,
    file: str | None = None,
    position: int | None = None,
) -> int:
    """Notes a gap in one file or in all, by default after the last event. Returns its id."""
    query = (
        "INSERT INTO breaks (position, source, file, reason) "
        "SELECT coalesce(?, head), ?, ?, ? FROM journal"
    )
    values = (position, source.id, file and file.casefold(), reason.name)
    cursor = journal.sql.execute(query, values)
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def mend(journal: Journal, break_id: int) -> None:
    """Takes a gap back, since what was missing has come after all."""
    journal.execute("DELETE FROM breaks WHERE id = ?", break_id)


def mark_for_restoring(copy: Path) -> None:
    """Notes a gap in the journal of a backup, for each source that forgets what it has read."""
    with Journal(copy) as journal:
        for source in journal.members(Kind.SOURCE):
            if journal.fact(source, Fact.CANNOT_READ_AGAIN):
                mark_broken(journal, source, BreakReason.RESTORED)


class Breaks:
    """Tells how complete each file is at one position."""

    def __init__(self, journal: Journal, state: StoreState, position: int) -> None:
        self._position = position
        #: The latest, by source and file. The file None stands for all.
        self._latest: dict[tuple[int, str | None], Break] = {}
        query = "SELECT position, source, file, reason FROM breaks WHERE position <= ? ORDER BY 1"
        for at, source_id, file, reason in journal.execute(query, position):
            self._latest[source_id, file] = Break(at, BreakReason[reason])
        for source_id, source in state.sources.items():
            latest = _latest_of(source.gap, self._latest.get((source_id, None)))
            if latest and not source.rules.is_removed:
                self._latest[source_id, None] = latest

    def of_whole_sources(self) -> dict[int, BreakReason]:
        """Returns, by id, the sources with a gap in which any file's events may have been."""
        return {source: gap.reason for (source, file), gap in self._latest.items() if file is None}

    def of(self, file: FileState) -> Break | None:
        """Returns a file's latest gap, unless an emptying or the operator has made up for it."""
        if not file.is_kept:
            return file.fault
        of_source = self._latest.get((file.source, None))
        of_file = self._latest.get((file.source, file.name.casefold()))
        latest = _latest_of(file.fault, of_source, of_file)
        if latest is None:
            return None
        if file.cleared_at is not None and latest.position <= file.cleared_at:
            return None
        if self._is_confirmed(file) and latest.position <= file.confirmed_break:
            return None
        return latest

    def _is_confirmed(self, file: FileState) -> bool:
        return file.confirmed_at is not None and file.confirmed_at <= self._position

    def completeness(self, file: FileState) -> Completeness:
        """Returns how far a file's records can be relied on."""
        if self.of(file):
            return Completeness.BROKEN
        is_populated = file.first_populate is not None and file.first_populate < self._position
        if is_populated or file.cleared_at is not None:
            return Completeness.WHOLE
        return Completeness.UNBROKEN

    def can_confirm(self, file: FileState) -> bool:
        """Tells whether a broken file has had records of an initial state since its gap."""
        gap = self.of(file)
        if gap is None or not file.is_kept or file.last_populate is None:
            return False
        return file.last_populate >= gap.position


def _latest_of(*gaps: Break | None) -> Break | None:
    return max(filter(None, gaps), key=lambda gap: gap.position, default=None)
