"""Reads the newest events out of the journal."""

from __future__ import annotations

from pathlib import Path

from admin_gui.adapter.journal import membership, reading
from admin_gui.model.entries import Kind
from admin_gui.model.latest_events import JournalEvent, LatestEvents


def latest_events(folder: Path, count: int, known_head: int | None) -> LatestEvents | None:
    """Returns the newest events, or None if there is no journal or it still ends where it did."""
    with membership.existing(folder) as journal:
        if journal is None:
            return None
        head = journal.head
        if head == known_head:
            return None
        source_names = {source.id: source.name for source in journal.members(Kind.SOURCE)}
        # Every other line may be a commit.
        excerpts = reading.latest(journal, None, 2 * count)
    events = [
        JournalEvent(excerpt.number, source_names.get(excerpt.source, ""), excerpt.text)
        for excerpt in reversed(excerpts)
        if excerpt.line.op != "commit"
    ]
    return LatestEvents(head, events[:count])
