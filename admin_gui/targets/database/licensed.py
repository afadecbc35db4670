"""DB2, Oracle and SQL Server, which all change rows by MERGE."""

from __future__ import annotations

import itertools
import re
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import mssql, oracle

from admin_gui.targets.database.fitting import as_text, mapped
from admin_gui.targets.database.rooms import Room
from admin_gui.targets.database.vendor import CONNECT_LIMIT, Column, Shape, Type, Vendor

# SQLAlchemy leaves these constructors untyped.
_NUMBER: Any = oracle.NUMBER
_DATETIME2: Any = mssql.DATETIME2
_VARBINARY: Any = mssql.VARBINARY
#: The column into which one that cannot be altered is copied.
SPARE = "TARGET_ADAPTER_SPARE"


def _roomy(length: int, is_exact: bool, most: int) -> int:
    return length if is_exact else min(max(128, 2 * length), most)


class _UpperCase(Vendor):
    first_row = "SELECT 1 FROM {} FETCH FIRST 1 ROWS ONLY"

    def fold(self, name: str) -> str:
        return "".join(each.upper() if len(each.upper()) == 1 else each for each in name)

    def _copying(self, table: Shape, old: Column, new: Column) -> list[str]:
        alter, name = f"ALTER TABLE {table.sql}", self.quote(old.name)
        return [
            f"{alter} ADD {SPARE} {self.type_name(new)}",
            f"UPDATE {table.sql} SET {SPARE} = {name if old.room.kind == 'string' else f'TO_CHAR({name})'}",
            f"{alter} DROP COLUMN {name}",
            f"{alter} RENAME COLUMN {SPARE} TO {name}",
        ]

    def refusal(self, connection: sa.Connection, schema: str | None, table: str) -> str:
        names = connection.execute(sa.text(self.fractions_query), {"schema": schema, "name": table}).scalars()
        if SPARE not in names:
            return ""
        return (
            f"the copy of a column into {SPARE} was interrupted. Drop {SPARE} if that column is still there, "
            "and otherwise give it that column's name"
        )


class Db2(_UpperCase):
    title, driver, modules, distribution = "DB2", "db2+ibm_db", ("ibm_db_sa", "ibm_db_dbi"), "ibm_db_sa"
    causes: ClassVar = {
        "password": "SQL30082N",
        "database": "SQL30061N|SQL1013N|SQL1001N",
        "right": "SQL0?551N|SQL0?552N|SQL1060N",
        "host": "SQL30081N|SQL1336N|SQL1032N|SQL1224N",
    }
    # Its DDL is transactional, but the REORG that must follow a change of type commits.
    commits_on_ddl = True
    most_digits = 31
    create_schema = "CREATE SCHEMA {}"
    savepoint = ("SAVEPOINT target_adapter ON ROLLBACK RETAIN CURSORS", "ROLLBACK TO SAVEPOINT target_adapter")
    one_row = "SYSIBM.SYSDUMMY1 s"
    fractions_query = """SELECT colname, scale FROM syscat.columns
        WHERE tabschema = COALESCE(CAST(:schema AS VARCHAR(128)), CURRENT SCHEMA) AND tabname = :name"""

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        query = """SELECT COUNT(*) FROM TABLE (SYSPROC.AUTH_LIST_AUTHORITIES_FOR_AUTHID(SESSION_USER, 'U')) a
            WHERE authority IN ('CREATETAB', 'DBADM')
            AND 'Y' IN (d_user, d_group, d_public, role_user, role_group, role_public, d_role)"""
        return bool(connection.scalar(sa.text(query)))

    def room(self, kind: Type) -> Room:
        room, name = super().room(kind), type(kind).__name__
        if name == "DECFLOAT":
            return Room("decimal", digits=getattr(kind, "precision", 34))
        if room.kind == "string" and room.size and "GRAPHIC" in name:
            return Room("string", 2 * room.size, encoding="utf-16-le")
        if room.kind == "string":
            return room._replace(encoding="utf-8")
        return Room("time", scale=0) if room.kind == "time" else room

    def _type(self, room: Room, is_exact: bool, is_key: bool) -> Type | None:
        if room.kind == "bytes":
            return sa.VARBINARY(255) if is_key else sa.BLOB(2**30)
        return None if room.kind == "time" and room.scale else super()._type(room, is_exact, is_key)

    def _text(self, length: int, is_exact: bool, is_key: bool) -> Type:
        # Lengths count bytes, of which a character takes up to four.
        if length > 8000:
            return sa.CLOB(2**30)
        return sa.VARCHAR(4 * _roomy(length, is_exact, max(length, 200) if is_key else 8000))

    def type_name(self, column: Column) -> str:
        # The dialect leaves out the length, which is then a megabyte.
        return "CLOB(1G)" if isinstance(column.type, sa.CLOB) else super().type_name(column)

    def widening(self, connection: sa.Connection | None, table: Shape, old: Column, new: Column) -> list[str]:
        alter = f"ALTER TABLE {table.sql} ALTER COLUMN {self.quote(old.name)} SET DATA TYPE {self.type_name(new)}"
        if isinstance(old.type, sa.VARCHAR) and isinstance(new.type, sa.VARCHAR):
            return [alter]
        command = f"REORG TABLE {table.sql}".replace("'", "''")
        return [alter, f"CALL SYSPROC.ADMIN_CMD('{command}')"]

    def _marked(self, statement: str) -> str:
        return statement.replace("\0", "?")

    def _bound(self, column: Column, values: list[Any]) -> list[Any]:
        if column.room.kind == "boolean":
            return mapped(int, values)
        return mapped(as_text, values) if column.room.kind == "decimal" else values


