"""Keeps the journal within its size, by dropping the oldest delivered events.

Events go only once the kept records have their effect on disk.
"""

from __future__ import annotations

import contextlib
from typing import NamedTuple

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.records import folding, holds
from admin_gui.model.entries import Kind

#: A source passes the limit by less than this with an ordinary write, and trims before its next.
_SLACK_BYTES = 4 * 2**20


class _SlowestTarget(NamedTuple):
    position: int
    #: Empty if no target reads the source.
    name: str


class _Cut(NamedTuple):
    """The last block of a source that is to go."""

    block_id: int
    end: int


class _Plan(NamedTuple):
    """What may be trimmed, by the id of each source."""

    slowest: dict[int, _SlowestTarget]
    cuts: dict[int, _Cut]
    #: What holds keep, and does not count towards the limit.
    held_bytes: int


def make_room(journal: Journal, source: Member, limit: int) -> str | None:
    """Drops the oldest delivered events, down to the limit.

    Returns None if the source may write. Otherwise it returns the name of the target whose
    undelivered events fill the journal, which is empty if no target reads the source.
    """
    if _kept_bytes(journal) < limit:
        return None
    trimmed = _trim_to(journal, limit)
    slowest = trimmed.slowest[source.id]
    query = "SELECT 1 FROM blocks WHERE next > ? AND source = ? LIMIT 1"
    has_undelivered = journal.value(query, slowest.position, source.id)
    if has_undelivered and _kept_bytes(journal) >= limit + trimmed.held_bytes:
        return slowest.name
    return None


def trim_after_delivery(journal: Journal) -> None:
    """Drops a large transaction once it is delivered, as its source may not write for long."""
    query = "SELECT max(CAST(value AS INTEGER)) FROM facts WHERE name = ?"
    limit = journal.value(query, Fact.LIMIT)
    if limit is not None and _kept_bytes(journal) >= limit + _SLACK_BYTES:
        _trim_to(journal, limit)


def note_limit(journal: Journal, source: Member, limit: int) -> None:
    """Tells the targets the journal's size, as the source has just learnt it."""
    if journal.fact(source, Fact.LIMIT) != limit:
        with journal.transaction():
            journal.execute("DELETE FROM facts WHERE name = ?", Fact.LIMIT)
            journal.set_fact(source, Fact.LIMIT, limit)


def give_room_back(journal: Journal, limit: int) -> None:
    """Shrinks the journal's file, if much of it is unused."""
    unused_bytes = journal.value("PRAGMA freelist_count") * journal.value("PRAGMA page_size")
    if unused_bytes > limit // 4 + _SLACK_BYTES and journal.value("PRAGMA auto_vacuum"):
        with journal.errors():
            journal.sql.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")


def _kept_bytes(journal: Journal) -> int:
    return int(journal.value("SELECT kept_bytes FROM journal"))


def _trim_to(journal: Journal, limit: int) -> _Plan:
    """Trims to a little below the limit, and returns what it went by.

    The journal is not locked while events are folded, so other sources write on.
    """
    with journal.transaction():
        plan = _plan(journal, limit)
        for source_id, cut in plan.cuts.items():
            source = journal.source_with_id(source_id)
            horizon = max(cut.end, journal.fact(source, Fact.HORIZON) or 0)
            journal.set_fact(source, Fact.HORIZON, horizon)
    if not plan.cuts:
        return plan
    folding.fold(journal.folder, max(cut.end for cut in plan.cuts.values()))
    with journal.transaction():
        # Meanwhile a target may have been placed further back, or another source have trimmed.
        for source_id, cut in _plan(journal, limit).cuts.items():
            if source_id in plan.cuts:
                _drop_blocks(journal, source_id, min(cut, plan.cuts[source_id]))
    give_room_back(journal, limit)
    return plan


def _plan(journal: Journal, limit: int) -> _Plan:
    slowest = _slowest_targets(journal)
    held = holds.held(journal)
    unneeded_before = {
        source_id: min(target.position, held.positions.get(source_id, target.position))
        for source_id, target in slowest.items()
    }
    excess_bytes = _kept_bytes(journal) - held.bytes - limit * 9 // 10
    cuts = {}
    if excess_bytes > 0:
        cuts = _find_cuts(journal, unneeded_before, excess_bytes)
    return _Plan(slowest, cuts, held.bytes)


def _slowest_targets(journal: Journal) -> dict[int, _SlowestTarget]:
    positions = {}
    for target in journal.members(Kind.TARGET):
        if target.is_present:
            # Leaving the mapping puts the position on disk, before the events that it covers go.
            with shared_counters.mapped(journal.counters_path(target)) as counters:
                positions[target] = counters[Slot.POSITION]
    slowest = {}
    for source in journal.members(Kind.SOURCE):
        readers = [
            _SlowestTarget(position, target.name)
            for target, position in positions.items()
            if target.reads(source.id)
        ]
        if readers:
            slowest[source.id] = min(readers)
        elif source.is_present:
            slowest[source.id] = _SlowestTarget(0, "")  # its events wait for a first target
        else:
            slowest[source.id] = _SlowestTarget(journal.head, "")
    return slowest


def _find_cuts(
    journal: Journal, unneeded_before: dict[int, int], excess_bytes: int
) -> dict[int, _Cut]:
    """Returns, by source, how far its delivered blocks must go to free so many bytes."""
    furthest = max(unneeded_before.values(), default=0)
    cuts = {}
    query = "SELECT id, source, next, continues, size FROM blocks ORDER BY id"
    with contextlib.closing(journal.sql.execute(query)) as blocks:
        for block_id, source_id, end, continues, size in blocks:
            if end > furthest:
                break
            if end > unneeded_before[source_id]:
                continue
            excess_bytes -= size
            if not continues:  # a transaction goes whole or not at all
                cuts[source_id] = _Cut(block_id, end)
                if excess_bytes <= 0:
                    break
    return cuts


def _drop_blocks(journal: Journal, source_id: int, cut: _Cut) -> None:
    blocks = "FROM blocks WHERE source = ? AND id <= ?"
    which = (source_id, cut.block_id)
    [(size, events)] = journal.execute(f"SELECT sum(size), sum(next - first) {blocks}", *which)
    if size is None:
        return
    journal.execute(f"DELETE FROM contents WHERE id IN (SELECT content {blocks})", *which)
    journal.execute(f"DELETE {blocks}", *which)
    journal.execute("UPDATE journal SET kept_bytes = kept_bytes - ?", size)
    query = "UPDATE members SET trimmed_to = ?, trimmed = trimmed + ? WHERE id = ?"
    journal.execute(query, cut.end, events, source_id)
    _drop_replaced_creates(journal, source_id, cut.end)


def _drop_replaced_creates(journal: Journal, source_id: int, before: int) -> None:
    creates = "FROM creates WHERE source = ?1 AND number < ?2"
    query = f"DELETE {creates} AND number NOT IN (SELECT max(number) {creates} GROUP BY file)"
    journal.execute(query, source_id, before)
