"""MariaDB and MySQL."""

from __future__ import annotations

from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from admin_gui.targets.database.fitting import as_text, mapped
from admin_gui.targets.database.rooms import Room
from admin_gui.targets.database.vendor import CONNECT_LIMIT, Column, Rows, Shape, Type, Vendor

#: Characters in one statement. At four bytes each it stays under the smallest default of max_allowed_packet.
_STATEMENT = 900_000
_BITS = {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "BIGINT": 64}
_BYTES = {"TINY": 2**8 - 1, "": 2**16 - 1, "MEDIUM": 2**24 - 1, "LONG": None}


class Mysql(Vendor):
    title, driver, modules, distribution = "MariaDB or MySQL", "mysql+pymysql", ("pymysql",), "PyMySQL"
    causes: ClassVar = {
        "password": r"\((1045|1698|1130|1862|4151),",
        "database": r"\(1049,",
        "right": r"\((1044|1142|1143|1227|1290),",
        "host": r"\((2002|2003|2005|2006|2013|1053|1927),|Packet sequence",
    }
    connect_arguments: ClassVar = {"connect_timeout": CONNECT_LIMIT, "charset": "utf8mb4"}
    session = (
        # Whatever the server's mode: no value is cut or replaced, and a key of 0 stays 0.
        "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00'"
        # MariaDB otherwise refuses a table whose longest possible row passes half a page.
        " /*M! , innodb_strict_mode = OFF */",
    )
    commits_on_ddl = True
    longest_name = 64
    unfit_in_names = r"[\0\U00010000-\U0010ffff]|\s\Z"
    most_digits = 65

    @property
    def table_options(self) -> str:  # type: ignore[override]
        # In the default collations "a", "A" and "a " are one key.
        is_mysql = self.dialect.server_version_info and not getattr(self.dialect, "is_mariadb", False)
        return f" ENGINE=InnoDB CHARSET=utf8mb4 COLLATE={'utf8mb4_0900_bin' if is_mysql else 'utf8mb4_nopad_bin'}"

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        table = f"{self.quote(schema)}.target_adapter_positions"
        statements = (f"CREATE TABLE {table} (a INT)", f"INSERT INTO {table} VALUES ()", f"DELETE FROM {table}")
        return all(self._is_allowed(connection, self._rehearsal(each)) for each in statements)

    def _rehearsal(self, statement: str) -> str:
        """Preparing a statement checks the rights, and runs nothing."""
        literal = statement.replace("\\", "\\\\").replace("'", "''")
        return f"PREPARE target_adapter FROM '{literal}'"

    def refusal(self, connection: sa.Connection, schema: str | None, table: str) -> str:
        query = """SELECT engine FROM information_schema.tables JOIN information_schema.engines USING (engine)
            WHERE table_schema = COALESCE(%s, DATABASE()) AND table_name = %s AND transactions = 'NO'"""
        engine = connection.exec_driver_sql(query, (schema, table)).scalar()
        return f"its engine {engine} has no transactions. Change it to InnoDB" if engine else ""

    def has_other_unique(self, inspector: sa.Inspector, table: str, schema: str | None) -> bool:
        return any(each["unique"] for each in inspector.get_indexes(table, schema))

    def column_name(self, reflected: str) -> str:
        return reflected.replace("``", "`")  # reflection leaves it as SHOW CREATE TABLE has it

    def name_length(self, name: str) -> int:
        return len(name)

    def room(self, kind: Type) -> Room:
        room, name = super().room(kind), type(kind).__name__
        if room.kind == "integer":
            count = 2 ** _BITS.get(name, 32)
            return Room(
                "integer", span=range(count) if getattr(kind, "unsigned", 0) else range(-count // 2, count // 2)
            )
        if isinstance(kind, mysql.FLOAT | mysql.DOUBLE | mysql.REAL):
            if kind.precision and kind.scale is not None:
                digits = 6 if name == "FLOAT" else 15
                return Room("decimal", kind.precision - kind.scale, kind.scale, digits=digits)
            return Room("float", 4 if name == "FLOAT" else 8)
        if room.kind in ("time", "timestamp"):
            return Room(room.kind, scale=getattr(kind, "fsp", None) or 0)
        if name.endswith(("TEXT", "BLOB")) and name[:-4] in _BYTES:
            size = _BYTES[name[:-4]]
            is_counted = size and getattr(kind, "charset", None) != "latin1"
            return Room("bytes" if "BLOB" in name else "string", size, encoding="utf-8" if is_counted else "")
        return Room("other") if name == "SET" else room

    def _type(self, room: Room, is_exact: bool, is_key: bool) -> Type | None:
        if (room.kind == "decimal" and (room.scale or 0) > 30) or (room.kind == "time" and room.is_zoned):
            return None
        own: dict[str, Any] = {"timestamp": mysql.DATETIME(fsp=6), "time": mysql.TIME(fsp=6)}
        own |= {"bytes": sa.VARBINARY(max(255, room.size or 0)) if is_key else mysql.LONGBLOB()}
        return own.get(room.kind) or super()._type(room, is_exact, is_key)

    def _text(self, length: int, is_exact: bool, is_key: bool) -> Type:
        if is_key and not is_exact:
            return sa.VARCHAR(max(128, length, min(2 * length, 750)))
        return sa.VARCHAR(length) if is_exact else mysql.LONGTEXT()

    def widening(self, connection: sa.Connection | None, table: Shape, old: Column, new: Column) -> list[str]:
        null = "" if old.is_nullable else " NOT NULL"
        return [f"ALTER TABLE {table.sql} MODIFY {self.quote(old.name)} {self.type_name(new)}{null}"]

    def insert(self, connection: sa.Connection, rows: Rows) -> None:
        self._inserts(connection, rows, "")

    def upsert(self, connection: sa.Connection, rows: Rows) -> None:
        if self._can_conflict(rows):
            rest = self.listed(rows.columns[rows.keys :] or rows.columns, "{0} = VALUES({0})")
            self._inserts(connection, rows, f" ON DUPLICATE KEY UPDATE {rest}")
        else:
            self._upsert_singly(connection, rows)

    def delete(self, connection: sa.Connection, rows: Rows) -> None:
        if self._may_hold(connection, rows):
            head = f"DELETE FROM {rows.table.sql} WHERE ({self.listed(rows.columns)}) IN ("
            # From 1,000 values on, MariaDB may turn the list into a subquery and read the whole table.
            for start in range(0, rows.size, 900):
                self._listing(connection, head, rows.part(start, start + 900), ")")

    def _inserts(self, connection: sa.Connection, rows: Rows, tail: str) -> None:
        self._listing(connection, f"INSERT INTO {rows.table.sql} ({self.listed(rows.columns)}) VALUES ", rows, tail)

    def _listing(self, connection: sa.Connection, head: str, rows: Rows, tail: str) -> None:
        """The driver's own many-row statement, with the literals made column by column."""
        literals = []
        for column, values in zip(rows.columns, rows.values, strict=True):
            literal = str if column.room.kind == "integer" else connection.connection.escape
            literals.append(mapped(literal, self._bound(column, values), "NULL"))
        texts = list(map(",".join, zip(*literals, strict=True)))
        count = max(1, _STATEMENT // (3 + max(map(len, texts))))
        for start in range(0, len(texts), count):
            self.run(connection, f"{head}({'),('.join(texts[start : start + count])}){tail}")

    def _bound(self, column: Column, values: list[Any]) -> list[Any]:
        # A number would pick a member of an ENUM by its place.
        return mapped(as_text, values) if isinstance(column.type, sa.Enum | mysql.SET) else values
