"""Holds the dialect of SQLite."""

from __future__ import annotations

import os
import re
from collections.abc import Generator, Iterator
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.base import Cause, Dialect, Right
from admin_gui.builtin.database.dialects.column_types import total_digits
from admin_gui.builtin.database.dialects.row_statements import PLACEHOLDER, open_cursor
from admin_gui.builtin.database.dialects.sql_table import (
    RowSelection,
    SqlColumn,
    SqlTable,
    SqlType,
    TableRows,
)
from admin_gui.builtin.database.values.column_capacity import BIGINT, Capacity, ValueKind
from admin_gui.builtin.database.values.number_spelling import number_text
from admin_gui.builtin.database.values.value_conversion import as_text, mapped
from admin_gui.sdk import AdminError
from admin_gui.sdk.temporal import OutOfRange

#: A decimal with a fraction is stored as a float, which holds so many digits exactly.
_FLOAT_DIGITS = 15
#: An INTEGER holds every number of so many digits.
_INTEGER_DIGITS = 18
#: Up to here a float holds every whole number.
_WHOLE_FLOATS = 2**53
_TEMPORAL_KINDS = (ValueKind.DATE, ValueKind.TIME, ValueKind.TIMESTAMP)
#: The name under which SQL calls `_stored_text`.
_AS_TEXT = "target_adapter_text"
_CREATE_TABLE = re.compile(r'CREATE TABLE (?:"(?:[^"]|"")*"|\w+)')
_WITHOUT_ROWID = re.compile(r"\bWITHOUT\s+ROWID\b[^)]*\Z", re.IGNORECASE)
#: Gives the statement that made a table, and then those of its indexes and triggers.
_DEFINITIONS = """SELECT sql FROM sqlite_master
    WHERE tbl_name = ? AND sql IS NOT NULL ORDER BY type != 'table'"""


