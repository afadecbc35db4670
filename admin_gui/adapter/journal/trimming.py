"""Keeps the journal within its size: drops the oldest delivered events, and gives unused room back to the disk."""

from __future__ import annotations

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.store import Fact, Journal, Member

#: A source passes the limit by less than this with an ordinary write, and trims before its next one.
_SLACK_BYTES = 4 * 2**20


def make_room(journal: Journal, source: Member, limit: int) -> str | None:
    """Drop the oldest delivered events down to the limit. Returns None if the source may write, or else the name of
    the target whose undelivered events fill the journal, which is empty if no target reads the source."""
    if _kept_bytes(journal) < limit:
        return None
    position, name = _trim_to(journal, limit)[source.id]
    waiting = journal.value(
        "SELECT 1 FROM blocks WHERE next > ? AND source = ? LIMIT 1", position, source.id
    )
    return name if waiting and _kept_bytes(journal) >= limit else None


def trim_after_delivery(journal: Journal) -> None:
    """Drops a large transaction as soon as it is delivered, since its source may not write again for long."""
    limit = journal.value(
        "SELECT max(CAST(value AS INTEGER)) FROM facts WHERE name = ?", Fact.LIMIT
    )
    if limit is not None and _kept_bytes(journal) >= limit + _SLACK_BYTES:
        _trim_to(journal, limit)


def note_limit(journal: Journal, source: Member, limit: int) -> None:
    """Tells the targets the journal's size, as the source has just learnt it."""
    if journal.fact(source, Fact.LIMIT) != limit:
        with journal.transaction():
            journal.sql.execute("DELETE FROM facts WHERE name = ?", (Fact.LIMIT,))
            journal.set_fact(source, Fact.LIMIT, limit)


def _kept_bytes(journal: Journal) -> int:
    return int(journal.value("SELECT kept_bytes FROM journal"))


def _trim_to(journal: Journal, limit: int) -> dict[int, tuple[int, str]]:
    """Returns, for each source, the position and the name of its slowest target."""
    with journal.transaction():
        slowest = _slowest_targets(journal)
        _trim(
            journal,
            {source_id: position for source_id, (position, _) in slowest.items()},
            limit * 9 // 10,
        )
    unused = journal.value("PRAGMA freelist_count") * journal.value("PRAGMA page_size")
    if unused > limit // 4 + _SLACK_BYTES and journal.value("PRAGMA auto_vacuum"):
        with journal.errors():
            journal.sql.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")
    return slowest


def _slowest_targets(journal: Journal) -> dict[int, tuple[int, str]]:
    positions = {}
    for target in journal.members("target"):
        if target.is_present:
            # Leaving the mapping puts the position on disk, before the events that it covers go.
            with shared_counters.mapped(journal.gauge_path(target)) as slots:
                positions[target] = slots[shared_counters.POSITION]
    slowest = {}
    for source in journal.members("source"):
        readers = [
            (position, each.name)
            for each, position in positions.items()
            if each.source in (None, source.id)
        ]
        slowest[source.id] = min(readers, default=(0 if source.is_present else journal.head, ""))
    return slowest


def _trim(journal: Journal, delivered: dict[int, int], size: int) -> None:
    sql = journal.sql
    excess = journal.value("SELECT kept_bytes FROM journal") - size
    last: dict[int, tuple[int, int]] = {}
    blocks = sql.execute("SELECT id, source, next, continues, size FROM blocks ORDER BY id")
    for block_id, source, end, continues, block_size in blocks:
        if end > max(delivered.values()):
            break
        if end <= delivered[source]:
            excess -= block_size
            if not continues:  # a transaction goes whole or not at all
                last[source] = block_id, end
                if excess <= 0:
                    break
    blocks.close()
    for source, (block_id, end) in last.items():
        which, arguments = "FROM blocks WHERE source = ? AND id <= ?", (source, block_id)
        freed, events = sql.execute(
            f"SELECT sum(size), sum(next - first) {which}", arguments
        ).fetchall()[0]
        sql.execute(f"DELETE FROM contents WHERE id IN (SELECT content {which})", arguments)
        sql.execute(f"DELETE {which}", arguments)
        sql.execute("UPDATE journal SET kept_bytes = kept_bytes - ?", (freed,))
        sql.execute(
            "UPDATE members SET trimmed_to = ?, trimmed = trimmed + ? WHERE id = ?",
            (end, events, source),
        )
        older = "FROM creates WHERE source = ?1 AND number < ?2"
        sql.execute(
            f"DELETE {older} AND number NOT IN (SELECT max(number) {older} GROUP BY file)",
            (source, end),
        )
