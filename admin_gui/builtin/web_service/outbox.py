"""Cuts events into requests, and keeps each on disk until its events are delivered.

After a failure the adapter hands over the same events in other batches. Sent like that they would
get other keys, and a service that had taken the first request could not tell. So events that match
a kept request are not sent anew: that request is, byte for byte.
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
CREATE TABLE IF NOT EXISTS progress (
    one INTEGER PRIMARY KEY, position TEXT, passed INTEGER, sizes TEXT
);
CREATE TABLE IF NOT EXISTS requests (id INTEGER PRIMARY KEY, digest BLOB, body BLOB);
-- A request gets its key before it is first sent.
CREATE TABLE IF NOT EXISTS keys (id INTEGER PRIMARY KEY, key TEXT, is_accepted INTEGER DEFAULT 0);
"""
# A request's body is a JSON array with one event on each line.
_OPENING = b"[\n"
_BETWEEN = b",\n"
_CLOSING = b"\n]"
#: Higher than the number of any request.
_AFTER_ALL = 2**62


class WebRequest(NamedTuple):
    """Some events that are posted together, with their idempotency key."""

    number: int
    key: str
    body: bytes
    #: Whether an earlier worker may have sent it.
    is_repeat: bool


def _path(state: Path, owner: str) -> Path:
    return state / "web-service" / f"{hashlib.sha256(owner.encode()).hexdigest()[:16]}.db"


def stored_position(state: Path, owner: str) -> str | None:
    """Returns the position up to which a target has delivered, if it has an outbox."""
    if not _path(state, owner).exists():
        return None
    with contextlib.closing(_connect(state, owner)) as sql:
        row = sql.execute("SELECT position FROM progress").fetchone()
    if row and row[0]:
        return str(row[0])
    return None


