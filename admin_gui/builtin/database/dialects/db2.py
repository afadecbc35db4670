"""DB2 for Linux, UNIX and Windows, through IBM's client."""

from __future__ import annotations

from typing import Any, ClassVar

import sqlalchemy as sa

from admin_gui.builtin.database.column_capacity import Room
from admin_gui.builtin.database.dialects.base import Column, Shape, Type
from admin_gui.builtin.database.dialects.upper_case import UpperCaseVendor, roomy
from admin_gui.builtin.database.value_conversion import as_text, mapped


class Db2(UpperCaseVendor):
    title, driver, modules, distribution = (
        "DB2",
        "db2+ibm_db",
        ("ibm_db_sa", "ibm_db_dbi"),
        "ibm_db_sa",
    )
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
    savepoint = (
        "SAVEPOINT target_adapter ON ROLLBACK RETAIN CURSORS",
        "ROLLBACK TO SAVEPOINT target_adapter",
    )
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
        return sa.VARCHAR(4 * roomy(length, is_exact, max(length, 200) if is_key else 8000))

    def type_name(self, column: Column) -> str:
        # The dialect leaves out the length, which is then a megabyte.
        return "CLOB(1G)" if isinstance(column.type, sa.CLOB) else super().type_name(column)

    def widening(
        self, connection: sa.Connection | None, table: Shape, old: Column, new: Column
    ) -> list[str]:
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
