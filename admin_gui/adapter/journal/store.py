"""The journal's database: committed events, open transactions, offsets and `create`s.

Events lie in blocks of JSON Lines. The events of a transaction follow one another, then its
`commit`, which has no number of its own. A large transaction spans blocks.
"""

from __future__ import annotations

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from admin_gui.adapter.journal import shared_counters
from admin_gui.adapter.journal.database_uri import database_uri
from admin_gui.adapter.journal.members import Fact, Member
from admin_gui.adapter.journal.shared_counters import Slot
from admin_gui.adapter.journal.tables import FIRST_TABLES, SECOND_TABLES, VERSION
from admin_gui.environment.folder import STATE, state_folder
from admin_gui.model.entries import Entry, Kind, folded
from admin_gui.sdk.errors import AdminError

#: Greater than any position or id.
BEYOND_END = 2**62
_BUSY_SECONDS = 60


class NoRoom(AdminError):
    """The disk is full or failing. The adapter stops, and goes on whole at its next start."""


class Block(NamedTuple):
    """Committed events of one source, as JSON Lines."""

    id: int
    source: int
    #: The number of its first event.
    first: int
    data: bytes


class Lag(NamedTuple):
    """What waits for a target."""

    events: int
    #: When the oldest of them came.
    since: float | None


def journal_path(folder: Path) -> Path:
    """Returns where an environment's journal lies."""
    return folder / STATE / "journal.db"


def counters_folder(folder: Path) -> Path:
    """Returns where the `shared_counters` of an environment's sources and targets lie."""
    return folder / STATE / "gauges"


def primary_code(error: sqlite3.Error) -> int:
    """Returns SQLite's code for an error, without the detail in its upper bits."""
    code: int = getattr(error, "sqlite_errorcode", 0)
    return code & 0xFF


def explained(error: sqlite3.Error, path: Path) -> AdminError:
    """Puts an error of the database at a path into the user's words."""
    if primary_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return NoRoom(
            f"The disk of {path} is full, or cannot be written ({error}). "
            "Make room and start the adapter again; no event is lost."
        )
    return AdminError(f"Cannot use {path}: {error}.")


