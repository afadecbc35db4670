"""The journal: committed events in order, open transactions, each source's offset and each file's latest `create`.

Events lie in blocks of JSON Lines. The events of a transaction follow one another, then its `commit`, which has
no number of its own; a large one spans blocks.
"""

from __future__ import annotations

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, Self

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.tables import FIRST_TABLES, SECOND_TABLES, VERSION
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.model.entries import folded
from admin_gui.sdk.errors import AdminError


class Fact(StrEnum):
    """What the adapter remembers about a source or target."""

    #: Digests of its type and settings at its last start, by which it is known again.
    IDENTITY = "identity"
    #: The name that it had when it was removed.
    FORMER_NAME = "former name"
    #: The fingerprint of the settings with which it last came up under version 1.
    VERSION_1_SETTINGS = "version 1 settings"
    #: A source may have taken Debezium's values as they were written, under version 1.
    READ_UNTYPED_TABLES = "read untyped tables"
    #: The `Doubt` over which a source has stopped, and the operator's `Resume` in answer.
    DOUBT = "doubt"
    ANSWER = "answer"
    #: The journal's size in bytes, as a source has last been told it.
    LIMIT = "limit"


class Doubt(StrEnum):
    """Why a source waits for the operator's choice."""

    PLACE = "place"
    OPEN_TRANSACTIONS = "open transactions"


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
    """One connection, for one thread at a time. As a context manager it closes, and words SQLite's errors.

    With `create` it is opened for a start of the adapter, by the holder of `sole_charge`. Anyone else reads a journal
    of an earlier version as it is, since an adapter of that version may still be using it.
    """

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
                if create:
                    self._begin_start()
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
            self._make_tables()
        self.version: int = version or VERSION
        if self.version < VERSION:
            for name, columns in SECOND_TABLES.items():
                self.sql.execute(f"CREATE TEMP TABLE {name} ({columns})")
        self.id: str = self.value("SELECT id FROM journal")

    def _make_tables(self) -> None:
        self.sql.executescript(
            "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL"
        )
        second = "".join(
            f"CREATE TABLE IF NOT EXISTS {name} ({columns});"
            for name, columns in SECOND_TABLES.items()
        )
        self.sql.executescript(
            f"BEGIN IMMEDIATE; {FIRST_TABLES} {second} PRAGMA user_version = {VERSION}; COMMIT"
        )

    def _begin_start(self) -> None:
        """Each start marks its events, so that a journal from a backup never passes for the one that went on."""
        if self.version < VERSION:
            from admin_gui.adapter.journal import upgrade

            upgrade.migrate(self)
        self.sql.execute(
            "INSERT OR REPLACE INTO starts SELECT head, ? FROM journal", (os.urandom(4).hex(),)
        )

    def refuse_older_format(self) -> None:
        """For a worker of this version that an older supervisor has started."""
        if self.version < VERSION:
            raise AdminError(
                "The program has been upgraded. Restart the adapter to finish the upgrade."
            )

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
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in (
                sqlite3.SQLITE_FULL,
                sqlite3.SQLITE_IOERR,
            ):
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
        return next(
            (each for each in self.members(kind) if folded(each.name) == folded(name)), None
        )

    def sources_of(self, target: Member) -> list[Member]:
        return [each for each in self.members("source") if target.source in (None, each.id)]

    def gauge_path(self, member: Member) -> Path:
        return self.folder / STATE / "gauges" / str(member.id)

    def position(self, target: Member) -> int:
        return shared_counters.read(self.gauge_path(target))[shared_counters.POSITION]

    def offset(self, source: Member) -> Any:
        return json.loads(
            self.value("SELECT offset FROM members WHERE id = ?", source.id) or "null"
        )

    def notes(self, source: Member) -> dict[str, Any]:
        rows = self.sql.execute("SELECT key, value FROM notes WHERE source = ?", (source.id,))
        return {key: json.loads(value) for key, value in rows}

    def fact(self, member: Member, name: Fact) -> Any:
        return json.loads(
            self.value("SELECT value FROM facts WHERE member = ? AND name = ?", member.id, name)
            or "null"
        )

    def set_fact(self, member: Member, name: Fact, value: object) -> None:
        """None forgets it."""
        if value is None:
            self.sql.execute("DELETE FROM facts WHERE member = ? AND name = ?", (member.id, name))
        else:
            self.sql.execute(
                "INSERT OR REPLACE INTO facts VALUES (?, ?, ?)",
                (member.id, name, json.dumps(value)),
            )

    def token_before(self, position: int) -> str | None:
        """The token of the start that wrote the event before a position. None if version 1 did, or there is none."""
        token: str | None = self.value(
            "SELECT token FROM starts WHERE first < ? ORDER BY first DESC LIMIT 1", position
        )
        return token

    def lag(self, target: Member, position: int) -> tuple[int, float | None]:
        """The events that wait for a target, and the time at which the oldest of them came."""
        query = "SELECT total(next - max(first, ?1)), min(time) FROM blocks WHERE next > ?1 AND source = ifnull(?2, source)"
        events, since = self.sql.execute(query, (position, target.source)).fetchall()[0]
        return int(events), since

    def open_transactions(self, source: Member) -> dict[str, int]:
        """The number of events in each."""
        return dict(
            self.sql.execute(
                "SELECT tx, sum(count) FROM pending WHERE source = ? GROUP BY tx", (source.id,)
            )
        )

    @property
    def last_block(self) -> int:
        return int(self.value("SELECT max(id) FROM blocks") or 0)

    def block_before(self, position: int) -> int:
        """The id after which to look for the block that holds a position."""
        found = "SELECT id - 1 FROM blocks WHERE next > ? ORDER BY next, id LIMIT 1"
        return int(
            self.value(f"SELECT coalesce(({found}), (SELECT max(id) FROM blocks), 0)", position)
        )

    def block_after(self, block_id: int, source: int | None) -> Block | None:
        return self._block(
            "b.id > ? AND source = ifnull(?, source) ORDER BY b.id", block_id, source
        )

    def latest_blocks(self, source: int | None, before: int = 2**62) -> Iterator[Block]:
        """From the one that holds the event before a position, backwards."""
        block_id = 2**62
        while block := self._block(
            "b.id < ? AND first < ? AND source = ifnull(?, source) ORDER BY b.id DESC",
            block_id,
            before,
            source,
        ):
            block_id = block.id
            yield block

    def _block(self, condition: str, *arguments: object) -> Block | None:
        tables = "blocks b JOIN contents c ON c.id = content"
        query = f"SELECT b.id, source, first, data FROM {tables} WHERE {condition} LIMIT 1"
        rows = self.sql.execute(query, arguments).fetchall()
        return Block(*rows[0]) if rows else None

    def creates(self, source: Member, before: int) -> list[bytes]:
        """The latest `create` of each file and origin before a position, or before the source's oldest event."""
        query = "SELECT line, max(number) FROM creates WHERE source = ? AND number < ? GROUP BY file ORDER BY 2"
        return [
            line for line, _ in self.sql.execute(query, (source.id, max(before, source.trimmed_to)))
        ]
