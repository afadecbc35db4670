"""Reads the records that a file had at a position, a page at a time."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from admin_gui.adapter.records.keys import Key, key_order
from admin_gui.adapter.records.states import FileState
from admin_gui.adapter.records.store import RecordStore

PAGE_ROWS = 2000
_PAGE_BYTES = 2 * 2**20
#: SQLite sorts these before and after every key.
_BEFORE_ALL = float("-inf")
_AFTER_ALL = b""
_SIFTED_ROWS = 200
_COLUMNS = "key, position, layout, checksum, line"


class Row(msgspec.Struct, gc=False):
    """One version of a key, as it is stored."""

    key: Key
    position: int
    layout: int
    checksum: int
    #: Empty for the mark of a delete.
    line: bytes


class VersionPage(NamedTuple):
    """The versions of some keys, in `key_order`."""

    rows: list[Row]
    #: The key after which the next page begins. None after the last page.
    last_key: Key | None


def read_page(store: RecordStore, file: FileState, position: int, after: Key | None) -> VersionPage:
    """Returns the next records after a key. The caller has begun a transaction."""
    start = _BEFORE_ALL if after is None else after
    query = f"SELECT {_COLUMNS} FROM records WHERE file = ? AND key > ? ORDER BY key"
    latest = _limited(store, query, file.id, start)
    if file.changed_at < position and file.confirmed_at is None:
        return latest
    query = f"""
        SELECT {_COLUMNS} FROM replaced INDEXED BY replaced_by_key
        WHERE file = ?1 AND key > ?2 AND key <= ?3 AND until >= ?4 AND position < ?4 ORDER BY key"""
    end = _AFTER_ALL if latest.last_key is None else latest.last_key
    replaced = _limited(store, query, file.id, start, end, position)
    rows = [row for row in latest.rows if row.position < position] + replaced.rows
    rows.sort(key=lambda row: key_order(row.key))
    if replaced.last_key is None:
        return VersionPage(rows, latest.last_key)
    last = key_order(replaced.last_key)
    return VersionPage([row for row in rows if key_order(row.key) <= last], replaced.last_key)


def _limited(store: RecordStore, query: str, *arguments: object) -> VersionPage:
    rows = []
    size = 0
    with contextlib.closing(store.sql.execute(query, arguments)) as cursor:
        for row in itertools.starmap(Row, cursor):
            rows.append(row)
            size += len(row.line)
            if size >= _PAGE_BYTES or len(rows) >= PAGE_ROWS:
                return VersionPage(rows, row.key)
    return VersionPage(rows, None)


def read_row(store: RecordStore, file: FileState, position: int, key: Key) -> Row | None:
    """Returns the version that a key had at a position, if it had one."""
    query = f"""
        SELECT {_COLUMNS} FROM records WHERE file = ?1 AND key = ?2 AND position < ?3
        UNION ALL
        SELECT {_COLUMNS} FROM replaced INDEXED BY replaced_by_key
        WHERE file = ?1 AND key = ?2 AND until >= ?3 AND position < ?3
        LIMIT 1"""
    return next(itertools.starmap(Row, store.execute(query, file.id, key, position)), None)


def sift(
    store: RecordStore, position: int, may_match: Callable[[bytes], bool]
) -> Iterator[list[tuple[int, Key]]]:
    """Yields the file and the key of each version that passes a test, and may be a position's."""
    # In this order, since a version that is replaced meanwhile moves from one to the other.
    yield from _sift_table(store, "records", "position < ?", position, may_match)
    if store.state().position > position:
        yield from _sift_table(store, "replaced", "until >= ?", position, may_match)


def _sift_table(
    store: RecordStore,
    table: str,
    condition: str,
    position: int,
    may_match: Callable[[bytes], bool],
) -> Iterator[list[tuple[int, Key]]]:
    rows = f"FROM {table} WHERE rowid >= ? AND rowid < ? AND {condition}"
    last = store.value(f"SELECT max(rowid) FROM {table}") or 0
    end = 0
    while end <= last:
        start = store.value(f"SELECT min(rowid) FROM {table} WHERE rowid >= ?", end) or last
        end = start + _SIFTED_ROWS
        query = f"SELECT CAST(group_concat(line, char(10)) AS BLOB) {rows}"
        found = []
        if may_match(store.value(query, start, end, position) or b""):
            versions = store.execute(f"SELECT file, key, line {rows}", start, end, position)
            found = [(file, key) for file, key, line in versions if may_match(line)]
        yield found


def count(store: RecordStore, file: FileState, position: int) -> int:
    """Counts the records that a file had at a position."""
    if file.changed_at < position and (file.confirmed_at or 0) <= position:
        return file.records
    query = """
        SELECT (SELECT count(*) FROM replaced
                WHERE file = ?1 AND until >= ?2 AND position < ?2 AND length(line))
             - (SELECT count(*) FROM records WHERE file = ?1 AND position >= ?2 AND length(line))"""
    return file.records + int(store.value(query, file.id, position))
