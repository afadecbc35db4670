"""A source's writes to the journal."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator

from admin_gui.adapter.journal.create_order import Superseded
from admin_gui.adapter.journal.store import Fact, Journal, Member
from admin_gui.adapter.journal.transaction_buffer import Batch
from admin_gui.sdk.errors import AdminError
from admin_gui.sdk.event_format import Line, create_key, decode_lines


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
        for tx in batch.discarded:
            _discard(journal, source, tx)
        for superseded in batch.superseded:
            _pin_open_records(journal, source, superseded)
        for run, data in zip(batch.runs, contents, strict=True):
            if run.after is not None:
                query = "SELECT count, has_create, size, content FROM pending WHERE source = ? AND tx = ? ORDER BY id"
                for held in sql.execute(query, (source.id, run.after)).fetchall():
                    head = _add_block(journal, source, head, *held, continues=True)
                sql.execute(
                    "DELETE FROM pending WHERE source = ? AND tx = ?", (source.id, run.after)
                )
            if data:
                count = len(run.lines) - run.commits
                head = _add_block(
                    journal, source, head, count, may_create, len(data), _store(journal, data)
                )
        for tx, lines in batch.open.items():
            data = b"\n".join(lines)
            sql.execute(
                "INSERT INTO pending (source, tx, count, has_create, size, content) VALUES (?, ?, ?, ?, ?, ?)",
                (source.id, tx, len(lines), may_create, len(data), _store(journal, data)),
            )
        sql.execute("UPDATE journal SET head = ?", (head,))
        _store_place(journal, source, offset, batch.notes)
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
        journal.sql.execute(
            "INSERT INTO creates VALUES (?, ?, ?, ?)", (first + index, source.id, file, line)
        )
    return first + count


def _creates_in(journal: Journal, content: int) -> list[tuple[int, str | None, bytes]]:
    data = _content(journal, content)
    pairs = (
        pair
        for pair in zip(decode_lines(data), data.split(b"\n"), strict=True)
        if pair[0].op != "commit"
    )
    return [
        (index, create_key(head), line)
        for index, (head, line) in enumerate(pairs)
        if head.op == "create"
    ]


def _content(journal: Journal, content: int) -> bytes:
    data: bytes = journal.value("SELECT data FROM contents WHERE id = ?", content)
    return data


def _open_contents(journal: Journal, source: Member) -> list[int]:
    rows = journal.sql.execute(
        "SELECT content FROM pending WHERE source = ? ORDER BY id", (source.id,)
    )
    return [content for (content,) in rows]


def open_lines(journal: Journal, source: Member) -> Iterator[Line]:
    """The events of a source's open transactions, in the order in which they were stored."""
    for content in _open_contents(journal, source):
        yield from decode_lines(_content(journal, content))


def _pin_open_records(journal: Journal, source: Member, superseded: Superseded) -> None:
    for content in _open_contents(journal, source):
        data = _content(journal, content)
        pinned = b"\n".join(superseded.pinned(data.split(b"\n")))
        if pinned != data:
            journal.sql.execute("UPDATE contents SET data = ? WHERE id = ?", (pinned, content))
            journal.sql.execute(
                "UPDATE pending SET size = ? WHERE content = ?", (len(pinned), content)
            )


def _discard(journal: Journal, source: Member, tx: str) -> None:
    held = "FROM pending WHERE source = ? AND tx = ?"
    journal.sql.execute(
        f"DELETE FROM contents WHERE id IN (SELECT content {held})", (source.id, tx)
    )
    journal.sql.execute(f"DELETE {held}", (source.id, tx))


def _store_place(
    journal: Journal, source: Member, offset: str, notes: dict[str, str | None]
) -> None:
    journal.sql.execute("UPDATE members SET offset = ? WHERE id = ?", (offset, source.id))
    for key, value in notes.items():
        if value is None:
            journal.sql.execute("DELETE FROM notes WHERE source = ? AND key = ?", (source.id, key))
        else:
            journal.sql.execute(
                "INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", (source.id, key, value)
            )
    # The source has moved on, so the operator's choice must not answer a later doubt.
    journal.set_fact(source, Fact.ANSWER, None)
