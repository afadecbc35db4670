"""SQLite."""

from __future__ import annotations

import contextlib
import os
import re
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.base import (
    Cause,
    Dialect,
    SqlColumn,
    SqlTable,
    TableRows,
    Type,
)
from admin_gui.builtin.database.values.column_capacity import BIGINT, Capacity, ValueKind
from admin_gui.builtin.database.values.number_spelling import NUMBER_TYPES, number_text, same_number
from admin_gui.builtin.database.values.value_conversion import as_text, mapped
from admin_gui.sdk import AdminError
from admin_gui.sdk.temporal import OutOfRange

#: A decimal with a fraction is stored as a float, which holds so many digits exactly.
_FLOAT_DIGITS = 15
#: Up to here a float holds every whole number.
_WHOLE_FLOATS = 2**53
#: No key is looked for with more digits after the point.
_MOST_ZEROS = 130
_AS_TEXT = "target_adapter_text"


class Sqlite(Dialect):
    title, driver = "SQLite", "sqlite+pysqlite"
    causes: ClassVar = {
        Cause.DATABASE: "not a database|malformed|unable to open",
        Cause.RIGHT: "readonly",
    }
    # The module's own transactions leave out DDL, so they are begun here.
    connect_arguments: ClassVar = {"isolation_level": None, "timeout": 15}
    finds_spellings = True
    longest_name = 10_000
    create_schema = None
    untransacted = r"(VACUUM|PRAGMA|ATTACH|DETACH)\b"

    def prepare(self, engine: sa.Engine, *, checking: bool) -> None:
        self._path = Path(str(engine.url.database))

        @sa.event.listens_for(engine, "connect")
        def _set_up(connection: Any, _: object) -> None:
            connection.execute(f"PRAGMA query_only = {checking:d}")
            connection.execute("PRAGMA cache_size = -65536")
            connection.create_function(_AS_TEXT, 3, _stored_text, deterministic=True)
            if not checking and not connection.execute("PRAGMA page_count").fetchone()[0]:
                # Readers then neither wait for the adapter nor hold it up. A file that exists keeps its mode.
                connection.execute("PRAGMA journal_mode = WAL")

        @sa.event.listens_for(engine, "begin")
        def _begin(connection: sa.Connection) -> None:
            if connection.get_execution_options().get("isolation_level") != "AUTOCOMMIT":
                is_writing = connection.get_execution_options().get("is_writing")
                self.run(connection, "BEGIN IMMEDIATE" if is_writing else "BEGIN")

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        return os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)

    def may_write(self, connection: sa.Connection, table: SqlTable, right: str) -> bool:
        return self.may_create(connection, "", True)

    def capacity(self, kind: Type) -> Capacity:
        capacity = super().capacity(kind)
        if capacity.kind == ValueKind.DECIMAL:
            return capacity._replace(digits=_FLOAT_DIGITS, has_exact_integers=True)
        if capacity.kind == ValueKind.FLOAT:
            return Capacity(ValueKind.FLOAT)
        if capacity.kind in (ValueKind.DATE, ValueKind.TIME, ValueKind.TIMESTAMP):
            return Capacity(
                capacity.kind,
                is_zoned=capacity.kind != ValueKind.DATE,
                spell_out_of_range=_as_written,
            )
        return Capacity(ValueKind.INTEGER) if capacity.kind == ValueKind.INTEGER else capacity

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> Type | None:
        if capacity.kind == ValueKind.INTEGER or (
            capacity.kind == ValueKind.DECIMAL
            and is_exact
            and not capacity.scale
            and (capacity.size or 0) < 19
        ):
            return sa.INTEGER()
        if capacity.kind == ValueKind.DECIMAL and is_exact:
            return sa.DECIMAL((capacity.size or 0) + (capacity.scale or 0), capacity.scale)
        if capacity.kind == ValueKind.DECIMAL:
            return sa.NUMERIC()
        return super()._type(capacity._replace(is_zoned=False), is_exact, is_key)

    def _text(self, length: int, is_exact: bool, is_key: bool) -> Type:
        return sa.TEXT()

    def creation(self, table: SqlTable) -> str:
        return super().creation(table) + (" WITHOUT ROWID" if len(table.key) > 1 else "")

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> list[str]:
        """SQLite alters no column, so the table is copied, as its manual describes."""
        name, copy = self.quote(old.name), self.quote("target_adapter_copy")
        if connection is None:
            return [f"-- {table.sql} is copied, to make {name} {self.type_name(new)}"]
        query = "SELECT sql FROM sqlite_master WHERE tbl_name = ? AND sql IS NOT NULL ORDER BY type != 'table'"
        creation, *dependents = connection.exec_driver_sql(query, (table.name,)).scalars()
        head = re.match(r'CREATE TABLE (?:"(?:[^"]|"")*"|\w+)', creation)
        pattern = rf'(?<!"){re.escape(name)} {re.escape(self.type_name(old))}(?![\w(])'
        body, count = re.subn(
            pattern,
            lambda _: f"{name} {self.type_name(new)}",
            creation[head.end() if head else 0 :],
        )
        if not head or count != 1:
            raise AdminError(
                f"The table {table.name} was changed by hand. Make its column {old.name} TEXT."
            )
        columns = [
            self.quote(column.name) for column in table.columns.values() if not column.is_generated
        ]
        selected = list(columns)
        if new.capacity.kind == ValueKind.STRING:
            selected[columns.index(name)] = (
                f"{_AS_TEXT}({name}, '{old.capacity.kind}', {old.capacity.scale or 0})"
            )
        return [
            f"CREATE TABLE {copy}{body}",
            f"INSERT INTO {copy} ({', '.join(columns)}) SELECT {', '.join(selected)} FROM {table.sql}",
            f"DROP TABLE {table.sql}",
            "PRAGMA legacy_alter_table = ON",  # or a view on the table would fail the rename
            f"ALTER TABLE {copy} RENAME TO {table.sql}",
            "PRAGMA legacy_alter_table = OFF",
            *dependents,
        ]

    def stored_spellings(
        self, connection: sa.Connection, keys: TableRows, place: int
    ) -> list[str | None]:
        name = self.quote(keys.columns[place].name)
        others = keys.columns[:place] + keys.columns[place + 1 :]
        conditions = [
            f"{name} BETWEEN ? AND ?",
            *(f"{self.quote(column.name)} = ?" for column in others),
        ]
        statement = f"SELECT {name} FROM {keys.table.sql} WHERE {' AND '.join(conditions)}"
        spellings: list[str | None] = []
        with contextlib.closing(connection.connection.cursor()) as cursor:
            for key in zip(*keys.values, strict=True):
                number = key[place]
                if type(number) not in NUMBER_TYPES:
                    spellings.append(None)
                    continue
                limits = [number_text(number, 0), number_text(number, _MOST_ZEROS)]
                cursor.execute(statement, [*limits, *map(_untyped, key[:place] + key[place + 1 :])])
                spellings.append(same_number([text for (text,) in cursor.fetchall()], number))
        return spellings

    def for_copying(self, column: SqlColumn) -> tuple[str, SqlColumn]:
        return self.quote(column.name), column._replace(capacity=Capacity(ValueKind.OTHER))

    def upsert(self, connection: sa.Connection, rows: TableRows) -> None:
        if not self._can_conflict(rows):
            return self._upsert_singly(connection, rows)
        rest = self.listed(rows.columns[rows.keys :], "{0} = excluded.{0}")
        statement = f"INSERT INTO {rows.table.sql} {self._values(rows)} ON CONFLICT"
        statement += f" ({self.listed(rows.columns[: rows.keys])}) DO {f'UPDATE SET {rest}' if rest else 'NOTHING'}"
        self._many(connection, statement, rows, range(len(rows.columns)))
        return None

    def _marked(self, statement: str) -> str:
        return statement.replace("\0", "?")

    def _bound(self, column: SqlColumn, values: list[Any]) -> list[Any]:
        if column.capacity.kind == ValueKind.OTHER:
            return mapped(_untyped, values)
        if column.capacity.kind == ValueKind.DECIMAL:
            return mapped(_as_number, values)
        return (
            mapped(as_text, values)
            if column.capacity.kind in (ValueKind.DATE, ValueKind.TIME, ValueKind.TIMESTAMP)
            else values
        )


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
    is_text = isinstance(value, Decimal | date | time) or (
        isinstance(value, int) and int(value) not in BIGINT
    )
    return as_text(value) if is_text or value != value else value