class Oracle(_UpperCase):
    title, driver, modules, distribution = "Oracle", "oracle+oracledb", ("oracledb",), "oracledb"
    causes: ClassVar = {
        "password": "ORA-01017|ORA-28000|ORA-28001|DPY-4001",
        "database": "DPY-6001|DPY-6003|ORA-12514|ORA-12505",
        "right": "ORA-01031|ORA-01045|ORA-01950|ORA-41900",
        "host": "DPY-6005|DPY-4011|ORA-12541|ORA-12545|ORA-12170|Name or service|name resolution|getaddrinfo",
    }
    connect_arguments: ClassVar = {"tcp_connect_timeout": CONNECT_LIMIT}
    session = (
        "ALTER SESSION SET TIME_ZONE = '+00:00'",
        "ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,' NLS_DATE_FORMAT = 'YYYY-MM-DD'"
        " NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF6'",
    )
    commits_on_ddl = True
    unfit_in_names = '["\0]'
    reserved_columns = frozenset(["rowid"])
    create_schema = None
    one_row = "dual"
    fractions_query = """SELECT column_name, data_scale FROM all_tab_columns
        WHERE owner = COALESCE(:schema, SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')) AND table_name = :name"""

    @property
    def longest_name(self) -> int:  # type: ignore[override]
        return self.dialect.max_identifier_length  # 30 before 12.2

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        query = """SELECT COUNT(*) FROM session_privs
            WHERE privilege = 'CREATE ANY TABLE' OR (privilege = 'CREATE TABLE' AND :schema = USER)"""
        return is_there and bool(connection.scalar(sa.text(query), {"schema": schema}))

    def room(self, kind: Type) -> Room:
        if isinstance(kind, oracle.NUMBER) and kind.precision:
            return Room("decimal", kind.precision - (kind.scale or 0), kind.scale or 0)
        if isinstance(kind, sa.Integer):
            return Room("decimal", 38, 0)
        if isinstance(kind, oracle.NUMBER):
            return Room("decimal", digits=38) if kind.scale is None else Room("decimal", 38 - kind.scale, kind.scale)
        if isinstance(kind, oracle.BINARY_DOUBLE | oracle.BINARY_FLOAT):
            return Room("float", 4 if isinstance(kind, oracle.BINARY_FLOAT) else 8, takes_nan=True)
        if isinstance(kind, oracle.RAW):
            return Room("bytes", kind.length)
        # The driver sends no offset, so that every timestamp travels as UTC, the session's zone.
        return (
            Room("timestamp", scale=0) if isinstance(kind, oracle.DATE) else super().room(kind)._replace(is_zoned=False)
        )

    def _type(self, room: Room, is_exact: bool, is_key: bool) -> Type | None:
        if room.kind == "decimal" and (digits := (room.size or 0) + (room.scale or 0)) <= self.most_digits:
            number: Type = _NUMBER(digits, room.scale or 0) if is_exact else _NUMBER()
            return number
        own: dict[str, Any] = {"integer": _NUMBER(19, 0), "boolean": _NUMBER(1, 0), "time": None}
        own |= {
            "float": oracle.BINARY_DOUBLE(),
            "date": oracle.DATE(),
            "bytes": oracle.RAW(255) if is_key else sa.BLOB(),
        }
        return own[room.kind] if room.kind in own else super()._type(room, is_exact, is_key)

    def _text(self, length: int, is_exact: bool, is_key: bool) -> Type:
        # 1,000 characters always fit the 4,000 bytes of a VARCHAR2.
        return sa.CLOB() if length > 1000 else oracle.VARCHAR2(_roomy(length, is_exact, 1000))

    def widening(self, connection: sa.Connection | None, table: Shape, old: Column, new: Column) -> list[str]:
        if (old.room.kind == new.room.kind and not isinstance(new.type, sa.CLOB)) or old.name in table.key:
            return [f"ALTER TABLE {table.sql} MODIFY ({self.quote(old.name)} {self.type_name(new)})"]
        return self._copying(table, old, new)

    def _marked(self, statement: str) -> str:
        numbers = itertools.count(1)
        return re.sub("\0", lambda _: f":{next(numbers)}", statement)

    def _declare(self, cursor: Any, columns: list[Column]) -> None:
        # Unless it is told, the driver binds a datetime as DATE, which drops the fraction, and a float as NUMBER.
        driver = self.dialect.loaded_dbapi
        kinds = {"timestamp": driver.DB_TYPE_TIMESTAMP, "float": driver.DB_TYPE_BINARY_DOUBLE}
        large = {sa.CLOB: driver.DB_TYPE_CLOB, oracle.NCLOB: driver.DB_TYPE_NCLOB, sa.BLOB: driver.DB_TYPE_BLOB}
        cursor.setinputsizes(*(large.get(type(each.type)) or kinds.get(each.room.kind) for each in columns))


