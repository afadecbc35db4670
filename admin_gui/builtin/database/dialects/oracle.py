"""Oracle, through python-oracledb."""

from __future__ import annotations

import itertools
import re
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import oracle

from admin_gui.builtin.database.column_capacity import Room
from admin_gui.builtin.database.dialects.base import CONNECT_LIMIT, Column, Shape, Type
from admin_gui.builtin.database.dialects.upper_case import UpperCaseVendor, roomy

# SQLAlchemy leaves this constructor untyped.
_NUMBER: Any = oracle.NUMBER


class Oracle(UpperCaseVendor):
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
            return (
                Room("decimal", digits=38)
                if kind.scale is None
                else Room("decimal", 38 - kind.scale, kind.scale)
            )
        if isinstance(kind, oracle.BINARY_DOUBLE | oracle.BINARY_FLOAT):
            return Room("float", 4 if isinstance(kind, oracle.BINARY_FLOAT) else 8, takes_nan=True)
        if isinstance(kind, oracle.RAW):
            return Room("bytes", kind.length)
        # The driver sends no offset, so that every timestamp travels as UTC, the session's zone.
        return (
            Room("timestamp", scale=0)
            if isinstance(kind, oracle.DATE)
            else super().room(kind)._replace(is_zoned=False)
        )

    def _type(self, room: Room, is_exact: bool, is_key: bool) -> Type | None:
        if (
            room.kind == "decimal"
            and (digits := (room.size or 0) + (room.scale or 0)) <= self.most_digits
        ):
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
        return sa.CLOB() if length > 1000 else oracle.VARCHAR2(roomy(length, is_exact, 1000))

    def widening(
        self, connection: sa.Connection | None, table: Shape, old: Column, new: Column
    ) -> list[str]:
        if (
            old.room.kind == new.room.kind and not isinstance(new.type, sa.CLOB)
        ) or old.name in table.key:
            return [
                f"ALTER TABLE {table.sql} MODIFY ({self.quote(old.name)} {self.type_name(new)})"
            ]
        return self._copying(table, old, new)

    def _marked(self, statement: str) -> str:
        numbers = itertools.count(1)
        return re.sub("\0", lambda _: f":{next(numbers)}", statement)

    def _declare(self, cursor: Any, columns: list[Column]) -> None:
        # Unless it is told, the driver binds a datetime as DATE, which drops the fraction, and a float as NUMBER.
        driver = self.dialect.loaded_dbapi
        kinds = {"timestamp": driver.DB_TYPE_TIMESTAMP, "float": driver.DB_TYPE_BINARY_DOUBLE}
        large = {
            sa.CLOB: driver.DB_TYPE_CLOB,
            oracle.NCLOB: driver.DB_TYPE_NCLOB,
            sa.BLOB: driver.DB_TYPE_BLOB,
        }
        cursor.setinputsizes(
            *(large.get(type(each.type)) or kinds.get(each.room.kind) for each in columns)
        )