def _connect(state: Path | None, owner: str) -> sqlite3.Connection:
    if state:
        path = _path(state, owner)
        state.mkdir(mode=0o700, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        sql = sqlite3.connect(path)
    else:
        sql = sqlite3.connect("")  # a temporary database
    sql.executescript(_TABLES)
    return sql


def _has_only_gained_origin(kept: bytes, line: bytes) -> bool:
    """Tells whether a line is the kept one but for its origin.

    An event gains one with the upgrade from version 1, or when its target gains a second source.
    """
    event = decode_line(line)
    event.origin = None
    return event == decode_line(kept)


class Outbox:
    """The requests of one target. With no `state` folder nothing is kept, and every key is new."""

    def __init__(self, state: Path | None, owner: str, parameters: Mapping[str, Any]) -> None:
        self._sql = _connect(state, owner)
        self._salt = "" if state else uuid.uuid4().hex
        self._limit = parameters["requestSize"] * 1000 - len(_OPENING)
        #: The request that is being filled: its lines, its bytes, and how many of the lines belong
        #: to whole transactions.
        self._lines: list[bytes] = []
        self._size = 0
        self._whole = 0
        self._has_cut = False
        self._store_sizes(f"{parameters['batchSize']} {parameters['requestSize']}")
        #: The numbers of the kept requests that events have yet to match.
        self._kept = deque(
            row[0] for row in self._sql.execute("SELECT id FROM requests ORDER BY id")
        )
        self._repeats = set(self._kept)
        #: The first one's lines, how many of them lie before the position, and how many have come.
        self._expected = self._lines_of_first_kept()
        self._passed = 0
        if self._kept:
            self._passed = self._sql.execute("SELECT passed FROM progress").fetchone()[0]
        self._matched = self._passed

    def _store_sizes(self, sizes: str) -> None:
        self._sql.execute("INSERT OR IGNORE INTO progress VALUES (1, NULL, 0, ?)", (sizes,))
        changed = self._sql.execute("UPDATE progress SET sizes = ?1 WHERE sizes != ?1", (sizes,))
        if changed.rowcount:
            # The operator's way out of a request that is too large, or fails for one event of many.
            self._delete("id NOT IN (SELECT id FROM keys WHERE is_accepted)")
        self._sql.commit()

    def _body(self, number: int) -> bytes:
        row = self._sql.execute("SELECT body FROM requests WHERE id = ?", (number,)).fetchone()
        return bytes(row[0])

    def _lines_of_first_kept(self) -> list[bytes]:
        if not self._kept:
            return []
        body = self._body(self._kept[0])
        return body.removeprefix(_OPENING).removesuffix(_CLOSING).split(_BETWEEN)

    def _delete(self, condition: str, *values: int) -> int:
        self._sql.execute(f"DELETE FROM keys WHERE {condition}", values)
        return self._sql.execute(f"DELETE FROM requests WHERE {condition}", values).rowcount

    def add(self, line: bytes) -> None:
        """Takes the next event, which either matches a kept request or goes into a new one."""
        if self._kept:
            kept = self._expected[self._matched]
            if line == kept or _has_only_gained_origin(kept, line):
                self._matched += 1
                if self._matched == len(self._expected):
                    self._kept.popleft()
                    self._expected = self._lines_of_first_kept()
                    self._matched = 0
                    self._passed = 0
                return
            self._forget_kept()
        size = len(line) + len(_BETWEEN)
        # A transaction is split only if it does not fit into a request of its own.
        while self._lines and self._size + size > self._limit:
            self._cut(self._whole or len(self._lines))
        self._lines.append(line)
        self._size += size

    def _forget_kept(self) -> None:
        """Drops the kept requests, since other events have come, as after Set Aside.

        The events that have matched so far are sent anew.
        """
        lines = self._expected[self._passed : self._matched]
        self._delete("id >= ?", self._kept[0])
        if self._passed:
            self._sql.execute("UPDATE progress SET passed = 0")
        self._repeats.difference_update(self._kept)
        self._kept.clear()
        self._matched = 0
        self._passed = 0
        for line in lines:
            self.add(line)

    def end_transaction(self) -> bool:
        """Notes the end of a transaction, and tells whether to send now.

        That is a little early, so that a last transaction seldom needs a request of its own.
        """
        self._whole = len(self._lines)
        return self._has_cut or self._size > 0.9 * self._limit

    def _cut(self, count: int) -> None:
        body = b"".join([_OPENING, _BETWEEN.join(self._lines[:count]), _CLOSING])
        self._sql.execute(
            "INSERT INTO requests VALUES (NULL, ?, ?)", (hashlib.sha256(body).digest(), body)
        )
        del self._lines[:count]
        self._size -= len(body) - len(_OPENING)
        self._whole = 0
        self._has_cut = True

    def due(self, position: str) -> Iterator[WebRequest]:
        """Gives the requests for the events so far. Asking for the next accepts the last."""
        if self._lines:
            self._cut(len(self._lines))
        self._give_keys(position)
        end = self._first_kept()
        if self._kept and self._matched:
            end += 1  # some of its events have come, so it is sent whole
        query = "SELECT id, key FROM keys WHERE id < ? AND NOT is_accepted ORDER BY id"
        for number, key in self._sql.execute(query, (end,)).fetchall():
            self._sql.commit()
            yield WebRequest(number, key, self._body(number), number in self._repeats)
            self._sql.execute("UPDATE keys SET is_accepted = 1 WHERE id = ?", (number,))

    def _give_keys(self, position: str) -> None:
        query = "SELECT id, digest FROM requests WHERE id NOT IN (SELECT id FROM keys)"
        for number, digest in self._sql.execute(query).fetchall():
            key = uuid.uuid5(uuid.NAMESPACE_OID, f"{self._salt}{position} {number} {digest.hex()}")
            self._sql.execute("INSERT INTO keys (id, key) VALUES (?, ?)", (number, str(key)))

    def _first_kept(self) -> int:
        if self._kept:
            return int(self._kept[0])
        return _AFTER_ALL

    def withdraw(self, request: WebRequest) -> None:
        """Drops a request that the service has refused, so its events may come in any batches."""
        self._delete("id >= ?", request.number)
        self._sql.commit()

    def settle(self, position: str) -> None:
        """Stores that every event so far is delivered."""
        count = self._delete("id < ?", self._first_kept())
        self._sql.execute("UPDATE progress SET position = ?, passed = ?", (position, self._matched))
        self._sql.commit()
        if count > 16:  # give back the room of a large transaction
            self._sql.execute("VACUUM")
        self._repeats.intersection_update(self._kept)
        self._passed = self._matched
        self._has_cut = False

    def close(self) -> None:
        """Closes the database."""
        self._sql.close()
