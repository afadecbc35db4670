"""A source's writes to the journal."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from typing import NamedTuple

from admin_gui.adapter.journal import file_counts
from admin_gui.adapter.journal.create_order import ReplacedSchema
from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.journal.transaction_buffer import JournalWrite
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import Line, create_key, decode_line, decode_lines


class _StoredLines(NamedTuple):
    """A row of the table `contents`, with what a block or an open transaction says of it."""

    events: int
    may_hold_create: bool
    size: int
    content_id: int


def append(journal: Journal, source: Member, write: JournalWrite) -> int:
    """Stores events and the offset after them, in one transaction. Returns the new head."""
    try:
        offset = json.dumps(write.offset)
    except (TypeError, ValueError) as error:
        raise AdminError(f"The source has set an offset that JSON cannot hold: {error}.") from None
    may_hold_create = bool(write.counts["create"])
    # Joined before the transaction, for which other sources have to wait.
    contents = [b"\n".join(committed.texts) for committed in write.committed]
    with journal.transaction():
        head = journal.head
        for tx in write.discarded:
            discard(journal, source, tx)
        for replaced in write.replaced_schemas:
            _pin_open_records(journal, source, replaced)
        for committed, data in zip(write.committed, contents, strict=True):
            if committed.completes is not None:
                head = _commit_open_lines(journal, source, committed.completes, head)
            if data:
                events = len(committed.texts) - committed.commits
                stored = _store(journal, data, events, may_hold_create)
                head = _add_block(journal, source, head, stored, continues=False)
        for tx, texts in write.open.items():
            stored = _store(journal, b"\n".join(texts), len(texts), may_hold_create)
            _add_open_lines(journal, source, tx, stored)
        journal.execute("UPDATE journal SET head = ?", head)
        file_counts.add(journal, source, write.file_counts)
        _store_place(journal, source, offset, write.notes)
    return head


def open_lines(journal: Journal, source: Member) -> Iterator[Line]:
    """Yields the events of a source's open transactions, in the order in which they were stored."""
    for content_id in _open_content_ids(journal, source):
        yield from decode_lines(_content(journal, content_id))


def discard(journal: Journal, source: Member, tx: str) -> None:
    """Deletes an open transaction. The caller has begun a transaction of the journal."""
    parts = "FROM pending WHERE source = ? AND tx = ?"
    journal.execute(f"DELETE FROM contents WHERE id IN (SELECT content {parts})", source.id, tx)
    journal.execute(f"DELETE {parts}", source.id, tx)


def _store(journal: Journal, data: bytes, events: int, may_hold_create: bool) -> _StoredLines:
    cursor = journal.sql.execute("INSERT INTO contents (data) VALUES (?)", (data,))
    assert cursor.lastrowid is not None
    return _StoredLines(events, may_hold_create, len(data), cursor.lastrowid)


def _content(journal: Journal, content_id: int) -> bytes:
    data: bytes = journal.value("SELECT data FROM contents WHERE id = ?", content_id)
    return data


def _add_open_lines(journal: Journal, source: Member, tx: str, stored: _StoredLines) -> None:
    query = """
        INSERT INTO pending (source, tx, count, has_create, size, content)
        VALUES (?, ?, ?, ?, ?, ?)"""
    journal.execute(query, source.id, tx, *stored)


def _commit_open_lines(journal: Journal, source: Member, tx: str, head: int) -> int:
    """Turns the parts of an open transaction into blocks. Returns the new head."""
    parts = "FROM pending WHERE source = ? AND tx = ?"
    query = f"SELECT count, has_create, size, content {parts} ORDER BY id"
    for row in journal.execute(query, source.id, tx):
        head = _add_block(journal, source, head, _StoredLines(*row), continues=True)
    journal.execute(f"DELETE {parts}", source.id, tx)
    return head


def _add_block(
    journal: Journal, source: Member, first: int, stored: _StoredLines, *, continues: bool
) -> int:
    """Returns the position after the block."""
    end = first + stored.events
    query = """
        INSERT INTO blocks (source, first, next, continues, time, size, content)
        VALUES (?, ?, ?, ?, ?, ?, ?)"""
    now = time.time()
    journal.execute(query, source.id, first, end, continues, now, stored.size, stored.content_id)
    journal.execute("UPDATE journal SET kept_bytes = kept_bytes + ?", stored.size)
    if stored.may_hold_create:
        _keep_creates(journal, source, first, _content(journal, stored.content_id))
    return end


def _keep_creates(journal: Journal, source: Member, first: int, data: bytes) -> None:
    """Copies a block's `create`s to their own table, where they outlast the block."""
    number = first
    for text in data.split(b"\n"):
        line = decode_line(text)
        if line.op == "create":
            query = "INSERT INTO creates VALUES (?, ?, ?, ?)"
            journal.execute(query, number, source.id, create_key(line), text)
        if line.op != "commit":
            number += 1


def _open_content_ids(journal: Journal, source: Member) -> list[int]:
    rows = journal.execute("SELECT content FROM pending WHERE source = ? ORDER BY id", source.id)
    return [content_id for (content_id,) in rows]


def _pin_open_records(journal: Journal, source: Member, replaced: ReplacedSchema) -> None:
    for content_id in _open_content_ids(journal, source):
        data = _content(journal, content_id)
        pinned = b"\n".join(replaced.pinned(data.split(b"\n")))
        if pinned != data:
            size = len(pinned)
            journal.execute("UPDATE contents SET data = ? WHERE id = ?", pinned, content_id)
            journal.execute("UPDATE pending SET size = ? WHERE content = ?", size, content_id)


def _store_place(
    journal: Journal, source: Member, offset: str, notes: dict[str, str | None]
) -> None:
    journal.execute("UPDATE members SET offset = ? WHERE id = ?", offset, source.id)
    for key, value in notes.items():
        if value is None:
            journal.execute("DELETE FROM notes WHERE source = ? AND key = ?", source.id, key)
        else:
            journal.execute("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", source.id, key, value)
    # The source has moved on, so the operator's choice must not answer a later doubt.
    journal.set_fact(source, Fact.ANSWER, None)
