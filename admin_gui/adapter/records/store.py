"""The database of the kept records, `state/records.db`.

`records` holds the latest version of each record. `replaced` holds the earlier ones for as long as
the journal holds the events that replaced them, so the records can be read at any kept position.
"""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

from admin_gui.adapter.journal.store import explained, primary_code
from admin_gui.adapter.records.states import FileState, StoreState
from admin_gui.environment.folder import STATE
from admin_gui.sdk.errors import AdminError

VERSION = 2
_BUSY_SECONDS = 600
_TABLES = """
CREATE TABLE IF NOT EXISTS store (id INTEGER PRIMARY KEY, state BLOB, checksum INTEGER);
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, state BLOB, checksum INTEGER);
CREATE TABLE IF NOT EXISTS layouts (id INTEGER PRIMARY KEY, fields BLOB UNIQUE);

CREATE TABLE IF NOT EXISTS records (
    file INTEGER,
    key,                         -- with no type, so that text stays text
    position INTEGER,
    layout INTEGER,
    checksum INTEGER,
    line BLOB,
    PRIMARY KEY (file, key));

CREATE TABLE IF NOT EXISTS replaced (
    file INTEGER,
    key,
    until INTEGER,               -- the number of the event that replaced it
    position INTEGER,
    layout INTEGER,
    checksum INTEGER,
    line BLOB);
CREATE INDEX IF NOT EXISTS replaced_by_key ON replaced (file, key, until);
CREATE INDEX IF NOT EXISTS replaced_by_age ON replaced (file, until);

-- Each record as a change of key with unchanged fields has left it, for when that comes again.
CREATE TABLE IF NOT EXISTS carried (
    file INTEGER,
    place BLOB,
    content BLOB,
    day INTEGER,
    layout INTEGER,
    line BLOB,
    PRIMARY KEY (file, place, content));
CREATE INDEX IF NOT EXISTS carried_by_age ON carried (day);
"""


class RecordsGone(AdminError):
    """The records that were asked for, or were being read, are no longer kept."""


class RecordsDamaged(RecordsGone):
    """records.db was found damaged, and has been deleted. Its next use makes a new one."""


class Corruption(Exception):
    """records.db does not hold what was written to it."""


def records_path(folder: Path) -> Path:
    """Returns where an environment's kept records lie."""
    return folder / STATE / "records.db"


def checked(content: bytes, checksum: int) -> bytes:
    """Returns what was stored with a checksum, or raises `Corruption`. SQLite itself keeps none."""
    if not isinstance(content, bytes) or crc32(content) != checksum:
        raise Corruption("a checksum is wrong")
    return content


