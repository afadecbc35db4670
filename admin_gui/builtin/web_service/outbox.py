"""Cuts events into requests, and keeps each on disk until its events are delivered.

After a failure the adapter hands over the same events in other batches. Sent like that they would get other keys, and
a service that had taken the first request could not tell. So events that match a kept request are not sent anew:
that request is, byte for byte.
"""

from __future__ import annotations

import contextlib
import hashlib
import sqlite3
import uuid
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from admin_gui.sdk.event_format import decode_line

_TABLES = """
PRAGMA page_size = 32768; PRAGMA journal_mode = WAL; PRAGMA journal_size_limit = 8388608;
PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;
-- `passed` counts the lines of the first request that lie before the position.
CREATE TABLE IF NOT EXISTS progress (one INTEGER PRIMARY KEY, position TEXT, passed INTEGER, sizes TEXT);
CREATE TABLE IF NOT EXISTS requests (id INTEGER PRIMARY KEY, digest BLOB, body BLOB);
-- A request gets its key before it is first sent.
CREATE TABLE IF NOT EXISTS keys (id INTEGER PRIMARY KEY, key TEXT, is_accepted INTEGER DEFAULT 0);
"""
_OPENING, _BETWEEN, _CLOSING = b"[\n", b",\n", b"\n]"


class Request(NamedTuple):
    number: int
    key: str
    body: bytes
    #: Whether an earlier worker may have sent it.
    is_repeat: bool


def _path(state: Path, owner: str) -> Path:
    return state / "web-service" / f"{hashlib.sha256(owner.encode()).hexdigest()[:16]}.db"


def stored_position(state: Path, owner: str) -> str | None:
    if not _path(state, owner).exists():
        return None
    with contextlib.closing(_connect(state, owner)) as sql:
        return next(
            (
                str(position)
                for (position,) in sql.execute("SELECT position FROM progress")
                if position
            ),
            None,
        )


def _connect(state: Path | None, owner: str) -> sqlite3.Connection:
    if state:
        for folder in (state, _path(state, owner).parent):
            folder.mkdir(mode=0o700, exist_ok=True)
    sql = sqlite3.connect(_path(state, owner) if state else "")
    sql.executescript(_TABLES)
    return sql


def _has_only_gained_origin(kept: bytes, line: bytes) -> bool:
    """An event gains its origin with the upgrade from version 1, or when its target gains a second source."""
    event = decode_line(line)
    event.origin = None
    return event == decode_line(kept)


