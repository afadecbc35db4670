"""SQL Server, through pymssql."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import mssql
from sqlalchemy.engine.interfaces import ReflectedColumn

from admin_gui.builtin.database.dialects.base import (
    CONNECT_LIMIT,
    Cause,
    DdlStep,
    PlainLoginGuard,
    SqlColumn,
    SqlTable,
    TableRows,
    Type,
)
from admin_gui.builtin.database.dialects.spare_column import SPARE, SpareColumnDialect
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text, mapped

# SQLAlchemy leaves these constructors untyped.
_DATETIME2: Any = mssql.DATETIME2
_VARBINARY: Any = mssql.VARBINARY
#: The driver writes values into the statement. There T-SQL drops a backslash with the line break after it, and the
#: driver ends the statement at a NUL.
_LOST_IN_A_LITERAL = re.compile(r"\0|\\\r?\n")
_TEXT_FROM_BYTES = "CAST(\0 AS NVARCHAR(max))"
#: The column that numbers the rows of a table with no key, while another column is copied.
_ROW_NUMBER = "TARGET_ADAPTER_ROW"


class SqlServer(SpareColumnDialect):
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
    connect_arguments: ClassVar = {"login_timeout": CONNECT_LIMIT}
    session = ("SET ANSI_WARNINGS, ANSI_NULL_DFLT_ON, ANSI_PADDING ON",)
    # The driver takes %s, %d and %( for placeholders, wherever they stand.
    unfit_in_names = r"\0|%(?=[sd(])|\s\Z|\\(?=\r?\n)"
    ignores_trailing_spaces = True
    row_identifier = (_ROW_NUMBER, ValueKind.INTEGER)
    merge_end = ";"
    hides_database = True
    first_row = "SELECT TOP 1 1 FROM {}"
    fractions_query = """SELECT COLUMN_NAME, DATETIME_PRECISION FROM INFORMATION_SCHEMA.COLUMNS
        WHERE TABLE_SCHEMA = COALESCE(:schema, SCHEMA_NAME()) AND TABLE_NAME = :name"""

    def connect(
        self, url: sa.URL, arguments: Sequence[Any], options: dict[str, Any], guard: PlainLoginGuard
    ) -> Any:
        # With any other choice, the login goes through TLS even where the rest does not.
        if url.host and (
            options.get("encryption") == "off" or options.get("tds_version") in ("4.2", "7.0")
        ):
            guard([url.host], "Put encryption=require in the URL, with no tds_version")
        return super().connect(url, arguments, options, guard)

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        place = (
            "QUOTENAME(:schema), 'SCHEMA', 'ALTER'"
            if is_there
            else "NULL, 'DATABASE', 'CREATE SCHEMA'"
        )
        query = f"SELECT HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'CREATE TABLE'), HAS_PERMS_BY_NAME({place})"
        return all(
            connection.execute(
                sa.text(query.replace("NULL", "QUOTENAME(DB_NAME())")), {"schema": schema}
            ).one()
        )

    def reflect_columns(
        self, inspector: sa.Inspector, table: str, schema: str | None
    ) -> list[ReflectedColumn]:
        """No UPDATE may set an identity column, which the dialect does not tell."""
        columns = super().reflect_columns(inspector, table, schema)
        for column in columns:
            if "identity" in column:
                column["identity"]["always"] = True
        return columns

    def capacity(self, kind: Type) -> Capacity:
        special = {
            "TINYINT": Capacity(ValueKind.INTEGER, span=range(256)),
            "MONEY": Capacity(ValueKind.DECIMAL, 15, 4),
            "SMALLMONEY": Capacity(ValueKind.DECIMAL, 6, 4),
            "DATETIME": Capacity(ValueKind.TIMESTAMP, scale=2),  # it counts in steps of 1/300 s
            "SMALLDATETIME": Capacity(ValueKind.TIMESTAMP, scale=-1),
        }
        capacity = special.get(type(kind).__name__) or super().capacity(kind)
        if isinstance(kind, sa.Unicode | sa.UnicodeText):
            return Capacity(
                ValueKind.STRING, capacity.size and 2 * capacity.size, encoding="utf-16-le"
            )
        if capacity.kind == ValueKind.STRING:
            # The server turns a character that the column's code page lacks into a question mark.
            collation = getattr(kind, "collation", None) or ""
            is_western = re.match("Latin1_General|SQL_Latin1_General_CP1_", collation)
            return capacity._replace(
                encoding="utf-8" if "UTF8" in collation else "cp1252" if is_western else "ascii"
            )
        return capacity

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> Type | None:
        own: dict[ValueKind, Any] = {
            ValueKind.TIMESTAMP: _DATETIME2(6),
            ValueKind.DATE: mssql.DATE(),
        }
        own |= {ValueKind.BYTES: _VARBINARY(255 if is_key else None)}
        return own.get(capacity.kind) or super()._type(capacity, is_exact, is_key)

    def _text(self, length: int, is_exact: bool, is_key: bool) -> Type:
        if (
            is_key
        ):  # it cannot be altered later, and in the default collation "a" and "A" are one key
            return sa.NVARCHAR(max(400, length), collation="Latin1_General_100_BIN2")
        return sa.NVARCHAR(length if is_exact and length <= 4000 else None)

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> Sequence[DdlStep]:
        alter = f"ALTER TABLE {table.sql}"
        nullability = "NULL" if old.is_nullable else "NOT NULL"
        change = f"{alter} ALTER COLUMN {self.quote(old.name)} {self.type_name(new)} {nullability}"
        if old.name not in table.key:
            if new.capacity.kind == ValueKind.STRING and old.capacity.kind not in (
                ValueKind.STRING,
                ValueKind.INTEGER,
            ):
                return self._copying(connection, table, old, new)
            return [change]
        self._check_key_change(connection, table, old, new)
        dropping = _literal(f"{alter} DROP CONSTRAINT ")
        return [
            f"DECLARE @drop NVARCHAR(max) = (SELECT {dropping} + QUOTENAME(name) FROM sys.key_constraints"
            f" WHERE type = 'PK' AND parent_object_id = OBJECT_ID({_literal(table.sql)})); EXEC (@drop)",
            change,
            f"{alter} ADD PRIMARY KEY ({', '.join(map(self.quote, table.key))})",
        ]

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

    def _spare_update(self, table: SqlTable, match: str) -> str:
        return f"UPDATE {table.sql} SET {SPARE} = \0 WHERE {match}"

    def _renaming_spare(self, table: SqlTable, name: str) -> str:
        spare = f"{table.sql}.{SPARE}"
        return f"EXEC sp_rename {_literal(spare)}, {_literal(name)}, 'COLUMN'"

    # Rows

    def insert(self, connection: sa.Connection, rows: TableRows) -> None:
        with self._identity_allowed(connection, rows):
            super().insert(connection, rows)

    def upsert(self, connection: sa.Connection, rows: TableRows) -> None:
        with self._identity_allowed(connection, rows):
            super().upsert(connection, rows)

    @contextlib.contextmanager
    def _identity_allowed(self, connection: sa.Connection, rows: TableRows) -> Iterator[None]:
        """Lets the rows bring their own values for an identity column. One table at a time may allow that."""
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
        is_encoded = [_has_text_unfit_for_literals([value]) for value in values]
        values = [
            _encoded(value) if encode else value
            for value, encode in zip(values, is_encoded, strict=True)
        ]
        return super().query(connection, _with_casts(statement, is_encoded), columns, values)

    def _many(
        self, connection: sa.Connection, statement: str, rows: TableRows, order: Sequence[int]
    ) -> int:
        """Sends a column as bytes if a literal would change any of its texts."""
        is_encoded = list(map(_has_text_unfit_for_literals, rows.values))
        values = [
            mapped(_encoded, each) if encode else each
            for each, encode in zip(rows.values, is_encoded, strict=True)
        ]
        statement = _with_casts(statement, [is_encoded[index] for index in order])
        return super()._many(connection, statement, rows._replace(values=values), order)

    def _marked(self, statement: str) -> str:
        return statement.replace("\0", "%s")

    def _bound(self, column: SqlColumn, values: list[Any]) -> list[Any]:
        # The driver writes literals: it would cut seconds to three places, and take 1E-7 for a float, b"a" for text.
        kind = column.capacity.kind
        if kind == ValueKind.TIMESTAMP:
            is_coarse = column.capacity.scale is not None and column.capacity.scale <= 3
            digits = "milliseconds" if is_coarse else "auto"
            return mapped(lambda value: value.isoformat(timespec=digits), values)
        if kind in (ValueKind.DECIMAL, ValueKind.DATE, ValueKind.TIME):
            return mapped(as_text, values)
        if kind == ValueKind.BYTES:
            return mapped(bytearray, values)
        return values


def _literal(text: str) -> str:
    return "N'" + text.replace("'", "''") + "'"


def _has_text_unfit_for_literals(values: list[Any]) -> bool:
    return any(_LOST_IN_A_LITERAL.search(value) for value in values if isinstance(value, str))


def _encoded(value: Any) -> bytearray:
    """Returns the bytes of the value as an NVARCHAR, which the driver writes in hexadecimal."""
    return bytearray(as_text(value), "utf-16-le")


def _with_casts(statement: str, is_encoded: list[bool]) -> str:
    """Makes text again of each placeholder whose value is encoded."""
    first, *rest = statement.split("\0")
    parts = [first]
    for has_cast, part in zip(is_encoded, rest, strict=True):
        parts.append(_TEXT_FROM_BYTES if has_cast else "\0")
        parts.append(part)
    return "".join(parts)
