"""Reads and writes the rows of one file while events are folded. Writes wait to go together."""

from __future__ import annotations

from typing import Any
from zlib import crc32

from admin_gui.adapter.records.keys import Key
from admin_gui.adapter.records.states import DELETED, FileState, Version
from admin_gui.adapter.records.store import RecordStore, checked

#: So many keys are looked up with one statement.
_KEYS_AT_ONCE = 500


class FileRows:
    """The records of one file. A version that is replaced from `horizon` on stays readable."""

    def __init__(self, store: RecordStore, file: FileState, horizon: int) -> None:
        self._store = store
        self.file = file
        self._horizon = horizon
        #: The rows of the other files of its name, and of those that have its origin too.
        self.namesakes: list[FileRows] = []
        self.of_same_origin: list[FileRows] = []
        self._waiting: dict[Key, Version] = {}
        #: For each key that has changed again while it waited, the position of its first change.
        self._first_changes: dict[Key, int] = {}
        self._replaced_rows: list[tuple[Any, ...]] = []

    def record(self, key: Key) -> Version | None:
        """Returns a key's record.

        One that this file has never had may have come by another source or subscription.
        """
        version = self._own(key)
        if version is None and self.of_same_origin:
            version = self._latest_among(self.of_same_origin, key)
        if version and version.line:
            return version
        return None

    def newer_from_other_source(self, key: Key) -> Version | None:
        """Returns a key's record if another source has sent it since this file's last change."""
        own = self._own(key)
        if own is None:
            return None
        others = [rows for rows in self.of_same_origin if rows.file.source != self.file.source]
        latest = self._latest_among(others, key)
        if latest and latest.line and latest.position > own.position:
            return latest
        return None

    def _own(self, key: Key) -> Version | None:
        if key in self._waiting:
            return self._waiting[key]
        query = "SELECT position, layout, line, checksum FROM records WHERE file = ? AND key = ?"
        for position, layout, line, checksum in self._store.execute(query, self.file.id, key):
            return Version(position, layout, checked(line, checksum))
        return None

    def _latest_among(self, others: list[FileRows], key: Key) -> Version | None:
        cleared_at = max(rows.file.cleared_at or 0 for rows in [self, *self.of_same_origin])
        found = [rows._own(key) for rows in others]
        valid = [version for version in found if version and version.position >= cleared_at]
        return max(valid, key=lambda version: version.position, default=None)

    def put(self, key: Key, version: Version) -> None:
        """Gives a key its next version."""
        earlier = self._waiting.get(key)
        self._waiting[key] = version
        if earlier is None:
            return
        self._first_changes.setdefault(key, earlier.position)
        if earlier.line is not None and version.position >= self._horizon:
            stored = (earlier.position, earlier.layout, crc32(earlier.line), earlier.line)
            self._replaced_rows.append((self.file.id, key, version.position, *stored))

    def delete(self, key: Key, position: int) -> None:
        """Takes a key's record away. A mark stays if it must outweigh another file's record."""
        is_elsewhere = any(rows._has(key) for rows in self.namesakes)
        self.put(key, Version(position, 0, DELETED if is_elsewhere else None))

    def _has(self, key: Key) -> bool:
        version = self._own(key)
        return version is not None and bool(version.line)

    def write(self) -> None:
        """Writes what waits, and brings the file's counts up to date."""
        if not self._waiting:
            return
        file = self.file
        keys = list(self._waiting)
        for start in range(0, len(keys), _KEYS_AT_ONCE):
            self._retire_stored(keys[start : start + _KEYS_AT_ONCE])
        new_rows = []
        deleted = []
        for key, version in self._waiting.items():
            line = version.line
            if line is None:
                deleted.append((file.id, key))
                continue
            new_rows.append((file.id, key, version.position, version.layout, crc32(line), line))
            if line:
                file.records += 1
                file.size += len(line)
        upsert = """
            INSERT INTO records VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (file, key)
            DO UPDATE SET position = ?3, layout = ?4, checksum = ?5, line = ?6"""
        sql = self._store.sql
        sql.executemany("DELETE FROM records WHERE file = ? AND key = ?", deleted)
        sql.executemany(upsert, new_rows)
        sql.executemany("INSERT INTO replaced VALUES (?, ?, ?, ?, ?, ?, ?)", self._replaced_rows)
        self._waiting = {}
        self._first_changes = {}
        self._replaced_rows = []

    def _retire_stored(self, keys: list[Key]) -> None:
        """Takes the stored versions of some keys out of the counts, and keeps the needed ones."""
        file = self.file
        query = f"""
            SELECT key, position, layout, checksum, line FROM records
            WHERE file = ? AND key IN ({", ".join("?" * len(keys))})"""
        for key, position, layout, checksum, line in self._store.execute(query, file.id, *keys):
            if line:
                file.records -= 1
                file.size -= len(line)
            until = self._first_changes.get(key, self._waiting[key].position)
            if until >= self._horizon:
                self._replaced_rows.append((file.id, key, until, position, layout, checksum, line))