class Outbox:
    """With no `state` folder nothing is kept, and every key is new."""

    def __init__(self, state: Path | None, owner: str, parameters: Mapping[str, Any]) -> None:
        self._sql = sql = _connect(state, owner)
        self._salt = "" if state else uuid.uuid4().hex
        self._limit = parameters["requestSize"] * 1000 - len(_OPENING)
        #: The request that is being filled, and how many of its lines belong to whole transactions.
        self._lines: list[bytes] = []
        self._size = self._whole = 0
        self._has_cut = False
        sizes = f"{parameters['batchSize']} {parameters['requestSize']}"
        sql.execute("INSERT OR IGNORE INTO progress VALUES (1, NULL, 0, ?)", (sizes,))
        # The operator's way out of a request that is too large, or that fails for one event among many.
        if sql.execute("UPDATE progress SET sizes = ?1 WHERE sizes != ?1", (sizes,)).rowcount:
            self._delete("id NOT IN (SELECT id FROM keys WHERE is_accepted)")
        sql.commit()
        #: The kept requests that events have yet to match, the lines of the first, and how many of those have come.
        self._kept = deque(
            number for (number,) in sql.execute("SELECT id FROM requests ORDER BY id")
        )
        self._repeats = set(self._kept)
        self._expected = self._lines_of_first_kept()
        self._matched = self._passed = (
            sql.execute("SELECT passed FROM progress").fetchone()[0] if self._kept else 0
        )

    def _body(self, number: int) -> bytes:
        return bytes(
            self._sql.execute("SELECT body FROM requests WHERE id = ?", (number,)).fetchone()[0]
        )

    def _lines_of_first_kept(self) -> list[bytes]:
        return (
            self._body(self._kept[0])[len(_OPENING) : -len(_CLOSING)].split(_BETWEEN)
            if self._kept
            else []
        )

    def _delete(self, condition: str, *values: int) -> int:
        self._sql.execute(f"DELETE FROM keys WHERE {condition}", values)
        return self._sql.execute(f"DELETE FROM requests WHERE {condition}", values).rowcount

    def add(self, line: bytes) -> None:
        if self._kept:
            kept = self._expected[self._matched]
            if line == kept or _has_only_gained_origin(kept, line):
                self._matched += 1
                if self._matched == len(self._expected):
                    self._kept.popleft()
                    self._expected, self._matched, self._passed = self._lines_of_first_kept(), 0, 0
                return
            self._forget_kept()
        size = len(line) + len(_BETWEEN)
        # A transaction is split only if it does not fit into a request of its own.
        while self._lines and self._size + size > self._limit:
            self._cut(self._whole or len(self._lines))
        self._lines.append(line)
        self._size += size

    def _forget_kept(self) -> None:
        """Other events have come, as when a transaction was set aside. Those that matched so far are sent anew."""
        first, lines = self._kept[0], self._expected[self._passed : self._matched]
        self._delete("id >= ?", first)
        if self._passed:
            self._sql.execute("UPDATE progress SET passed = 0")
        self._repeats.difference_update(self._kept)
        self._kept.clear()
        self._matched = self._passed = 0
        for line in lines:
            self.add(line)

    def end_transaction(self) -> bool:
        """Returns whether to send now. A little early, so that a last transaction seldom needs a request of its own."""
        self._whole = len(self._lines)
        return self._has_cut or self._size > 0.9 * self._limit

    def _cut(self, count: int) -> None:
        body = b"".join([_OPENING, _BETWEEN.join(self._lines[:count]), _CLOSING])
        self._sql.execute(
            "INSERT INTO requests VALUES (NULL, ?, ?)", (hashlib.sha256(body).digest(), body)
        )
        del self._lines[:count]
        self._size, self._whole, self._has_cut = self._size - len(body) + len(_OPENING), 0, True

    def due(self, position: str) -> Iterator[Request]:
        """The requests that hold the events so far. Each counts as accepted once the next is asked for."""
        sql = self._sql
        if self._lines:
            self._cut(len(self._lines))
        for number, digest in sql.execute(
            "SELECT id, digest FROM requests WHERE id NOT IN (SELECT id FROM keys)"
        ).fetchall():
            key = uuid.uuid5(uuid.NAMESPACE_OID, f"{self._salt}{position} {number} {digest.hex()}")
            sql.execute("INSERT INTO keys (id, key) VALUES (?, ?)", (number, str(key)))
        end = self._kept[0] + bool(self._matched) if self._kept else 2**62
        waiting = sql.execute(
            "SELECT id, key FROM keys WHERE id < ? AND NOT is_accepted ORDER BY id", (end,)
        )
        for number, text in waiting.fetchall():
            sql.commit()
            yield Request(number, text, self._body(number), number in self._repeats)
            sql.execute("UPDATE keys SET is_accepted = 1 WHERE id = ?", (number,))

    def withdraw(self, request: Request) -> None:
        """The service has taken none of it, so its events may come again in any batches."""
        self._delete("id >= ?", request.number)
        self._sql.commit()

    def settle(self, position: str) -> None:
        """Every event so far is delivered."""
        count = self._delete("id < ?", self._kept[0] if self._kept else 2**62)
        self._sql.execute("UPDATE progress SET position = ?, passed = ?", (position, self._matched))
        self._sql.commit()
        if count > 16:  # give back the room of a large transaction
            self._sql.execute("VACUUM")
        self._repeats.intersection_update(self._kept)
        self._passed, self._has_cut = self._matched, False

    def close(self) -> None:
        self._sql.close()
