"""Holds the dialect of Oracle, through python-oracledb."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Sequence
from datetime import time
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import oracle

from admin_gui.builtin.database.dialects import oracle_login
from admin_gui.builtin.database.dialects.base import (
    CONNECT_LIMIT,
    Cause,
    DdlStep,
    Encryption,
    PlainLoginGuard,
)
from admin_gui.builtin.database.dialects.column_types import decimal_capacity, total_digits
from admin_gui.builtin.database.dialects.row_statements import PLACEHOLDER
from admin_gui.builtin.database.dialects.spare_column import SPARE
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable, SqlType
from admin_gui.builtin.database.dialects.upper_case import (
    IDENTITY_ADVICE,
    UpperCaseDialect,
    column_length,
)
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind

# SQLAlchemy leaves this constructor untyped.
_NUMBER: Callable[..., SqlType] = oracle.NUMBER
#: So many characters always fit the 4,000 bytes of a VARCHAR2.
_VARCHAR_CHARACTERS = 1_000
_RIGHTS_TO_CREATE = """SELECT COUNT(*) FROM session_privs
    WHERE privilege = 'CREATE ANY TABLE' OR (privilege = 'CREATE TABLE' AND :schema = USER)"""


class Oracle(UpperCaseDialect):
    """Writes to Oracle."""

    title = "Oracle"
    driver = "oracle+oracledb"
    modules = ("oracledb",)
    distribution = "oracledb"
    # DPY-6005 stands before every failure to connect, so the host comes last.
    causes: ClassVar = {
        Cause.TLS: r"DPY-600[26]|\[SSL: ",
        Cause.PASSWORD: "ORA-01017|ORA-01005|ORA-28000|ORA-28001|DPY-4001",
        Cause.DATABASE: "DPY-6001|DPY-6003|ORA-12514|ORA-12505",
        Cause.RIGHT: "ORA-01031|ORA-01045|ORA-01950|ORA-41900",
        Cause.HOST: (
            "DPY-6005|DPY-4011|ORA-12541|ORA-12545|ORA-12170"
            "|Name or service|name resolution|getaddrinfo"
        ),
    }
    connect_arguments: ClassVar = {"tcp_connect_timeout": CONNECT_LIMIT}
    session_statements = (
        "ALTER SESSION SET TIME_ZONE = '+00:00'",
        "ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,' NLS_DATE_FORMAT = 'YYYY-MM-DD'"
        " NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF6'",
    )
    commits_on_ddl = True
    takes_empty_text_for_null = True
    unfit_in_names = '["\0]'
    reserved_columns = frozenset(["rowid"])
    create_schema = None
    one_row_table = "dual"
    row_identifier = ("t.ROWID", ValueKind.STRING)
    fractions_query = """SELECT column_name, data_scale FROM all_tab_columns
        WHERE owner = COALESCE(:schema, SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'))
        AND table_name = :name"""

    @property
    def longest_name(self) -> int:  # type: ignore[override]
        """Returns the server's own limit, which is 30 before Oracle 12.2."""
        return self.sqlalchemy_dialect.max_identifier_length

    def prepare(self, engine: sa.Engine, *, checking: bool) -> None:
        """Has SQLAlchemy list the tables in the table spaces SYSTEM and SYSAUX too."""
        super().prepare(engine, checking=checking)
        engine.dialect.exclude_tablespaces = ()  # type: ignore[attr-defined]

    def connect(
        self, url: sa.URL, arguments: Sequence[Any], options: dict[str, Any], guard: PlainLoginGuard
    ) -> Any:
        """Logs in with the TLS that the URL asks for."""
        return super().connect(url, arguments, oracle_login.with_tls_as_asked(options), guard)

    def encryption(self, connection: sa.Connection) -> Encryption:
        """Asks the server for the session's protocol."""
        query = sa.text("SELECT SYS_CONTEXT('USERENV', 'NETWORK_PROTOCOL') FROM dual")
        return Encryption.on_if(str(connection.scalar(query)).lower() == "tcps")

    def advice(self, message: str) -> str:
        """Returns the way on for empty text, an identity column, and a key of another type."""
        if "ORA-01400" in message:
            return "Oracle stores empty text as NULL, so a key or a required column cannot hold it."
        if "ORA-32795" in message:
            return IDENTITY_ADVICE
        if "ORA-01439" in message:
            return (
                "Oracle cannot change the type of a key that has values. "
                "Drop the file's tables, and load it again."
            )
        return ""

    def refusal(self, connection: sa.Connection, schema: str | None, table: str) -> str:
        """Refuses a table in which the copy of a column was interrupted."""
        place = {"schema": schema, "name": table}
        names = connection.execute(sa.text(self.fractions_query), place).scalars()
        if SPARE not in names:
            return ""
        return (
            f"the copy of a column into {SPARE} was interrupted. Drop {SPARE} if that column is "
            "still there, and otherwise give it that column's name"
        )

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        """Asks for the session's privileges. A schema is a user, so it must exist."""
        if not is_there:
            return False
        return bool(connection.scalar(sa.text(_RIGHTS_TO_CREATE), {"schema": schema}))

    # Types

    def capacity(self, sql_type: SqlType) -> Capacity:
        """Returns what a column holds. Every whole number is a decimal to Oracle."""
        if isinstance(sql_type, oracle.NUMBER) and sql_type.precision:
            return decimal_capacity(sql_type.precision, sql_type.scale)
        if isinstance(sql_type, sa.Integer):
            return decimal_capacity(self.most_digits, 0)
        if isinstance(sql_type, oracle.NUMBER) and sql_type.scale is None:
            return Capacity(ValueKind.DECIMAL, digits=self.most_digits)
        if isinstance(sql_type, oracle.NUMBER):
            return decimal_capacity(self.most_digits, sql_type.scale)
        if isinstance(sql_type, oracle.BINARY_FLOAT):
            return Capacity(ValueKind.FLOAT, 4, takes_nan=True)
        if isinstance(sql_type, oracle.BINARY_DOUBLE):
            return Capacity(ValueKind.FLOAT, 8, takes_nan=True)
        if isinstance(sql_type, oracle.RAW):
            return Capacity(ValueKind.BYTES, sql_type.length)
        if isinstance(sql_type, oracle.DATE):
            return Capacity(ValueKind.TIMESTAMP, scale=0)
        # The driver sends no offset, so every timestamp travels as UTC, the session's zone.
        return super().capacity(sql_type)._replace(is_zoned=False)

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> SqlType | None:
        match capacity.kind:
            case ValueKind.INTEGER:
                return _NUMBER(19, 0)
            case ValueKind.BOOLEAN:
                return _NUMBER(1, 0)
            case ValueKind.FLOAT:
                return oracle.BINARY_DOUBLE()
            case ValueKind.DATE:
                return oracle.DATE()
            case ValueKind.TIME:
                return None
            case ValueKind.BYTES if is_key:
                return oracle.RAW(255)
            case ValueKind.BYTES:
                return sa.BLOB()
        return super()._type(capacity, is_exact, is_key)

    def _decimal_type(self, capacity: Capacity, is_exact: bool) -> SqlType | None:
        digits = total_digits(capacity)
        if digits > self.most_digits:
            return None
        if not is_exact:
            return _NUMBER()
        # NUMBER(1) is kept for booleans.
        return _NUMBER(max(digits, 2), capacity.scale or 0)

    def _text_type(self, length: int, is_exact: bool, is_key: bool) -> SqlType:
        if length > _VARCHAR_CHARACTERS:
            return sa.CLOB()
        return oracle.VARCHAR2(column_length(length, is_exact, _VARCHAR_CHARACTERS))

    # Changes of tables

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> Sequence[DdlStep]:
        """Alters a column that keeps its type or is of the key, and copies any other."""
        keeps_type = old.capacity.kind is new.capacity.kind and not isinstance(new.type, sa.CLOB)
        if keeps_type or old.name in table.key:
            name = self.quote(old.name)
            return [f"ALTER TABLE {table.sql} MODIFY ({name} {self.type_name(new)})"]
        if connection is not None and self._holds_booleans(connection, table, old):
            old = old._replace(capacity=Capacity(ValueKind.BOOLEAN))
        return self._copying(connection, table, old, new)

    def _holds_booleans(
        self, connection: sa.Connection, table: SqlTable, column: SqlColumn
    ) -> bool:
        """Asks the values too, since version 1 also made a NUMBER(1) for a decimal of one digit."""
        if not isinstance(column.type, oracle.NUMBER) or column.type.precision != 1:
            return False
        return not self.has_rows(connection, table, f"{self.quote(column.name)} NOT IN (0, 1)")

    def _stored_as_text(self, column: SqlColumn, value: Any) -> str:
        # The target makes a DATE only for dates, which the driver reads with a time of day.
        if isinstance(column.type, oracle.DATE) and value.time() == time():
            return str(value.date())
        return super()._stored_as_text(column, value)

    # The driver

    def _marked(self, statement: str) -> str:
        numbers = itertools.count(1)
        return re.sub(PLACEHOLDER, lambda _: f":{next(numbers)}", statement)

    def _declare(self, cursor: Any, columns: list[SqlColumn]) -> None:
        # Untold, the driver binds a float as NUMBER, and a datetime as DATE, with no fraction.
        driver = self.sqlalchemy_dialect.loaded_dbapi
        by_kind = {
            ValueKind.TIMESTAMP: driver.DB_TYPE_TIMESTAMP,
            ValueKind.FLOAT: driver.DB_TYPE_BINARY_DOUBLE,
        }
        by_type = {
            sa.CLOB: driver.DB_TYPE_CLOB,
            oracle.NCLOB: driver.DB_TYPE_NCLOB,
            sa.BLOB: driver.DB_TYPE_BLOB,
        }
        driver_types = [
            by_type.get(type(column.type)) or by_kind.get(column.capacity.kind)
            for column in columns
        ]
        cursor.setinputsizes(*driver_types)
