"""Holds the dialect of SQL Server, through pymssql."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import mssql
from sqlalchemy.engine.interfaces import ReflectedColumn

from admin_gui.builtin.database.dialects.base import (
    CONNECT_LIMIT,
    Cause,
    DdlStep,
    Encryption,
    PlainLoginGuard,
)
from admin_gui.builtin.database.dialects.row_statements import PLACEHOLDER, with_expressions
from admin_gui.builtin.database.dialects.spare_column import (
    SPARE,
    SpareColumnDialect,
    needs_respelling,
)
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable, SqlType, TableRows
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text, mapped

# SQLAlchemy leaves these constructors untyped.
_DATETIME2: Callable[..., SqlType] = mssql.DATETIME2
_VARBINARY: Callable[..., SqlType] = mssql.VARBINARY
#: The driver writes values into the statement. There T-SQL drops a backslash with the line break
#: after it, and the driver ends the statement at a NUL.
_LOST_IN_A_LITERAL = re.compile(r"\0|\\\r?\n")
_TEXT_FROM_BYTES = f"CAST({PLACEHOLDER} AS NVARCHAR(max))"
#: The column that numbers the rows of a table with no key, while another column is copied.
_ROW_NUMBER = "TARGET_ADAPTER_ROW"
_KEY_CHARACTERS = 400
_NVARCHAR_CHARACTERS = 4_000
_PROTOCOLS_WITHOUT_TLS = ("4.2", "7.0")
_OWN_CAPACITIES = {
    "TINYINT": Capacity(ValueKind.INTEGER, span=range(256)),
    "MONEY": Capacity(ValueKind.DECIMAL, 15, 4),
    "SMALLMONEY": Capacity(ValueKind.DECIMAL, 6, 4),
    "DATETIME": Capacity(ValueKind.TIMESTAMP, scale=2),  # it counts in steps of 1/300 s
    "SMALLDATETIME": Capacity(ValueKind.TIMESTAMP, scale=-1),
}
_MAY_CREATE_TABLE = "HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'CREATE TABLE')"
_MAY_CREATE_SCHEMA = "HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'CREATE SCHEMA')"
_MAY_ALTER_SCHEMA = "HAS_PERMS_BY_NAME(QUOTENAME(:schema), 'SCHEMA', 'ALTER')"


class SqlServer(SpareColumnDialect):
    """Writes to SQL Server."""

    title = "SQL Server"
    driver = "mssql+pymssql"
    modules = ("pymssql",)
    distribution = "pymssql"
    # The numbers are for servers that speak another language.
    causes: ClassVar = {
        Cause.DATABASE: r"Cannot open database|\((4060|911),",
        Cause.PASSWORD: r"Login failed|\(184(52|56|70|86|87|88),",
        Cause.RIGHT: r"permission (was )?denied|\((229|230|262|2760|916),",
        Cause.HOST: r"\b200(02|03|06|09|12|13|17|47)\b",
    }
    connect_arguments: ClassVar = {"login_timeout": CONNECT_LIMIT, "encryption": "require"}
    session_statements = ("SET ANSI_WARNINGS, ANSI_NULL_DFLT_ON, ANSI_PADDING ON",)
    # The driver takes %s, %d and %( for placeholders, wherever they stand.
    unfit_in_names = r"\0|%(?=[sd(])|\s\Z|\\(?=\r?\n)"
    ignores_trailing_spaces = True
    hides_database = True
    row_identifier = (_ROW_NUMBER, ValueKind.INTEGER)
    merge_ending = ";"
    first_row_query = "SELECT TOP 1 1 FROM {}"
    databases_query = """SELECT name FROM sys.databases
        WHERE HAS_DBACCESS(name) = 1 AND name NOT IN ('master', 'model', 'msdb', 'tempdb')"""
    fractions_query = """SELECT COLUMN_NAME, DATETIME_PRECISION FROM INFORMATION_SCHEMA.COLUMNS
        WHERE TABLE_SCHEMA = COALESCE(:schema, SCHEMA_NAME()) AND TABLE_NAME = :name"""

    def connect(
        self, url: sa.URL, arguments: Sequence[Any], options: dict[str, Any], guard: PlainLoginGuard
    ) -> Any:
        """Logs in, and asks the guard first if the password may travel readable."""
        # With "request", a server that offers no TLS gets the login without it.
        may_omit_tls = options.get("encryption") in ("off", "request")
        is_old_protocol = options.get("tds_version") in _PROTOCOLS_WITHOUT_TLS
        if url.host and (may_omit_tls or is_old_protocol):
            guard([url.host], "Put encryption=require in the URL, with no tds_version")
        return super().connect(url, arguments, options, guard)

    def encryption(self, connection: sa.Connection) -> Encryption:
        """Asks the server, which tells only a user with the right VIEW SERVER STATE."""
        query = "SELECT encrypt_option FROM sys.dm_exec_connections WHERE session_id = @@SPID"
        answer = connection.scalar(sa.text(query))
        if answer is None:
            return Encryption.UNKNOWN
        return Encryption.on_if(answer.upper() == "TRUE")

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        """Asks for the user's permissions on the database and the schema."""
        schema_permission = _MAY_ALTER_SCHEMA if is_there else _MAY_CREATE_SCHEMA
        query = sa.text(f"SELECT {_MAY_CREATE_TABLE}, {schema_permission}")
        return all(connection.execute(query, {"schema": schema}).one())

    # Types

    def reflect_columns(
        self, inspector: sa.Inspector, table: str, schema: str | None
    ) -> list[ReflectedColumn]:
        """Marks that no UPDATE may set an identity column, which SQLAlchemy does not."""
        columns = super().reflect_columns(inspector, table, schema)
        for column in columns:
            if "identity" in column:
                column["identity"]["always"] = True
        return columns

    def capacity(self, sql_type: SqlType) -> Capacity:
        """Returns what a column holds. The length of text counts in bytes of its code page."""
        capacity = _OWN_CAPACITIES.get(type(sql_type).__name__) or super().capacity(sql_type)
        if isinstance(sql_type, sa.Unicode | sa.UnicodeText):
            size = 2 * capacity.size if capacity.size else None
            return Capacity(ValueKind.STRING, size, encoding="utf-16-le")
        if capacity.kind is ValueKind.STRING:
            # The server turns a character that the code page lacks into a question mark.
            collation = getattr(sql_type, "collation", None) or ""
            return capacity._replace(encoding=_encoding_of(collation))
        return capacity

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> SqlType | None:
        match capacity.kind:
            case ValueKind.TIMESTAMP:
                return _DATETIME2(6)
            case ValueKind.DATE:
                return mssql.DATE()
            case ValueKind.BYTES if is_key:
                return _VARBINARY(255)
            case ValueKind.BYTES:
                return _VARBINARY()
        return super()._type(capacity, is_exact, is_key)

    def _text_type(self, length: int, is_exact: bool, is_key: bool) -> SqlType:
        if is_key:
            # It is hard to alter later, and in the default collation "a" and "A" are one key.
            return sa.NVARCHAR(max(_KEY_CHARACTERS, length), collation="Latin1_General_100_BIN2")
        if is_exact and length <= _NVARCHAR_CHARACTERS:
            return sa.NVARCHAR(length)
        return sa.NVARCHAR()

    # Changes of tables

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> Sequence[DdlStep]:
        """Alters or copies the column. The primary key is dropped while a part of it changes."""
        alter = f"ALTER TABLE {table.sql}"
        nullability = "NULL" if old.is_nullable else "NOT NULL"
        change = f"{alter} ALTER COLUMN {self.quote(old.name)} {self.type_name(new)} {nullability}"
        if old.name in table.key:
            self._check_key_change(connection, table, old, new)
            return [_dropping_key(table), change, f"{alter} ADD {self._primary_key(table)}"]
        if needs_respelling(old, new):
            return self._copying(connection, table, old, new)
        return [change]

    def _filling_with_text(
        self, table: SqlTable, old: SqlColumn, spare: SqlColumn
    ) -> list[DdlStep]:
        filling = super()._filling_with_text(table, old, spare)
        if table.key:
            return filling
        return [
            f"ALTER TABLE {table.sql} ADD {_ROW_NUMBER} BIGINT IDENTITY",
            f"CREATE INDEX {_ROW_NUMBER} ON {table.sql} ({_ROW_NUMBER})",
            *filling,
            f"DROP INDEX {_ROW_NUMBER} ON {table.sql}",
            f"ALTER TABLE {table.sql} DROP COLUMN {_ROW_NUMBER}",
        ]

    def _spare_update(self, table: SqlTable, condition: str) -> str:
        return f"UPDATE {table.sql} SET {SPARE} = {PLACEHOLDER} WHERE {condition}"

    def renaming(self, table: SqlTable, name: str, new_name: str) -> str:
        """Calls sp_rename, since ALTER TABLE renames nothing."""
        column = f"{table.sql}.{self.quote(name)}"
        return f"EXEC sp_rename {_literal(column)}, {_literal(new_name)}, 'COLUMN'"

    def _renaming_spare(self, table: SqlTable, name: str) -> str:
        spare = f"{table.sql}.{SPARE}"
        return f"EXEC sp_rename {_literal(spare)}, {_literal(name)}, 'COLUMN'"

    # Rows

    def insert(self, connection: sa.Connection, rows: TableRows) -> None:
        """Adds the rows, with their own values for an identity column."""
        with self._identity_allowed(connection, rows):
            super().insert(connection, rows)

    def upsert(self, connection: sa.Connection, rows: TableRows) -> None:
        """Merges the rows, with their own values for an identity column."""
        with self._identity_allowed(connection, rows):
            super().upsert(connection, rows)

    @contextlib.contextmanager
    def _identity_allowed(self, connection: sa.Connection, rows: TableRows) -> Iterator[None]:
        """Lets the rows set an identity column, which only one table at a time may allow."""
        if not any(column.is_fixed for column in rows.columns):
            yield
            return
        self.run(connection, f"SET IDENTITY_INSERT {rows.table.sql} ON")
        try:
            yield
        finally:
            self.run(connection, f"SET IDENTITY_INSERT {rows.table.sql} OFF")

    def query(
        self, connection: sa.Connection, statement: str, columns: list[SqlColumn], values: list[Any]
    ) -> list[Any]:
        """Returns the rows of a SELECT, whose values are sent as those of a write are."""
        expressions, exact_values = _sent_exactly([[value] for value in values])
        values = [value for (value,) in exact_values]
        return super().query(connection, with_expressions(statement, expressions), columns, values)

    def _run_for_each(
        self, connection: sa.Connection, statement: str, rows: TableRows, order: Sequence[int]
    ) -> int:
        expressions, values = _sent_exactly(rows.values)
        statement = with_expressions(statement, [expressions[index] for index in order])
        return super()._run_for_each(connection, statement, rows._replace(values=values), order)

    def _marked(self, statement: str) -> str:
        return statement.replace(PLACEHOLDER, "%s")

    def _bound(self, column: SqlColumn, values: list[Any]) -> list[Any]:
        # The driver's literals cut seconds to three places, make 1E-7 a float and b"a" text.
        capacity = column.capacity
        if capacity.kind is ValueKind.TIMESTAMP:
            is_coarse = capacity.scale is not None and capacity.scale <= 3
            digits = "milliseconds" if is_coarse else "auto"
            return mapped(lambda value: value.isoformat(timespec=digits), values)
        if capacity.kind in (ValueKind.DECIMAL, ValueKind.DATE, ValueKind.TIME):
            return mapped(as_text, values)
        if capacity.kind is ValueKind.BYTES:
            return mapped(bytearray, values)
        return values


