"""Estimates how long the journal can keep the events of a target that does not run."""

from __future__ import annotations

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Journal

#: The pace of events is taken from so many of the latest writes.
_RECENT_BLOCKS = 1000
#: A burst that has only just come says little about the pace.
_SHORTEST_SPAN = 60.0


def seconds_left(
    journal: Journal, target: Member, position: int, limit: int, now: float
) -> float | None:
    """Returns how long the events that wait for a target will take to fill `limit` bytes.

    That is at their recent pace, and None if none has come.
    """
    its_blocks = "FROM blocks WHERE source = ifnull(?, source)"
    recent = f"SELECT size, time {its_blocks} ORDER BY id DESC LIMIT {_RECENT_BLOCKS}"
    recent_query = f"SELECT total(size), min(time) FROM ({recent})"
    [(recent_bytes, since)] = journal.execute(recent_query, target.source)
    if not recent_bytes:
        return None
    bytes_a_second = recent_bytes / max(now - since, _SHORTEST_SPAN)
    waiting_query = f"SELECT total(size) {its_blocks} AND next > ?"
    waiting_bytes = journal.value(waiting_query, target.source, position)
    return float(max(0, limit - waiting_bytes) / bytes_a_second)
