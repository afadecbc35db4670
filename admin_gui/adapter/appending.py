"""A source's writes to the journal, and making room for them."""

from __future__ import annotations

import json
import time

from admin_gui.adapter import gauge
from admin_gui.adapter.assembly import Batch
from admin_gui.adapter.journal import Journal, Member
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import decode_line, decode_lines


def append(journal: Journal, source: Member, batch: Batch) -> int:
    """The events and the offset, in one transaction. Returns the new head."""
    sql, may_create = journal.sql, bool(batch.counts["create"])
    try:
        offset = json.dumps(batch.offset)
    except (TypeError, ValueError) as error:
        raise AdminError(f"The source has set an offset that JSON cannot hold: {error}.") from None
    contents = [b"\n".join(run.lines) for run in batch.runs]
    with journal.transaction():
        head = journal.head
        for run, data in zip(batch.runs, contents, strict=True):
            if run.after is not None:
                query = "SELECT count, has_create, size, content FROM pending WHERE source = ? AND tx = ? ORDER BY id"
                for held in sql.execute(query, (source.id, run.after)).fetchall():
                    head = _add_block(journal, source, head, *held, continues=True)
                sql.execute("DELETE FROM pending WHERE source = ? AND tx = ?", (source.id, run.after))
            if data:
                count = len(run.lines) - run.commits
                head = _add_block(journal, source, head, count, may_create, len(data), _store(journal, data))
        for tx, lines in batch.open.items():
            data = b"\n".join(lines)
            sql.execute(
                "INSERT INTO pending (source, tx, count, has_create, size, content) VALUES (?, ?, ?, ?, ?, ?)",
                (source.id, tx, len(lines), may_create, len(data), _store(journal, data)),
            )
        sql.execute("UPDATE journal SET head = ?", (head,))
        sql.execute("UPDATE members SET offset = ? WHERE id = ?", (offset, source.id))
    return head


def _store(journal: Journal, data: bytes) -> int:
    return journal.sql.execute("INSERT INTO contents (data) VALUES (?)", (data,)).lastrowid or 0


def _add_block(
    journal: Journal,
    source: Member,
    first: int,
    count: int,
    has_create: bool,
    size: int,
    content: int,
    *,
    continues: bool = False,
) -> int:
    journal.sql.execute(
        "INSERT INTO blocks (source, first, next, continues, time, size, content) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (source.id, first, first + count, continues, time.time(), size, content),
    )
    journal.sql.execute("UPDATE journal SET kept_bytes = kept_bytes + ?", (size,))
    for index, file, line in _creates_in(journal, content) if has_create else ():
        journal.sql.execute("INSERT INTO creates VALUES (?, ?, ?, ?)", (first + index, source.id, file, line))
    return first + count


def _creates_in(journal: Journal, content: int) -> list[tuple[int, str | None, bytes]]:
    data = journal.value("SELECT data FROM contents WHERE id = ?", content)
    pairs = (pair for pair in zip(decode_lines(data), data.split(b"\n"), strict=True) if pair[0].op != "commit")
    return [(index, head.file, line) for index, (head, line) in enumerate(pairs) if head.op == "create"]


def declared(journal: Journal, source: Member) -> list[bytes]:
    """The `create`s under which a source goes on reading, those in open transactions included."""
    held = journal.sql.execute("SELECT content FROM pending WHERE source = ? AND has_create ORDER BY id", (source.id,))
    later = [line for (content,) in held.fetchall() for _, _, line in _creates_in(journal, content)]
    return list({decode_line(line).file: line for line in journal.creates(source, journal.head) + later}.values())


def make_room(journal: Journal, source: Member, limit: int) -> str | None:
    """Drop the oldest delivered events down to the limit. Returns None if the source may write, or else the name of
    the target whose undelivered events fill the journal, which is empty if no target reads the source."""
    if journal.value("SELECT kept_bytes FROM journal") < limit:
        return None
    with journal.transaction():
        positions = {}
        for target in journal.members("target"):
            if target.is_present:
                # Leaving the mapping puts the position on disk, before the events that it covers go.
                with gauge.mapped(journal.gauge_path(target)) as slots:
                    positions[target] = slots[gauge.POSITION]
        slowest = {}
        for each in journal.members("source"):
            readers = [
                (position, target.name) for target, position in positions.items() if target.source in (None, each.id)
            ]
            slowest[each.id] = min(readers, default=(0 if each.is_present else journal.head, ""))
        _trim(journal, {source_id: position for source_id, (position, _) in slowest.items()}, limit * 9 // 10)
        position, name = slowest[source.id]
        is_full = journal.value("SELECT kept_bytes FROM journal") >= limit
        waiting = journal.value("SELECT 1 FROM blocks WHERE next > ? AND source = ? LIMIT 1", position, source.id)
        return name if is_full and waiting else None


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
        freed, events = sql.execute(f"SELECT sum(size), sum(next - first) {which}", arguments).fetchall()[0]
        sql.execute(f"DELETE FROM contents WHERE id IN (SELECT content {which})", arguments)
        sql.execute(f"DELETE {which}", arguments)
        sql.execute("UPDATE journal SET kept_bytes = kept_bytes - ?", (freed,))
        sql.execute("UPDATE members SET trimmed_to = ?, trimmed = trimmed + ? WHERE id = ?", (end, events, source))
        older = "FROM creates WHERE source = ?1 AND number < ?2"
        sql.execute(f"DELETE {older} AND number NOT IN (SELECT max(number) {older} GROUP BY file)", (source, end))