def _encoding_of(collation: str) -> str:
    if "UTF8" in collation:
        return "utf-8"
    if collation.startswith(("Latin1_General", "SQL_Latin1_General_CP1_")):
        return "cp1252"
    return "ascii"


def _literal(text: str) -> str:
    return "N'" + text.replace("'", "''") + "'"


def _dropping_key(table: SqlTable) -> str:
    """Returns the statement that drops the primary key, whose name only the server knows."""
    beginning = _literal(f"ALTER TABLE {table.sql} DROP CONSTRAINT ")
    return (
        f"DECLARE @drop NVARCHAR(max) = (SELECT {beginning} + QUOTENAME(name)"
        " FROM sys.key_constraints"
        f" WHERE type = 'PK' AND parent_object_id = OBJECT_ID({_literal(table.sql)})); EXEC (@drop)"
    )


def _sent_exactly(columns: list[list[Any]]) -> tuple[list[str], list[list[Any]]]:
    """Returns each column's SQL and values. It goes as bytes if a literal would change a text."""
    expressions = []
    sent = []
    for values in columns:
        if any(_LOST_IN_A_LITERAL.search(value) for value in values if isinstance(value, str)):
            expressions.append(_TEXT_FROM_BYTES)
            sent.append(mapped(_encoded, values))
        else:
            expressions.append(PLACEHOLDER)
            sent.append(values)
    return expressions, sent


def _encoded(value: Any) -> bytearray:
    """Returns the bytes of the value as an NVARCHAR, which the driver writes in hexadecimal."""
    return bytearray(as_text(value), "utf-16-le")
