"""Runs the statements that change rows, and says why a table refused one."""

from __future__ import annotations

import enum
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from admin_gui.builtin.database.changes.change_types import FileId, RecordLabel
from admin_gui.builtin.database.changes.collapsed_changes import CollapsedChanges
from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.dialects.base import Dialect
from admin_gui.builtin.database.dialects.sql_table import TableRows, joined_rows
from admin_gui.builtin.database.rows import distinct_keys
from admin_gui.sdk import AdminError

#: This bounds the memory of the rows that wait for the server.
_MOST_LATER_SLICES = 15


class WriteAction(enum.Enum):
    """What a write does with its rows."""

    INSERT = enum.auto()
    UPSERT = enum.auto()
    DELETE = enum.auto()
    #: Removes the rows of each key that has several.
    DELETE_REPEATED = enum.auto()
    #: Changes the key of a row. The columns are the key twice: as it was, and as it is now.
    MOVE = enum.auto()
    #: Fails if one of these keys finds the row of another.
    CHECK_KEYS = enum.auto()
    #: Fails unless each of these keys finds a row of its own.
    CHECK_STORED_KEYS = enum.auto()


class RowWrite(NamedTuple):
    """Describes one action on one table."""

    action: WriteAction
    rows: TableRows
    #: Names the file and key of a row.
    label: Callable[[int], RecordLabel]


class RowsRefused(AdminError):
    """Says that a table does not take some rows together. In the source's order it may."""

    #: Whose rows they were.
    file: FileId | None = None
    #: The first of them, which is at fault once it has been refused alone.
    first_record: RecordLabel
    is_of_deletes = False
    #: Whether their values are to blame, and not the table's shape or the server.
    is_about_values = False


def run(
    database: DatabaseConnection,
    writes: list[RowWrite],
    file: FileId,
    *,
    are_deletes: bool = False,
    slice_of: CollapsedChanges | None = None,
) -> None:
    """Makes the writes, perhaps in the background. Then the connection's next use may raise."""
    if not writes:
        return
    encoded = [_encoded(database.dialect, write) for write in writes]
    database.run_soon(_Slices(database, encoded, file, are_deletes, slice_of))


@dataclass
class _Slices:
    """Holds the writes of some slices of the same changes, of which no two have one key."""

    database: DatabaseConnection
    first_writes: list[RowWrite]
    file: FileId
    are_deletes: bool
    slice_of: CollapsedChanges | None
    #: For each later slice, its rows for each of those writes.
    later_rows: list[list[TableRows]] = field(default_factory=list)

    def take_in(self, later: _Slices) -> bool:
        """Adds a slice that takes the same statements. Returns whether it has."""
        if not self.database.dialect.writes_in_bulk:
            return False  # it would save nothing, and could outlast the target's time limit
        if self.slice_of is None or later.slice_of is not self.slice_of:
            return False
        if later.are_deletes != self.are_deletes or len(self.later_rows) >= _MOST_LATER_SLICES:
            return False
        if _statements(later.first_writes) != _statements(self.first_writes):
            return False
        self.later_rows.append([write.rows for write in later.first_writes])
        return True

    def run(self, connection: sa.Connection) -> None:
        """Runs each statement once, with the rows of all slices."""
        joined = [
            write._replace(rows=joined_rows([write.rows, *later_rows]))
            for write, *later_rows in zip(self.first_writes, *self.later_rows, strict=True)
        ]
        _execute_all(self.database, joined, self.file, self.are_deletes, connection)


def _statements(writes: list[RowWrite]) -> list[object]:
    """Returns all about some writes but their rows."""
    return [(action, rows.table.sql, rows.columns, rows.keys) for action, rows, _ in writes]


def _encoded(dialect: Dialect, write: RowWrite) -> RowWrite:
    if write.action not in (WriteAction.INSERT, WriteAction.UPSERT):
        return write
    return write._replace(rows=dialect.encoded_ahead(write.rows))


def _execute_all(
    database: DatabaseConnection,
    writes: list[RowWrite],
    file: FileId,
    are_deletes: bool,
    connection: sa.Connection,
) -> None:
    for write in writes:
        is_about_values = False
        try:
            problem = _execute(database.dialect, connection, write)
        except database.errors as error:
            failure = database.failure(error)
            if failure.cause:
                raise failure from None
            is_about_values = database.is_about_values(error)
            reason = database.driver_message(error)
            problem = f"the write to {write.rows.table.name} failed: {reason}"
        if problem:
            refusal = RowsRefused(f"{write.label(0)}: {problem}")
            refusal.file = file
            refusal.is_of_deletes = are_deletes
            refusal.is_about_values = is_about_values
            refusal.first_record = write.label(0)
            raise refusal


def _execute(dialect: Dialect, connection: sa.Connection, write: RowWrite) -> str | None:
    """Runs a write. For a check, it returns what that has found wrong."""
    match write.action:
        case WriteAction.INSERT:
            dialect.insert(connection, write.rows)
        case WriteAction.UPSERT:
            dialect.upsert(connection, write.rows)
        case WriteAction.DELETE:
            dialect.delete(connection, write.rows)
        case WriteAction.DELETE_REPEATED:
            distinct_keys.delete_repeated(dialect, connection, write.rows)
        case WriteAction.MOVE:
            dialect.move(connection, write.rows)
        case WriteAction.CHECK_KEYS:
            return distinct_keys.clash(dialect, connection, write.rows, are_stored=False)
        case WriteAction.CHECK_STORED_KEYS:
            return distinct_keys.clash(dialect, connection, write.rows, are_stored=True)
    return None
