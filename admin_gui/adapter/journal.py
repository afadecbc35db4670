"""The journal: committed events in order, open transactions, each source's offset and each file's latest `create`.

Events lie in blocks of JSON Lines. The events of a transaction follow one another, then its `commit`, which has
no number of its own; a large one spans blocks.
"""

from __future__ import annotations

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from admin_gui.adapter import gauge
from admin_gui.environment.context import folded
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.sdk.errors import AdminError

VERSION = 1
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS journal (id TEXT, head INTEGER, kept_bytes INTEGER);
CREATE TABLE IF NOT EXISTS members (
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT, name TEXT, is_present INTEGER DEFAULT 1,
    source INTEGER,                                  -- a target's one source, if it has one
    class TEXT, key TEXT DEFAULT '', offset TEXT, trimmed_to INTEGER DEFAULT 0, trimmed INTEGER DEFAULT 0);
CREATE TABLE IF NOT EXISTS contents (id INTEGER PRIMARY KEY, data BLOB);
CREATE TABLE IF NOT EXISTS blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER, first INTEGER, next INTEGER, continues INTEGER,
    time REAL, size INTEGER, content INTEGER);
CREATE INDEX IF NOT EXISTS blocks_by_position ON blocks (next);
CREATE TABLE IF NOT EXISTS pending (
    id INTEGER PRIMARY KEY, source INTEGER, tx TEXT, count INTEGER, has_create INTEGER, size INTEGER, content INTEGER);
CREATE INDEX IF NOT EXISTS pending_by_transaction ON pending (source, tx);
CREATE TABLE IF NOT EXISTS creates (number INTEGER PRIMARY KEY, source INTEGER, file TEXT, line BLOB);
INSERT INTO journal SELECT lower(hex(randomblob(8))), 0, 0 WHERE NOT EXISTS (SELECT 1 FROM journal);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class NoRoom(AdminError):
    """The disk is full or failing. The adapter stops, and goes on whole at its next start."""


class Member(NamedTuple):
    """A source or target. Its `id` stays through a rename, and is never used again."""

    id: int
    kind: str
    name: str
    #: False once context.xml no longer has it. It then keeps its position, but no events are kept for it.
    is_present: bool
    source: int | None
    class_name: str | None
    key: str
    #: A source's events before this position may be gone, and so many are.
    trimmed_to: int
    trimmed: int


class Block(NamedTuple):
    id: int
    source: int
    first: int
    data: bytes


def journal_path(folder: Path) -> Path:
    return folder / STATE / "journal.db"


class Journal:
    """One connection, for one thread at a time. As a context manager it closes, and words SQLite's errors."""

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        path = journal_path(folder)
        with self.errors():
            if create:
                state_folder(folder)
            self.sql = sqlite3.connect(
                f"{path.as_uri()}?mode={'rwc' if create else 'rw'}",
                60,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            try:
                self._prepare(path)
            except BaseException:
                self.sql.close()
                raise

    def _prepare(self, path: Path) -> None:
        version = self.value("PRAGMA user_version")
        if version > VERSION:
            raise AdminError(f"{path} was written by a newer version. Upgrade this program.")
        self.sql.executescript(
            "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 33554432; PRAGMA secure_delete = OFF"
        )
        if version == 0:
            self.sql.executescript(f"PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; {_TABLES}")
        self.id: str = self.value("SELECT id FROM journal")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.sql.close()
        if isinstance(error, sqlite3.Error):
            with self.errors():
                raise error

    @contextlib.contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            path = journal_path(self.folder)
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise NoRoom(
                    f"The disk of {path} is full, or cannot be written ({error}). "
                    "Make room and start the adapter again; no event is lost."
                ) from None
            raise AdminError(f"Cannot use {path}: {error}.") from None

    @contextlib.contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        with self.errors():
            self.sql.execute(f"BEGIN {kind}")
            with self.sql:
                yield

    def value(self, query: str, *arguments: object) -> Any:
        rows = self.sql.execute(query, arguments).fetchall()
        return rows[0][0] if rows else None

    @property
    def head(self) -> int:
        """The position after the last committed event."""
        return int(self.value("SELECT head FROM journal"))

    @property
    def stamp(self) -> int:
        """The id as a positive number, for a gauge."""
        return int(self.id, 16) >> 1 | 1

    @property
    def oldest(self) -> int:
        first = self.value("SELECT first FROM blocks ORDER BY id LIMIT 1")
        return self.head if first is None else int(first)

    def members(self, kind: str | None = None) -> list[Member]:
        query = "SELECT id, kind, name, is_present, source, class, key, trimmed_to, trimmed FROM members"
        return [Member(*row) for row in self.sql.execute(query) if kind in (None, row[1])]

    def member(self, kind: str, name: str) -> Member | None:
        return next((each for each in self.members(kind) if folded(each.name) == folded(name)), None)

    def sources_of(self, target: Member) -> list[Member]:
        return [each for each in self.members("source") if target.source in (None, each.id)]

    def gauge_path(self, member: Member) -> Path:
        return self.folder / STATE / "gauges" / str(member.id)

    def position(self, target: Member) -> int:
        return gauge.read(self.gauge_path(target))[gauge.POSITION]

    def offset(self, source: Member) -> Any:
        return json.loads(self.value("SELECT offset FROM members WHERE id = ?", source.id) or "null")

    def lag(self, target: Member, position: int) -> tuple[int, float | None]:
        """The events that wait for a target, and the time at which the oldest of them came."""
        query = (
            "SELECT total(next - max(first, ?1)), min(time) FROM blocks WHERE next > ?1 AND source = ifnull(?2, source)"
        )
        events, since = self.sql.execute(query, (position, target.source)).fetchall()[0]
        return int(events), since

    def open_transactions(self, source: Member) -> dict[str, int]:
        """The number of events in each."""
        return dict(self.sql.execute("SELECT tx, sum(count) FROM pending WHERE source = ? GROUP BY tx", (source.id,)))

    def block_before(self, position: int) -> int:
        """The id after which to look for the block that holds a position."""
        found = "SELECT id - 1 FROM blocks WHERE next > ? ORDER BY next, id LIMIT 1"
        return int(self.value(f"SELECT coalesce(({found}), (SELECT max(id) FROM blocks), 0)", position))

    def block_after(self, block_id: int, source: int | None) -> Block | None:
        return self._block("b.id > ? AND source = ifnull(?, source) ORDER BY b.id", block_id, source)

    def latest_blocks(self, source: int | None, before: int = 2**62) -> Iterator[Block]:
        """From the one that holds the event before a position, backwards."""
        block_id = 2**62
        while block := self._block(
            "b.id < ? AND first < ? AND source = ifnull(?, source) ORDER BY b.id DESC", block_id, before, source
        ):
            block_id = block.id
            yield block

    def _block(self, condition: str, *arguments: object) -> Block | None:
        tables = "blocks b JOIN contents c ON c.id = content"
        query = f"SELECT b.id, source, first, data FROM {tables} WHERE {condition} LIMIT 1"
        rows = self.sql.execute(query, arguments).fetchall()
        return Block(*rows[0]) if rows else None

    def creates(self, source: Member, before: int) -> list[bytes]:
        """Each file's latest `create` before a position, or before the source's oldest event."""
        query = "SELECT line, max(number) FROM creates WHERE source = ? AND number < ? GROUP BY file ORDER BY 2"
        return [line for line, _ in self.sql.execute(query, (source.id, max(before, source.trimmed_to)))]
