"""SQL Server, through pymssql."""

from __future__ import annotations

import re
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import mssql

from admin_gui.builtin.database.column_capacity import Room
from admin_gui.builtin.database.dialects.base import CONNECT_LIMIT, Column, Dialect, Shape, Type
from admin_gui.builtin.database.value_conversion import as_text, mapped

# SQLAlchemy leaves these constructors untyped.
_DATETIME2: Any = mssql.DATETIME2
_VARBINARY: Any = mssql.VARBINARY


class SqlServer(Dialect):
    title, driver, modules, distribution = "SQL Server", "mssql+pymssql", ("pymssql",), "pymssql"
    causes: ClassVar = {
        "database": r"Cannot open database|\(4060,|\(911,",
        "password": r"Login failed|\(18456,",
        "right": r"permission (was )?denied|\((229|262|2760|916),",
        "host": r"\b200(02|03|06|09|12|13|17|47)\b",
    }
    connect_arguments: ClassVar = {"login_timeout": CONNECT_LIMIT}
    session = ("SET ANSI_WARNINGS, ANSI_NULL_DFLT_ON, ANSI_PADDING ON",)
    # The driver takes these for placeholders, wherever they stand.
    unfit_in_names = r"\0|%(?=[sd(])|\s\Z"
    savepoint = ("SAVE TRANSACTION target_adapter", "ROLLBACK TRANSACTION target_adapter")
    merge_end = ";"
    hides_database = True
    first_row = "SELECT TOP 1 1 FROM {}"
    fractions_query = """SELECT COLUMN_NAME, DATETIME_PRECISION FROM INFORMATION_SCHEMA.COLUMNS
        WHERE TABLE_SCHEMA = COALESCE(:schema, SCHEMA_NAME()) AND TABLE_NAME = :name"""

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

    def room(self, kind: Type) -> Room:
        special = {
            "TINYINT": Room("integer", span=range(256)),
            "MONEY": Room("decimal", 15, 4),
            "SMALLMONEY": Room("decimal", 6, 4),
            "DATETIME": Room("timestamp", scale=2),  # it counts in steps of 1/300 s
            "SMALLDATETIME": Room("timestamp", scale=-1),
        }
        room = special.get(type(kind).__name__) or super().room(kind)
        if isinstance(kind, sa.Unicode | sa.UnicodeText):
            return Room("string", room.size and 2 * room.size, encoding="utf-16-le")
        if room.kind == "string":
            # The server turns a character that the column's code page lacks into a question mark.
            collation = getattr(kind, "collation", None) or ""
            is_western = re.match("Latin1_General|SQL_Latin1_General_CP1_", collation)
            return room._replace(
                encoding="utf-8" if "UTF8" in collation else "cp1252" if is_western else "ascii"
            )
        return room

    def _type(self, room: Room, is_exact: bool, is_key: bool) -> Type | None:
        own: dict[str, Any] = {"timestamp": _DATETIME2(6), "date": mssql.DATE()}
        own |= {"bytes": _VARBINARY(255 if is_key else None)}
        return own.get(room.kind) or super()._type(room, is_exact, is_key)

    def _text(self, length: int, is_exact: bool, is_key: bool) -> Type:
        if (
            is_key
        ):  # it cannot be altered later, and in the default collation "a" and "A" are one key
            return sa.NVARCHAR(max(400, length), collation="Latin1_General_100_BIN2")
        return sa.NVARCHAR(length if is_exact and length <= 4000 else None)

    def widening(
        self, connection: sa.Connection | None, table: Shape, old: Column, new: Column
    ) -> list[str]:
        alter, name = f"ALTER TABLE {table.sql}", self.quote(old.name)
        change = f"{alter} ALTER COLUMN {name} {self.type_name(new)} {'NULL' if old.is_nullable else 'NOT NULL'}"
        if old.name not in table.key:
            return [change]
        literal, dropping = (
            table.sql.replace("'", "''"),
            f"{alter} DROP CONSTRAINT ".replace("'", "''"),
        )
        return [
            f"DECLARE @drop NVARCHAR(max) = (SELECT N'{dropping}' + QUOTENAME(name) FROM sys.key_constraints"
            f" WHERE type = 'PK' AND parent_object_id = OBJECT_ID(N'{literal}')); EXEC (@drop)",
            change,
            f"{alter} ADD PRIMARY KEY ({', '.join(map(self.quote, table.key))})",
        ]

    def _marked(self, statement: str) -> str:
        return statement.replace("\0", "%s")

    def _bound(self, column: Column, values: list[Any]) -> list[Any]:
        # The driver writes literals: it would cut seconds to three places, and take 1E-7 for a float, b"a" for text.
        kind = column.room.kind
        if kind == "timestamp":
            digits = (
                "milliseconds"
                if (column.room.scale or 0) <= 3 and column.room.scale is not None
                else "auto"
            )
            return mapped(lambda value: value.isoformat(timespec=digits), values)
        if kind in ("decimal", "date", "time"):
            return mapped(as_text, values)
        return mapped(bytearray, values) if kind == "bytes" else values
