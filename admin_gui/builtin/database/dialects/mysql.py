"""MariaDB and MySQL."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from admin_gui.builtin.database.dialects import mysql_widening
from admin_gui.builtin.database.dialects.base import (
    CONNECT_LIMIT,
    Cause,
    Dialect,
    PlainLoginGuard,
    SqlColumn,
    SqlTable,
    TableRows,
    Type,
)
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text, mapped
from admin_gui.sdk import AdminError
from admin_gui.sdk.temporal import OutOfRange

#: Characters in one statement of many rows, unless the server's max_allowed_packet allows fewer.
_STATEMENT = 900_000
_LONGEST_CHARACTER = 4
#: What a packet holds beside its statement.
_PACKET_HEAD = 8
_ROW_TOO_LARGE = 1118
_LONGEST_TIME = timedelta(hours=838, minutes=59, seconds=59)
_BITS = {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "BIGINT": 64}
_BYTES = {"TINY": 2**8 - 1, "": 2**16 - 1, "MEDIUM": 2**24 - 1, "LONG": None}


class Mysql(Dialect):
    title, driver, modules, distribution = (
        "MariaDB or MySQL",
        "mysql+pymysql",
        ("pymysql",),
        "PyMySQL",
    )
    causes: ClassVar = {
        Cause.TLS: r"\((2026|3159),|\(2003,.*\[SSL|\[SSL: \w*ALERT",
        Cause.PASSWORD: r"\((1045|1698|1130|1820|1862|3118|3955|4150|4151),",
        Cause.DATABASE: r"\(1049,",
        Cause.RIGHT: r"\((1044|1142|1143|1227|1290),",
        Cause.HOST: r"\((2002|2003|2005|2006|2013|1053|1927),|Packet sequence",
    }
    connect_arguments: ClassVar = {"connect_timeout": CONNECT_LIMIT, "charset": "utf8mb4"}
    session = (
        # Whatever the server's mode: no value is cut or replaced, and a key of 0 stays 0.
        "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', time_zone = '+00:00'",
    )
    commits_on_ddl = True
    longest_name = 64
    unfit_in_names = r"[\0\U00010000-\U0010ffff]|\s\Z"
    most_digits = 65
    #: Whether the server refuses a table whose longest possible row passes half a page, as one of 197 texts does.
    _refuses_wide_tables = True

    @property
    def table_options(self) -> str:  # type: ignore[override]
        # In the default collations "a", "A" and "a " are one key.
        is_mysql = self.dialect.server_version_info and not getattr(
            self.dialect, "is_mariadb", False
        )
        return f" ENGINE=InnoDB CHARSET=utf8mb4 COLLATE={'utf8mb4_0900_bin' if is_mysql else 'utf8mb4_nopad_bin'}"

    def prepare(self, engine: sa.Engine, *, checking: bool) -> None:
        super().prepare(engine, checking=checking)

        @sa.event.listens_for(engine, "connect")
        def _set_up(connection: Any, _: object) -> None:
            with contextlib.closing(connection.cursor()) as cursor:
                cursor.execute("SELECT @@max_allowed_packet")
                connection.max_allowed_packet = cursor.fetchone()[0]
                # MySQL asks a right for this, which only a very wide table makes necessary.
                with contextlib.suppress(self.dialect.loaded_dbapi.OperationalError):
                    cursor.execute("SET innodb_strict_mode = OFF")
                    self._refuses_wide_tables = False

    def advice(self, message: str) -> str:
        if not message.startswith(f"({_ROW_TOO_LARGE},"):
            return ""
        if self._refuses_wide_tables:
            return (
                "For a table of so many columns the user needs the right SESSION_VARIABLES_ADMIN. "
                "Have it granted, or name fewer fields in Columns."
            )
        return "The server holds no row of so many values. Name fewer fields in Columns."

    def connect(
        self, url: sa.URL, arguments: Sequence[Any], options: dict[str, Any], guard: PlainLoginGuard
    ) -> Any:
        # It imports the driver, which may be missing until Test has said so.
        from admin_gui.builtin.database.dialects import mysql_login

        return mysql_login.connect(options, url.query, guard)

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        table = f"{self.quote(schema)}.target_adapter_positions"
        statements = (
            f"CREATE TABLE {table} (a INT)",
            f"INSERT INTO {table} VALUES ()",
            f"DELETE FROM {table}",
        )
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

    def capacity(self, kind: Type) -> Capacity:
        capacity, name = super().capacity(kind), type(kind).__name__
        if capacity.kind == ValueKind.INTEGER:
            count = 2 ** _BITS.get(name, 32)
            return Capacity(
                ValueKind.INTEGER,
                span=range(count)
                if getattr(kind, "unsigned", 0)
                else range(-count // 2, count // 2),
            )
        if isinstance(kind, mysql.FLOAT | mysql.DOUBLE | mysql.REAL):
            if kind.precision and kind.scale is not None:
                digits = 6 if name == "FLOAT" else 15
                return Capacity(
                    ValueKind.DECIMAL, kind.precision - kind.scale, kind.scale, digits=digits
                )
            return Capacity(ValueKind.FLOAT, 4 if name == "FLOAT" else 8)
        if capacity.kind in (ValueKind.TIME, ValueKind.TIMESTAMP):
            return Capacity(
                capacity.kind,
                scale=getattr(kind, "fsp", None) or 0,
                spell_out_of_range=_spell_long_time,
            )
        if name.endswith(("TEXT", "BLOB")) and name[:-4] in _BYTES:
            size = _BYTES[name[:-4]]
            is_counted = size and getattr(kind, "charset", None) != "latin1"
            return Capacity(
                ValueKind.BYTES if "BLOB" in name else ValueKind.STRING,
                size,
                encoding="utf-8" if is_counted else "",
            )
        return Capacity(ValueKind.OTHER) if name == "SET" else capacity

    def as_made(self, column: SqlColumn) -> SqlColumn:
        if isinstance(column.type, mysql.TINYINT):  # BOOL is another name for it
            return column._replace(capacity=Capacity(ValueKind.BOOLEAN))
        return column

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> Type | None:
        if (capacity.kind == ValueKind.DECIMAL and (capacity.scale or 0) > 30) or (
            capacity.kind == ValueKind.TIME and capacity.is_zoned
        ):
            return None
        own: dict[ValueKind, Any] = {
            ValueKind.TIMESTAMP: mysql.DATETIME(fsp=6),
            ValueKind.TIME: mysql.TIME(fsp=6),
        }
        own |= {
            ValueKind.BYTES: sa.VARBINARY(max(255, capacity.size or 0))
            if is_key
            else mysql.LONGBLOB()
        }
        return own.get(capacity.kind) or super()._type(capacity, is_exact, is_key)

    def _text(self, length: int, is_exact: bool, is_key: bool) -> Type:
        if is_key and not is_exact:
            return sa.VARCHAR(max(128, length, min(2 * length, 750)))
        return sa.VARCHAR(length) if is_exact else mysql.LONGTEXT()

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> list[str]:
        if (
            new.capacity.kind == ValueKind.STRING
            and old.capacity.kind not in mysql_widening.PLAIN_KINDS
        ):
            return mysql_widening.statements(self, table, old, new)
        null = "" if old.is_nullable else " NOT NULL"
        return [
            f"ALTER TABLE {table.sql} MODIFY {self.quote(old.name)} {self.type_name(new)}{null}"
        ]

    def finish_widenings(
        self, connection: sa.Connection, schema: str | None, tables: Collection[str]
    ) -> None:
        mysql_widening.finish(self, connection, schema, tables)

    def for_copying(self, column: SqlColumn) -> tuple[str, SqlColumn]:
        selected = self.quote(column.name)
        if column.capacity.kind in (ValueKind.DATE, ValueKind.TIME, ValueKind.TIMESTAMP):
            selected = f"CAST({selected} AS CHAR)"
        elif isinstance(column.type, mysql.FLOAT):
            selected = f"{selected} + 0e0"  # the server sends only six digits of a FLOAT
        return selected, column._replace(capacity=Capacity(ValueKind.OTHER))

    def insert(self, connection: sa.Connection, rows: TableRows) -> None:
        self._inserts(connection, rows, "")

    def upsert(self, connection: sa.Connection, rows: TableRows) -> None:
        if self._can_conflict(rows):
            rest = self.listed(rows.columns[rows.keys :] or rows.columns, "{0} = VALUES({0})")
            self._inserts(connection, rows, f" ON DUPLICATE KEY UPDATE {rest}")
        else:
            self._upsert_singly(connection, rows)

    def delete(self, connection: sa.Connection, rows: TableRows) -> None:
        if self._may_hold(connection, rows):
            head = f"DELETE FROM {rows.table.sql} WHERE ({self.listed(rows.columns)}) IN ("
            # From 1,000 values on, MariaDB may turn the list into a subquery and read the whole table.
            for start in range(0, rows.size, 900):
                self._listing(connection, head, rows.part(start, start + 900), ")")

    def _inserts(self, connection: sa.Connection, rows: TableRows, tail: str) -> None:
        self._listing(
            connection,
            f"INSERT INTO {rows.table.sql} ({self.listed(rows.columns)}) VALUES ",
            rows,
            tail,
        )

    def _listing(self, connection: sa.Connection, head: str, rows: TableRows, tail: str) -> None:
        """The driver's own many-row statement, with the literals made column by column."""
        literals = []
        for column, values in zip(rows.columns, rows.values, strict=True):
            literal = (
                str if column.capacity.kind == ValueKind.INTEGER else connection.connection.escape
            )
            literals.append(mapped(literal, self._bound(column, values), "NULL"))
        texts = list(map(",".join, zip(*literals, strict=True)))
        characters = min(
            _STATEMENT, _packet_limit(connection) // _LONGEST_CHARACTER - len(head) - len(tail)
        )
        count = max(1, characters // (3 + max(map(len, texts))))
        for start in range(0, len(texts), count):
            statement = f"{head}({'),('.join(texts[start : start + count])}){tail}"
            if count == 1:
                _refuse_oversized(connection, statement, rows.part(start, start + 1))
            self.run(connection, statement)

    def _many(
        self, connection: sa.Connection, statement: str, rows: TableRows, order: Sequence[int]
    ) -> int:
        """Runs the statement for each row, as the driver would, but with a look at its size."""
        bound = [self._bound(rows.columns[index], rows.values[index]) for index in order]
        marked = self._marked(statement)
        count = 0
        with contextlib.closing(connection.connection.cursor()) as cursor:
            for row, values in enumerate(zip(*bound, strict=True)):
                filled = cursor.mogrify(marked, values)
                _refuse_oversized(connection, filled, rows.part(row, row + 1))
                count += cursor.execute(filled)
        return count

    def _bound(self, column: SqlColumn, values: list[Any]) -> list[Any]:
        # A number would pick a member of an ENUM by its place.
        return mapped(as_text, values) if isinstance(column.type, sa.Enum | mysql.SET) else values


def _spell_long_time(value: OutOfRange, capacity: Capacity) -> str | None:
    if capacity.kind == ValueKind.TIME and abs(value.as_timedelta()) <= _LONGEST_TIME:
        return str(value)
    return None


def _packet_limit(connection: sa.Connection) -> int:
    return int(connection.connection.max_allowed_packet) - _PACKET_HEAD


def _refuse_oversized(connection: sa.Connection, statement: str, row: TableRows) -> None:
    """Raises for a statement at which the server would close the connection, mostly without a word."""
    limit = _packet_limit(connection)
    if len(statement) * _LONGEST_CHARACTER <= limit:
        return
    size = len(statement.encode(errors="surrogateescape"))
    if size <= limit:
        return
    texts = {
        column.name: as_text(values[0])
        for column, values in zip(row.columns, row.values, strict=True)
    }
    largest = max(texts, key=lambda name: len(texts[name]))
    key = [f"{name} {texts[name]:.80}" for name in row.table.key if name in texts]
    raise AdminError(
        f"{', '.join([row.table.name, *key])}, column {largest}: the row takes {size:,} bytes, and the server's "
        f"max_allowed_packet allows {limit + _PACKET_HEAD:,}. Have that setting raised above the row's size."
    )
