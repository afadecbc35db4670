"""The statements that change rows, and what a table's refusal of one says."""

from __future__ import annotations

import enum
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa

from admin_gui.builtin.database.changes.change_types import FileId
from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.dialects.base import TableRows
from admin_gui.builtin.database.rows import distinct_keys
from admin_gui.sdk import AdminError


class WriteAction(enum.Enum):
    """What a write does with its rows."""

    INSERT = enum.auto()
    UPSERT = enum.auto()
    DELETE = enum.auto()
    #: Changes the key of a row. The columns are the key twice: as it was, and as it is now.
    MOVE = enum.auto()
    #: Fails if one of these keys finds the row of another.
    CHECK_KEYS = enum.auto()
    #: Fails unless each of these keys finds a row of its own.
    CHECK_STORED_KEYS = enum.auto()


class RowWrite(NamedTuple):
    """One action on one table."""

    action: WriteAction
    rows: TableRows
    #: Names the file and key of a row.
    label: Callable[[int], str]


class RowsRefused(AdminError):
    """Rows that a table does not take as they came together. One by one, in the source's order, it may."""

    #: Whose rows they were, and whether they were being deleted.
    file: FileId | None = None
    is_of_deletes = False


def run(
    database: DatabaseConnection, writes: list[RowWrite], file: FileId, *, are_deletes: bool = False
) -> None:
    """Makes the writes, perhaps in the background. Then the next use of the connection raises for them."""
    ready = []
    for write in writes:
        if write.action in (WriteAction.INSERT, WriteAction.UPSERT):
            write = write._replace(
                rows=write.rows._replace(encoded=database.dialect.encode(write.rows))
            )
        ready.append(write)
    if ready:
        database.meanwhile(partial(_execute_all, database, ready, file, are_deletes))


def _execute_all(
    database: DatabaseConnection,
    writes: list[RowWrite],
    file: FileId,
    are_deletes: bool,
    connection: sa.Connection,
) -> None:
    for write in writes:
        try:
            problem = _execute(database, connection, write)
        except database.errors as error:
            failure = database.failure(error, "write to")
            if failure.cause:
                raise failure from None
            problem = f"{write.label(0)}: the write to {write.rows.table.name} failed: {database.words(error)}"
        if problem:
            refusal = RowsRefused(problem)
            refusal.file = file
            refusal.is_of_deletes = are_deletes
            raise refusal


def _execute(
    database: DatabaseConnection, connection: sa.Connection, write: RowWrite
) -> str | None:
    """Returns what a check has found wrong."""
    dialect = database.dialect
    match write.action:
        case WriteAction.INSERT:
            dialect.insert(connection, write.rows)
        case WriteAction.UPSERT:
            dialect.upsert(connection, write.rows)
        case WriteAction.DELETE:
            dialect.delete(connection, write.rows)
        case WriteAction.MOVE:
            dialect.move(connection, write.rows)
        case WriteAction.CHECK_KEYS | WriteAction.CHECK_STORED_KEYS:
            are_stored = write.action is WriteAction.CHECK_STORED_KEYS
            if clash := distinct_keys.clash(dialect, connection, write.rows, are_stored=are_stored):
                return f"{write.label(0)}: {clash}"
    return None