class Journal:
    """One connection to a journal, for one thread at a time.

    As a context manager it closes, and puts SQLite's errors into the user's words. A journal of
    an earlier version is read as it is, since an adapter of that version may still be using it.
    """

    def __init__(self, folder: Path, *, create: bool = False) -> None:
        self.folder = folder
        self._counters_folder = counters_folder(folder)
        mode = "rw"
        if create:
            mode = "rwc"
            state_folder(folder)
        with self.errors():
            self.sql = sqlite3.connect(
                database_uri(journal_path(folder), mode),
                timeout=_BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )
            try:
                self.version = self._prepare()
                self.id: str = self.value("SELECT id FROM journal")
            except BaseException:
                self.sql.close()
                raise

    def _prepare(self) -> int:
        """Sees to it that every table is there, and returns the version of the format."""
        version: int = self.value("PRAGMA user_version")
        if version > VERSION:
            path = journal_path(self.folder)
            raise AdminError(f"{path} was written by a newer version. Upgrade this program.")
        self.sql.executescript("""
            PRAGMA synchronous = FULL;
            PRAGMA journal_size_limit = 33554432;
            PRAGMA secure_delete = OFF""")
        if version == 0:
            self._make_tables()
            return VERSION
        if version < VERSION:
            for name, columns in SECOND_TABLES.items():
                self.sql.execute(f"CREATE TEMP TABLE {name} ({columns})")
        return version

    def _make_tables(self) -> None:
        second_tables = "".join(
            f"CREATE TABLE IF NOT EXISTS {name} ({columns});"
            for name, columns in SECOND_TABLES.items()
        )
        self.sql.executescript(f"""
            PRAGMA page_size = 16384;
            PRAGMA auto_vacuum = INCREMENTAL;
            PRAGMA journal_mode = WAL;
            BEGIN IMMEDIATE;
            {FIRST_TABLES}
            {second_tables}
            PRAGMA user_version = {VERSION};
            COMMIT""")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.sql.close()
        if isinstance(error, sqlite3.Error):
            raise explained(error, journal_path(self.folder)) from None

    @contextlib.contextmanager
    def errors(self) -> Iterator[None]:
        """Turns SQLite's errors in the block into `AdminError` or `NoRoom`."""
        try:
            yield
        except sqlite3.Error as error:
            raise explained(error, journal_path(self.folder)) from None

    @contextlib.contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        """Makes the block one transaction of SQLite, which by default may write.

        Within another, the block is a part of that one.
        """
        if self.sql.in_transaction:
            yield
            return
        with self.errors():
            self.sql.execute(f"BEGIN {kind}")
            with self.sql:
                yield

    def execute(self, query: str, *arguments: object) -> list[Any]:
        """Runs a statement, and returns its rows."""
        return self.sql.execute(query, arguments).fetchall()

    def value(self, query: str, *arguments: object) -> Any:
        """Returns the first value of a query's first row, or None."""
        rows = self.execute(query, *arguments)
        return rows[0][0] if rows else None

    # The journal as a whole

    @property
    def head(self) -> int:
        """The position after the last committed event."""
        return int(self.value("SELECT head FROM journal"))

    @property
    def oldest(self) -> int:
        """The position of the oldest event that is kept."""
        first = self.value("SELECT first FROM blocks ORDER BY id LIMIT 1")
        return self.head if first is None else int(first)

    @property
    def stamp(self) -> int:
        """The id as a positive number, which fits into a shared counter."""
        return int(self.id, 16) >> 1 | 1

    def mark_start(self) -> None:
        """Draws a token for the events that this start of the adapter writes.

        By it, a journal from a backup never passes for the one that went on.
        """
        token = os.urandom(4).hex()
        self.execute("INSERT OR REPLACE INTO starts SELECT head, ? FROM journal", token)

    def token_before(self, position: int) -> str | None:
        """Returns the token of the event before a position. Those of version 1 have none."""
        query = "SELECT token FROM starts WHERE first < ? ORDER BY first DESC LIMIT 1"
        token: str | None = self.value(query, position)
        return token

    # Sources and targets

    def members(self, kind: Kind | None = None) -> list[Member]:
        """Returns the sources, the targets or both, also those that have been removed."""
        query = """
            SELECT id, kind, name, is_present, source, class, key, trimmed_to, trimmed
            FROM members WHERE kind = ifnull(?, kind)"""
        return [
            Member(member_id, Kind(stored_kind), name, bool(is_present), *rest)
            for member_id, stored_kind, name, is_present, *rest in self.execute(query, kind)
        ]

    def member(self, kind: Kind, name: str) -> Member | None:
        """Returns the source or target of this name, if the journal knows one."""
        for member in self.members(kind):
            if folded(member.name) == folded(name):
                return member
        return None

    def member_for(self, entry: Entry) -> Member | None:
        """Returns the member that stands for an entry of context.xml, if there is one."""
        return self.member(entry.kind, entry.name)

    def source_with_id(self, source_id: int) -> Member:
        """Returns the source that a block names."""
        return next(source for source in self.members(Kind.SOURCE) if source.id == source_id)

    def sources_of(self, target: Member) -> list[Member]:
        """Returns the sources whose events a target gets."""
        return [source for source in self.members(Kind.SOURCE) if target.reads(source.id)]

    def trimmed_to(self, target: Member) -> int:
        """Returns the position before which some of a target's events may be gone."""
        return max((source.trimmed_to for source in self.sources_of(target)), default=0)

    def counters_path(self, member: Member) -> Path:
        """Returns the file of a member's `shared_counters`."""
        return self._counters_folder / str(member.id)

    def counter(self, member: Member, slot: Slot) -> int:
        """Returns one of a member's shared counters."""
        return shared_counters.read(self.counters_path(member))[slot]

    def position(self, target: Member) -> int:
        """Returns the number of the first event that is not yet durable in a target."""
        return self.counter(target, Slot.POSITION)

    def lag(self, target: Member, position: int) -> Lag:
        """Returns what waits for a target that is at a position."""
        query = """
            SELECT total(next - max(first, ?1)), min(time) FROM blocks
            WHERE next > ?1 AND source = ifnull(?2, source)"""
        [(events, since)] = self.execute(query, position, target.source)
        return Lag(int(events), since)

    def offset(self, source: Member) -> Any:
        """Returns the offset that a source has stored with its last events, or None."""
        stored = self.value("SELECT offset FROM members WHERE id = ?", source.id)
        return json.loads(stored or "null")

    def notes(self, source: Member) -> dict[str, Any]:
        """Returns what a source has kept with `set_note`."""
        rows = self.execute("SELECT key, value FROM notes WHERE source = ?", source.id)
        return {key: json.loads(value) for key, value in rows}

    def open_transactions(self, source: Member) -> dict[str, int]:
        """Returns the number of events in each of a source's open transactions."""
        query = "SELECT tx, sum(count) FROM pending WHERE source = ? GROUP BY tx"
        return dict(self.execute(query, source.id))

    def fact(self, member: Member | None, name: Fact) -> Any:
        """Returns what is remembered about a member, or without one about the whole journal."""
        query = "SELECT value FROM facts WHERE member = ? AND name = ?"
        stored = self.value(query, member.id if member else 0, name)
        return json.loads(stored or "null")

    def set_fact(self, member: Member | None, name: Fact, value: object) -> None:
        """Remembers a value that JSON can hold, or with None forgets it."""
        member_id = member.id if member else 0
        if value is None:
            self.execute("DELETE FROM facts WHERE member = ? AND name = ?", member_id, name)
        else:
            query = "INSERT OR REPLACE INTO facts VALUES (?, ?, ?)"
            self.execute(query, member_id, name, json.dumps(value))

    # Events. A `source_id` of None stands for every source.

    @property
    def last_block_id(self) -> int:
        """The id of the newest block, or 0."""
        return int(self.value("SELECT max(id) FROM blocks") or 0)

    def block_id_before(self, position: int) -> int:
        """Returns the id after which to look for the block that holds a position."""
        query = """
            SELECT coalesce(
                (SELECT id - 1 FROM blocks WHERE next > ? ORDER BY next, id LIMIT 1),
                (SELECT max(id) FROM blocks),
                0)"""
        return int(self.value(query, position))

    def block_after(self, block_id: int, source_id: int | None) -> Block | None:
        """Returns a source's next block, if it has one."""
        condition = "blocks.id > ? AND source = ifnull(?, source) ORDER BY blocks.id"
        return self._first_block(condition, block_id, source_id)

    def blocks(self, source_id: int | None, after_id: int = 0) -> Iterator[Block]:
        """Yields a source's blocks, oldest first."""
        block = self.block_after(after_id, source_id)
        while block:
            yield block
            block = self.block_after(block.id, source_id)

    def latest_blocks(self, source_id: int | None, before: int = BEYOND_END) -> Iterator[Block]:
        """Yields a source's blocks backwards, from the one with the event before a position."""
        condition = """
            blocks.id < ? AND first < ? AND source = ifnull(?, source) ORDER BY blocks.id DESC"""
        block = self._first_block(condition, BEYOND_END, before, source_id)
        while block:
            yield block
            block = self._first_block(condition, block.id, before, source_id)

    def _first_block(self, condition: str, *arguments: object) -> Block | None:
        query = f"""
            SELECT blocks.id, source, first, data FROM blocks JOIN contents ON contents.id = content
            WHERE {condition} LIMIT 1"""
        rows = self.execute(query, *arguments)
        return Block(*rows[0]) if rows else None

    def creates(self, source: Member, before: int) -> list[bytes]:
        """Returns the latest `create` of each file and origin before a position.

        A position that has been trimmed away counts as that of the source's oldest event.
        """
        query = """
            SELECT line, max(number) FROM creates WHERE source = ? AND number < ?
            GROUP BY file ORDER BY 2"""
        rows = self.execute(query, source.id, max(before, source.trimmed_to))
        return [text for text, _ in rows]
