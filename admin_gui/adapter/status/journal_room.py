"""Estimates how long the journal can keep the events of a target that does not run."""

from __future__ import annotations

from admin_gui.adapter.journal.store import Journal, Member

#: The pace of events is taken from so many of the latest writes.
_RECENT_BLOCKS = 1000
#: A burst that has only just come says little about the pace.
_SHORTEST_SPAN = 60.0


def seconds_left(
    journal: Journal, target: Member, position: int, limit: int, now: float
) -> float | None:
    """Until the events that wait for the target fill `limit` bytes, at their recent pace. None if none has come."""
    its_blocks = "FROM blocks WHERE source = ifnull(?, source)"
    recent = f"SELECT size, time {its_blocks} ORDER BY id DESC LIMIT {_RECENT_BLOCKS}"
    query = f"SELECT total(size), min(time) FROM ({recent})"
    [(recent_bytes, since)] = journal.sql.execute(query, (target.source,)).fetchall()
    if not recent_bytes:
        return None
    bytes_a_second = recent_bytes / max(now - since, _SHORTEST_SPAN)
    waiting_bytes = journal.value(
        f"SELECT total(size) {its_blocks} AND next > ?", target.source, position
    )
    return float(max(0, limit - waiting_bytes) / bytes_a_second)
