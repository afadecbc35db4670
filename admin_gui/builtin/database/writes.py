"""The statements that change rows, and what a table's refusal of one says."""

from __future__ import annotations

import enum
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa

from admin_gui.builtin.database import distinct_keys
from admin_gui.builtin.database.changes import FileId
from admin_gui.builtin.database.connection import Link
from admin_gui.builtin.database.dialects.base import Rows
from admin_gui.sdk import AdminError


class Action(enum.Enum):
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


class Write(NamedTuple):
    """One action on one table."""

    action: Action
    rows: Rows
    #: Names the file and key of a row.
    label: Callable[[int], str]


class Refusal(AdminError):
    """Rows that a table does not take as they came together. One by one, in the source's order, it may."""

    #: Whose rows they were, and whether they were being deleted.
    file: FileId | None = None
    is_of_deletes = False


def run(link: Link, writes: list[Write], file: FileId, *, are_deletes: bool = False) -> None:
    """Makes the writes, perhaps in the background. Then the next use of the connection raises for them."""
    ready = []
    for write in writes:
        if write.action in (Action.INSERT, Action.UPSERT):
            write = write._replace(rows=write.rows._replace(encoded=link.vendor.encode(write.rows)))
        ready.append(write)
    if ready:
        link.meanwhile(partial(_execute_all, link, ready, file, are_deletes))


def _execute_all(
    link: Link, writes: list[Write], file: FileId, are_deletes: bool, connection: sa.Connection
) -> None:
    for write in writes:
        try:
            problem = _execute(link, connection, write)
        except link.errors as error:
            failure = link.failure(error, "write to")
            if failure.cause:
                raise failure from None
            problem = f"{write.label(0)}: the write to {write.rows.table.name} failed: {link.words(error)}"
        if problem:
            refusal = Refusal(problem)
            refusal.file = file
            refusal.is_of_deletes = are_deletes
            raise refusal


def _execute(link: Link, connection: sa.Connection, write: Write) -> str | None:
    """Returns what a check has found wrong."""
    vendor = link.vendor
    match write.action:
        case Action.INSERT:
            vendor.insert(connection, write.rows)
        case Action.UPSERT:
            vendor.upsert(connection, write.rows)
        case Action.DELETE:
            vendor.delete(connection, write.rows)
        case Action.MOVE:
            vendor.move(connection, write.rows)
        case Action.CHECK_KEYS | Action.CHECK_STORED_KEYS:
            are_stored = write.action is Action.CHECK_STORED_KEYS
            if clash := distinct_keys.clash(vendor, connection, write.rows, are_stored=are_stored):
                return f"{write.label(0)}: {clash}"
    return None