class SqlServer(Vendor):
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
        place = "QUOTENAME(:schema), 'SCHEMA', 'ALTER'" if is_there else "NULL, 'DATABASE', 'CREATE SCHEMA'"
        query = (
            f"SELECT HAS_PERMS_BY_NAME(QUOTENAME(DB_NAME()), 'DATABASE', 'CREATE TABLE'), HAS_PERMS_BY_NAME({place})"
        )
        return all(connection.execute(sa.text(query.replace("NULL", "QUOTENAME(DB_NAME())")), {"schema": schema}).one())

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
            return room._replace(encoding="utf-8" if "UTF8" in collation else "cp1252" if is_western else "ascii")
        return room

    def _type(self, room: Room, is_exact: bool, is_key: bool) -> Type | None:
        own: dict[str, Any] = {"timestamp": _DATETIME2(6), "date": mssql.DATE()}
        own |= {"bytes": _VARBINARY(255 if is_key else None)}
        return own.get(room.kind) or super()._type(room, is_exact, is_key)

    def _text(self, length: int, is_exact: bool, is_key: bool) -> Type:
        if is_key:  # it cannot be altered later, and in the default collation "a" and "A" are one key
            return sa.NVARCHAR(max(400, length), collation="Latin1_General_100_BIN2")
        return sa.NVARCHAR(length if is_exact and length <= 4000 else None)

    def widening(self, connection: sa.Connection | None, table: Shape, old: Column, new: Column) -> list[str]:
        alter, name = f"ALTER TABLE {table.sql}", self.quote(old.name)
        change = f"{alter} ALTER COLUMN {name} {self.type_name(new)} {'NULL' if old.is_nullable else 'NOT NULL'}"
        if old.name not in table.key:
            return [change]
        literal, dropping = table.sql.replace("'", "''"), f"{alter} DROP CONSTRAINT ".replace("'", "''")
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
            digits = "milliseconds" if (column.room.scale or 0) <= 3 and column.room.scale is not None else "auto"
            return mapped(lambda value: value.isoformat(timespec=digits), values)
        if kind in ("decimal", "date", "time"):
            return mapped(as_text, values)
        return mapped(bytearray, values) if kind == "bytes" else values
