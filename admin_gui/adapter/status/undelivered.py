"""Measures how much of the journal cannot be trimmed, since a target still needs it."""

from __future__ import annotations

from admin_gui.adapter.journal.store import Journal
from admin_gui.model.entries import Kind


def undelivered_bytes(journal: Journal) -> int:
    """Returns the size of the events that wait for a target, or that no target reads."""
    targets = [target for target in journal.members(Kind.TARGET) if target.is_present]
    positions = {target.id: journal.position(target) for target in targets}
    total = 0
    for source in journal.members(Kind.SOURCE):
        its_positions = [positions[target.id] for target in targets if target.reads(source.id)]
        query = "SELECT total(size) FROM blocks WHERE next > ? AND source = ?"
        total += int(journal.value(query, min(its_positions, default=0), source.id))
    return total