class RecordStore:
    """One connection to records.db, for one thread at a time. All use is within `transaction`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._path = records_path(folder)
        self._connection: sqlite3.Connection | None = None
        self._inode = 0

    def close(self) -> None:
        """Closes the connection. The next transaction opens another."""
        if self._connection:
            self._connection.close()
            self._connection = None

    @property
    def sql(self) -> sqlite3.Connection:
        """The connection."""
        assert self._connection
        return self._connection

    def _is_open_on_present_file(self) -> bool:
        try:
            return self._connection is not None and self._path.stat().st_ino == self._inode
        except FileNotFoundError:
            return False

    def _open(self) -> None:
        self.close()
        self._connection = sqlite3.connect(
            self._path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._inode = self._path.stat().st_ino
        version = self.value("PRAGMA user_version")
        if version > VERSION:
            self.close()
            raise AdminError(f"{self._path} was written by a newer version. Upgrade this program.")
        self.sql.executescript("""
            PRAGMA synchronous = FULL;
            PRAGMA cache_size = -16384;
            PRAGMA journal_size_limit = 33554432;
            PRAGMA secure_delete = OFF""")
        if version == 0:
            self._make_tables()

    def _writers_lock(self) -> contextlib.AbstractContextManager[object]:
        import filelock  # slow to import, and a source whose journal has room does without

        return filelock.FileLock(self._path.with_suffix(".lock"))

    def _make_tables(self) -> None:
        # SQLite does not wait for another process that is turning the write-ahead log on.
        with self._writers_lock():
            self.sql.executescript(f"""
                PRAGMA page_size = 8192;
                PRAGMA auto_vacuum = INCREMENTAL;
                PRAGMA journal_mode = WAL;
                BEGIN IMMEDIATE;
                {_TABLES}
                PRAGMA user_version = {VERSION};
                COMMIT""")

    @contextlib.contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        """Makes the block one transaction of SQLite, which by default may write."""
        with self._errors():
            if not self._is_open_on_present_file():
                self._open()
            if kind == "IMMEDIATE":
                # SQLite has no queue, so a process that folds on and on would keep others out.
                with self._writers_lock():
                    self.sql.execute("BEGIN IMMEDIATE")
            else:
                self.sql.execute(f"BEGIN {kind}")
            with self.sql:
                yield

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except Corruption as error:
            raise self._deleted_as_damaged(error) from None
        except OSError as error:
            raise AdminError(f"Cannot use {self._path}: {error.strerror}.") from None
        except sqlite3.Error as error:
            lacks_table = str(error).startswith("no such")
            is_corrupt = primary_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            if lacks_table or is_corrupt:
                raise self._deleted_as_damaged(error) from None
            raise explained(error, self._path) from None

    def _deleted_as_damaged(self, error: Exception) -> AdminError:
        is_present_file = self._is_open_on_present_file()
        self.close()
        if is_present_file:
            try:
                for suffix in ("-wal", "-shm", ""):
                    Path(f"{self._path}{suffix}").unlink(missing_ok=True)
            except OSError:
                return AdminError(f"{self._path} is damaged ({error}). Delete it.")
        return RecordsDamaged(
            f"{self._path} was damaged ({error}), and is made anew from what the journal holds."
        )

    def execute(self, query: str, *arguments: object) -> list[Any]:
        """Runs a statement, and returns its rows."""
        return self.sql.execute(query, arguments).fetchall()

    def value(self, query: str, *arguments: object) -> Any:
        """Returns the first value of a query's first row, or None."""
        rows = self.execute(query, *arguments)
        return rows[0][0] if rows else None

    # Room

    @property
    def used_bytes(self) -> int:
        """The size of the file, without its unused pages."""
        return int(self.value("PRAGMA page_count") * self._page_size - self._unused_bytes)

    @property
    def _page_size(self) -> int:
        return int(self.value("PRAGMA page_size"))

    @property
    def _unused_bytes(self) -> int:
        return int(self.value("PRAGMA freelist_count") * self._page_size)

    def give_room_back(self) -> None:
        """Shrinks the file if much of it is unused. It is called between transactions."""
        with self._errors():
            if self._unused_bytes > self.used_bytes // 4 + 2**20:
                self.sql.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(TRUNCATE)")

    # States

    def state(self) -> StoreState:
        """Returns what holds for all files."""
        for content, checksum in self.execute("SELECT state, checksum FROM store"):
            return msgspec.msgpack.decode(checked(content, checksum), type=StoreState)
        return StoreState()

    def save_state(self, state: StoreState) -> None:
        """Stores what holds for all files."""
        self._save("store", 0, state)

    def files(self) -> list[FileState]:
        """Returns each file's state, and its earlier ones that can still be read, oldest first."""
        files = self._read_files("")
        return sorted(files, key=lambda file: file.since)

    def file(self, file_id: int) -> FileState | None:
        """Returns one state of a file, if it is still there."""
        return next(iter(self._read_files("WHERE id = ?", file_id)), None)

    def _read_files(self, condition: str, *arguments: object) -> list[FileState]:
        rows = self.execute(f"SELECT state, checksum FROM files {condition}", *arguments)
        return [msgspec.msgpack.decode(checked(*row), type=FileState) for row in rows]

    def new_file_id(self) -> int:
        """Returns an id that no file has, nor has had in a records.db that was lost."""
        while True:
            file_id = int.from_bytes(os.urandom(4)) >> 1
            if self.file(file_id) is None:
                return file_id

    def save_file(self, file: FileState) -> None:
        """Stores a file's state."""
        self._save("files", file.id, file)

    def _save(self, table: str, row_id: int, state: msgspec.Struct) -> None:
        content = msgspec.msgpack.encode(state)
        query = f"""
            INSERT INTO {table} VALUES (?1, ?2, ?3)
            ON CONFLICT (id) DO UPDATE SET state = ?2, checksum = ?3 WHERE state != ?2"""
        self.execute(query, row_id, content, crc32(content))

    def empty_file(self, file: FileState) -> None:
        """Deletes every version of a file's records."""
        for table in ("records", "replaced", "carried"):
            self.execute(f"DELETE FROM {table} WHERE file = ?", file.id)
        file.records = 0
        file.size = 0
        file.last_delete = None
        file.overwriting_inserts = {}
        file.free_inserts = {}
        file.revision += 1
        self.save_file(file)

    def delete_file(self, file: FileState) -> None:
        """Deletes a file's state with its records."""
        self.empty_file(file)
        self.execute("DELETE FROM files WHERE id = ?", file.id)