class Sqlite(Dialect):
    """Writes to an SQLite file."""

    title = "SQLite"
    driver = "sqlite+pysqlite"
    causes: ClassVar = {
        Cause.DATABASE: "not a database|malformed|unable to open",
        Cause.RIGHT: "readonly",
    }
    # The driver's own transactions leave out DDL, so they are begun here.
    connect_arguments: ClassVar = {"isolation_level": None, "timeout": 15}
    pads_text = False
    longest_name = 10_000
    create_schema = None
    untransacted = r"(VACUUM|PRAGMA|ATTACH|DETACH)\b"

    # Connecting

    @classmethod
    def completed_url(cls, url: sa.URL, folder: Path) -> sa.URL:
        """Refuses a URL that names no file, makes the file's path absolute, and drops the login."""
        if url.host or not url.database or url.database == ":memory:" or "uri" in url.query:
            raise AdminError(
                "The URL must name a file: "
                "sqlite:///relative/file.db or sqlite:////absolute/file.db."
            )
        path = folder / Path(url.database).expanduser()
        return sa.URL.create(url.drivername, database=str(path), query=url.query)

    def prepare(self, engine: sa.Engine, *, checking: bool) -> None:
        """Sets up each connection, and begins each transaction."""
        self._path = Path(str(engine.url.database))

        @sa.event.listens_for(engine, "connect")
        def _set_up(connection: Any, _: object) -> None:
            connection.execute(f"PRAGMA query_only = {checking:d}")
            connection.execute("PRAGMA cache_size = -65536")
            connection.create_function(_AS_TEXT, 3, _stored_text, deterministic=True)
            if not checking and _is_new_file(connection):
                # Readers then neither wait for the adapter nor hold it up.
                connection.execute("PRAGMA journal_mode = WAL")

        @sa.event.listens_for(engine, "begin")
        def _begin(connection: sa.Connection) -> None:
            options = connection.get_execution_options()
            if options.get("isolation_level") == "AUTOCOMMIT":
                return
            if options.get("is_writing"):
                self.run(connection, "BEGIN IMMEDIATE")
            else:
                self.run(connection, "BEGIN")

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        """Tells whether the file and its folder can be written."""
        return self._is_writable()

    def may_write(self, connection: sa.Connection, table: SqlTable, right: Right) -> bool:
        """Tells whether the file and its folder can be written."""
        return self._is_writable()

    def _is_writable(self) -> bool:
        return os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)

    # Types

    def capacity(self, sql_type: SqlType) -> Capacity:
        """Returns what a column holds. Numbers have 64 bits, and dates and times are text."""
        capacity = super().capacity(sql_type)
        if capacity.kind is ValueKind.DECIMAL:
            return capacity._replace(digits=_FLOAT_DIGITS, has_exact_integers=True)
        if capacity.kind in (ValueKind.FLOAT, ValueKind.INTEGER):
            return Capacity(capacity.kind)
        if capacity.kind in _TEMPORAL_KINDS:
            is_zoned = capacity.kind is not ValueKind.DATE
            return Capacity(capacity.kind, is_zoned=is_zoned, spell_out_of_range=_as_written)
        return capacity

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> SqlType | None:
        if capacity.kind is ValueKind.INTEGER:
            return sa.INTEGER()
        return super()._type(capacity._replace(is_zoned=False), is_exact, is_key)

    def _decimal_type(self, capacity: Capacity, is_exact: bool) -> SqlType | None:
        if not is_exact:
            return sa.NUMERIC()
        digits = total_digits(capacity)
        if not capacity.scale and digits <= _INTEGER_DIGITS:
            return sa.INTEGER()
        return sa.DECIMAL(digits, capacity.scale)

    def _text_type(self, length: int, is_exact: bool, is_key: bool) -> SqlType:
        return sa.TEXT()

    # Changes of tables

    def _table_options(self, table: SqlTable) -> str:
        if len(table.key) > 1:
            return " WITHOUT ROWID"
        return ""

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> list[str]:
        """Copies the table, as SQLite's manual describes, since it alters no column."""
        name = self.quote(old.name)
        if connection is None:
            return [f"-- {table.sql} is copied, to make {name} {self.type_name(new)}"]
        creation, *dependents = connection.exec_driver_sql(_DEFINITIONS, (table.name,)).scalars()
        body = self._body_with_new_type(creation, table, old, new)
        stored = [column for column in table.columns.values() if not column.is_generated]
        names = [self.quote(column.name) for column in stored]
        selected = list(names)
        if new.capacity.kind is ValueKind.STRING:
            scale = old.capacity.scale or 0
            selected[names.index(name)] = f"{_AS_TEXT}({name}, '{old.capacity.kind}', {scale})"
        copy = self.quote("target_adapter_copy")
        selection = f"SELECT {', '.join(selected)} FROM {table.sql}"
        return [
            f"CREATE TABLE {copy}{body}",
            f"INSERT INTO {copy} ({', '.join(names)}) {selection}",
            f"DROP TABLE {table.sql}",
            "PRAGMA legacy_alter_table = ON",  # or a view on the table would fail the rename
            f"ALTER TABLE {copy} RENAME TO {table.sql}",
            "PRAGMA legacy_alter_table = OFF",
            *dependents,
        ]

    def retyping(
        self, connection: sa.Connection, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> list[str]:
        """Copies the table without the column's values."""
        return [self._erasing(table, old), *self.widening(connection, table, old, new)]

    def _body_with_new_type(
        self, creation: str, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> str:
        """Returns what follows the name in the table's CREATE TABLE, with the column changed."""
        name = self.quote(old.name)
        old_definition = re.escape(f"{name} {self.type_name(old)}")
        head = _CREATE_TABLE.match(creation)
        if head:
            parts = re.split(rf'(?<!"){old_definition}(?![\w(])', creation[head.end() :])
            if len(parts) == 2:
                return f"{name} {self.type_name(new)}".join(parts)
        raise AdminError(
            f"The table {table.name} was changed by hand. Make its column {old.name} TEXT."
        )

    # Rows

    def for_copying(self, column: SqlColumn) -> tuple[str, SqlColumn]:
        """Copies values as they are stored, whatever the column's type."""
        return self.quote(column.name), column._replace(capacity=Capacity(ValueKind.OTHER))

    def scan(
        self, connection: sa.Connection, selection: RowSelection, count: int
    ) -> Generator[list[Any], None, None]:
        """Yields the rows. Without a write-ahead log it lets go of the file after each few."""
        table = selection.table
        journal_mode = connection.exec_driver_sql("PRAGMA journal_mode").scalar()
        creation = connection.exec_driver_sql(_DEFINITIONS, (table.name,)).scalar() or ""
        if journal_mode == "wal" or not creation.startswith("CREATE TABLE"):
            yield from super().scan(connection, selection, count)
            return
        order = ["_rowid_"]
        if _WITHOUT_ROWID.search(creation):
            order = list(map(self.quote, table.key))
        connection.rollback()
        yield from self._pages(connection, selection, order, count)

    def _pages(
        self,
        connection: sa.Connection,
        selection: RowSelection,
        order: list[str],
        count: int,
    ) -> Iterator[list[Any]]:
        """Reads each page with a statement of its own, outside any transaction."""
        names = ", ".join(order)
        query = self._query_for_comparing(selection, first=order)
        after_last = f"AND ({names}) > ({', '.join('?' * len(order))})"
        ending = f"ORDER BY {names} LIMIT {count}"
        with open_cursor(connection) as cursor:
            rows = cursor.execute(f"{query} {ending}").fetchall()
            while rows:
                yield [row[len(order) :] for row in rows]
                last = rows[-1][: len(order)]
                rows = cursor.execute(f"{query} {after_last} {ending}", last).fetchall()

    def upsert(self, connection: sa.Connection, rows: TableRows) -> None:
        """Upserts with ON CONFLICT, where only the key can conflict."""
        if not self._conflicts_only_by_key(rows):
            self._upsert_singly(connection, rows)
            return
        action = "NOTHING"
        if rows.other_columns:
            action = "UPDATE SET " + self.listed(rows.other_columns, "{0} = excluded.{0}")
        statement = (
            f"INSERT INTO {rows.table.sql} {self._values_clause(rows)}"
            f" ON CONFLICT ({self.listed(rows.key_columns)}) DO {action}"
        )
        self._run_for_each(connection, statement, rows, range(len(rows.columns)))

    def _marked(self, statement: str) -> str:
        return statement.replace(PLACEHOLDER, "?")

    def _bound(self, column: SqlColumn, values: list[Any]) -> list[Any]:
        if column.capacity.kind is ValueKind.OTHER:
            return mapped(_untyped, values)
        if column.capacity.kind is ValueKind.DECIMAL:
            return mapped(_as_number, values)
        if column.capacity.kind in _TEMPORAL_KINDS:
            return mapped(as_text, values)
        return values


def _is_new_file(driver_connection: Any) -> bool:
    (pages,) = driver_connection.execute("PRAGMA page_count").fetchone()
    return not pages


def _as_number(value: int | Decimal) -> int | float:
    number = float(value)
    if abs(number) < _WHOLE_FLOATS or int(value) not in BIGINT:
        return number
    return int(value)


def _as_written(value: OutOfRange, capacity: Capacity) -> str:
    return str(value)


def _stored_text(value: Any, kind: str, scale: int) -> str | None:
    """Spells what SQLite gives back of a column of that kind."""
    if value is None:
        return None
    if kind == ValueKind.BOOLEAN and value in (0, 1):
        return as_text(bool(value))
    if kind == ValueKind.DECIMAL and isinstance(value, int | float):
        return number_text(Decimal(repr(value)), scale)
    return as_text(value)


def _untyped(value: Any) -> Any:
    """Returns text for a value that SQLite has no type for."""
    is_huge = isinstance(value, int) and int(value) not in BIGINT
    is_nan = value != value
    if is_huge or is_nan or isinstance(value, Decimal | date | time):
        return as_text(value)
    return value
