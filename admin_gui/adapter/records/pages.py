"""Reads the records that a file had at a position, a page at a time."""

from __future__ import annotations

import contextlib
import itertools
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
_COLUMNS = "key, position, layout, checksum, line"


class Row(msgspec.Struct, gc=False):
    """One version of a key, as it is stored."""

    key: Key
    position: int
    layout: int
    checksum: int
    #: Empty for the mark of a delete.
    line: bytes


class Page(NamedTuple):
    """The versions of some keys, in `key_order`."""

    rows: list[Row]
    #: The key after which the next page begins. None after the last page.
    last_key: Key | None


def read_page(store: RecordStore, file: FileState, position: int, after: Key | None) -> Page:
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
        return Page(rows, latest.last_key)
    last = key_order(replaced.last_key)
    return Page([row for row in rows if key_order(row.key) <= last], replaced.last_key)


def _limited(store: RecordStore, query: str, *arguments: object) -> Page:
    rows = []
    size = 0
    with contextlib.closing(store.sql.execute(query, arguments)) as cursor:
        for row in itertools.starmap(Row, cursor):
            rows.append(row)
            size += len(row.line)
            if size >= _PAGE_BYTES or len(rows) >= PAGE_ROWS:
                return Page(rows, row.key)
    return Page(rows, None)


def read_row(store: RecordStore, file: FileState, position: int, key: Key) -> Row | None:
    """Returns the version that a key had at a position, if it had one."""
    query = f"""
        SELECT {_COLUMNS} FROM records WHERE file = ?1 AND key = ?2 AND position < ?3
        UNION ALL
        SELECT {_COLUMNS} FROM replaced INDEXED BY replaced_by_key
        WHERE file = ?1 AND key = ?2 AND until >= ?3 AND position < ?3
        LIMIT 1"""
    return next(itertools.starmap(Row, store.execute(query, file.id, key, position)), None)


def count(store: RecordStore, file: FileState, position: int) -> int:
    """Counts the records that a file had at a position."""
    if file.changed_at < position and (file.confirmed_at or 0) <= position:
        return file.records
    query = """
        SELECT (SELECT count(*) FROM replaced
                WHERE file = ?1 AND until >= ?2 AND position < ?2 AND length(line))
             - (SELECT count(*) FROM records WHERE file = ?1 AND position >= ?2 AND length(line))"""
    return file.records + int(store.value(query, file.id, position))
