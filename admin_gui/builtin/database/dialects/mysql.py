"""Holds the dialect of MariaDB and MySQL."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import timedelta
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from admin_gui.builtin.database.dialects import mysql_wide_tables, mysql_widening
from admin_gui.builtin.database.dialects.base import (
    CONNECT_LIMIT,
    Cause,
    Dialect,
    Encryption,
    PlainLoginGuard,
)
from admin_gui.builtin.database.dialects.column_types import decimal_capacity, signed_span
from admin_gui.builtin.database.dialects.row_statements import open_cursor
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable, SqlType, TableRows
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text, mapped
from admin_gui.sdk import AdminError
from admin_gui.sdk.temporal import OutOfRange

#: Characters in one statement of many rows, unless the server's max_allowed_packet allows fewer.
_STATEMENT_CHARACTERS = 900_000
_CHARACTER_BYTES = 4
#: What a packet holds beside its statement.
_PACKET_HEAD = 8
#: From 1,000 values on, MariaDB may turn a list into a subquery and read the whole table.
_KEYS_IN_ONE_DELETE = 900
_ROW_TOO_LARGE = 1118
_MOST_SCALE = 30
_LONGEST_TIME = timedelta(hours=838, minutes=59, seconds=59)
_INTEGER_BITS = {"TINYINT": 8, "SMALLINT": 16, "MEDIUMINT": 24, "BIGINT": 64}
#: The bytes of a TEXT or a BLOB, by what stands before that word.
_LARGE_OBJECT_BYTES = {"TINY": 2**8 - 1, "": 2**16 - 1, "MEDIUM": 2**24 - 1, "LONG": None}
_ENGINE_WITHOUT_TRANSACTIONS = """SELECT engine
    FROM information_schema.tables JOIN information_schema.engines USING (engine)
    WHERE table_schema = COALESCE(%s, DATABASE()) AND table_name = %s AND transactions = 'NO'"""


class Mysql(Dialect):
    """Writes to MariaDB or MySQL."""

    title = "MariaDB or MySQL"
    driver = "mysql+pymysql"
    modules = ("pymysql",)
    distribution = "PyMySQL"
    causes: ClassVar = {
        Cause.TLS: r"\((2026|3159),|\(2003,.*\[SSL|\[SSL: \w*ALERT",
        Cause.PASSWORD: r"\((1045|1698|1130|1820|1862|3118|3955|4150|4151),",
        Cause.DATABASE: r"\(1049,",
        Cause.RIGHT: r"\((1044|1142|1143|1227|1290),",
        Cause.HOST: r"\((2002|2003|2005|2006|2013|1053|1927),|Packet sequence",
    }
    connect_arguments: ClassVar = {"connect_timeout": CONNECT_LIMIT, "charset": "utf8mb4"}
    session_statements = (
        # Whatever the server's mode: no value is cut or replaced, and a key of 0 stays 0.
        "SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION',"
        " time_zone = '+00:00'",
    )
    commits_on_ddl = True
    longest_name = 64
    unfit_in_names = r"[\0\U00010000-\U0010ffff]|\s\Z"
    most_digits = 65
    databases_query = """SELECT schema_name FROM information_schema.schemata
        WHERE schema_name NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys')"""
    referred_tables_query = """SELECT referenced_table_name
        FROM information_schema.referential_constraints WHERE unique_constraint_schema = :schema"""
    #: Set if the server refuses a table whose longest possible row has more bytes.
    _row_limit: int | None = None

    # Connecting

    def prepare(self, engine: sa.Engine, *, checking: bool) -> None:
        """Sets up each connection, and reads the server's limits."""
        super().prepare(engine, checking=checking)
        sa.event.listen(engine, "connect", self._read_limits)

    def _read_limits(self, driver_connection: Any, _: object) -> None:
        with contextlib.closing(driver_connection.cursor()) as cursor:
            # MySQL asks a right for this, and `mysql_wide_tables` does without.
            with contextlib.suppress(self.sqlalchemy_dialect.loaded_dbapi.OperationalError):
                cursor.execute("SET innodb_strict_mode = OFF")
            cursor.execute("SELECT @@max_allowed_packet, @@innodb_strict_mode, @@innodb_page_size")
            packet_bytes, is_strict, page_bytes = cursor.fetchone()
        driver_connection.max_allowed_packet = packet_bytes
        self._row_limit = None
        if is_strict:
            self._row_limit = mysql_wide_tables.row_limit(page_bytes)

    def connect(
        self, url: sa.URL, arguments: Sequence[Any], options: dict[str, Any], guard: PlainLoginGuard
    ) -> Any:
        """Logs in with the TLS that the URL asks for."""
        # It imports the driver, which may be missing until Test has said so.
        from admin_gui.builtin.database.dialects import mysql_login

        return mysql_login.connect(options, url.query, guard)

    def encryption(self, connection: sa.Connection) -> Encryption:
        """Asks the driver, whose `ssl` the login has turned off if it went without."""
        driver_connection: Any = connection.connection.driver_connection
        return Encryption.on_if(bool(driver_connection.ssl))

    def advice(self, message: str) -> str:
        """Returns the way on for a table or a row that is too wide."""
        if not message.startswith(f"({_ROW_TOO_LARGE},"):
            return ""
        if self._row_limit:
            return (
                "To make or alter a table of so many columns, the user needs the right "
                "SESSION_VARIABLES_ADMIN. Have it granted, or name fewer fields in Columns."
            )
        return "The server holds no row of so many values. Name fewer fields in Columns."

    # Rights

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        """Has the server check the statements that make and change a table."""
        table = f"{self.quote(schema)}.target_adapter_positions"
        statements = (
            f"CREATE TABLE {table} (a INT)",
            f"INSERT INTO {table} VALUES ()",
            f"DELETE FROM {table}",
        )
        return all(self._is_allowed(connection, statement) for statement in statements)

    def _is_allowed(self, connection: sa.Connection, statement: str) -> bool:
        # Preparing a statement checks the rights, and runs nothing.
        literal = statement.replace("\\", "\\\\").replace("'", "''")
        return super()._is_allowed(connection, f"PREPARE target_adapter FROM '{literal}'")

    # Tables that exist

    def refusal(self, connection: sa.Connection, schema: str | None, table: str) -> str:
        """Refuses a table whose engine has no transactions."""
        engine = connection.exec_driver_sql(_ENGINE_WITHOUT_TRANSACTIONS, (schema, table)).scalar()
        if not engine:
            return ""
        return f"its engine {engine} has no transactions. Change it to InnoDB"

    def has_other_unique(self, inspector: sa.Inspector, table: str, schema: str | None) -> bool:
        """Looks for any unique index, since ON DUPLICATE KEY cannot name the one it means."""
        return any(index["unique"] for index in inspector.get_indexes(table, schema))

    def column_name(self, reflected: str) -> str:
        """Undoes the doubled quotes, which reflection leaves as SHOW CREATE TABLE has them."""
        return reflected.replace("``", "`")

    def name_length(self, name: str) -> int:
        """Counts characters, and not bytes."""
        return len(name)

    # Types

    def capacity(self, sql_type: SqlType) -> Capacity:
        """Returns what a column holds, also for the sizes of numbers and texts that SQL lacks."""
        capacity = super().capacity(sql_type)
        type_name = type(sql_type).__name__
        if capacity.kind is ValueKind.INTEGER:
            return _integer_capacity(sql_type)
        if isinstance(sql_type, mysql.FLOAT | mysql.DOUBLE | mysql.REAL):
            return _float_capacity(sql_type.precision, sql_type.scale, type_name == "FLOAT")
        if capacity.kind in (ValueKind.TIME, ValueKind.TIMESTAMP):
            scale = getattr(sql_type, "fsp", None) or 0
            return Capacity(capacity.kind, scale=scale, spell_out_of_range=_spell_long_time)
        if type_name.endswith(("TEXT", "BLOB")) and type_name[:-4] in _LARGE_OBJECT_BYTES:
            return _large_object_capacity(sql_type)
        if isinstance(sql_type, mysql.SET):
            return Capacity(ValueKind.OTHER)
        return capacity

    def as_made(self, column: SqlColumn) -> SqlColumn:
        """Takes a TINYINT for a boolean, since BOOL is another name for it."""
        if isinstance(column.type, mysql.TINYINT):
            return column._replace(capacity=Capacity(ValueKind.BOOLEAN))
        return column

    def fit_row(self, columns: list[SqlColumn], values: Mapping[str, list[Any]]) -> list[SqlColumn]:
        """Makes some texts short, if the server would refuse the table otherwise."""
        if not self._row_limit:
            return columns
        names = mysql_wide_tables.texts_to_shorten(columns, values, self._row_limit)
        fitted = []
        for column in columns:
            if column.name in names:
                column = self._with_type(column, sa.VARCHAR(mysql_wide_tables.SHORT_TEXT))
            fitted.append(column)
        return fitted

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> SqlType | None:
        match capacity.kind:
            case ValueKind.DECIMAL if (capacity.scale or 0) > _MOST_SCALE:
                return None
            case ValueKind.TIME if not capacity.is_zoned:
                return mysql.TIME(fsp=6)
            case ValueKind.TIMESTAMP:
                return mysql.DATETIME(fsp=6)
            case ValueKind.BYTES if is_key:
                return sa.VARBINARY(max(255, capacity.size or 0))
            case ValueKind.BYTES:
                return mysql.LONGBLOB()
        return super()._type(capacity, is_exact, is_key)

    def _text_type(self, length: int, is_exact: bool, is_key: bool) -> SqlType:
        if is_exact:
            return sa.VARCHAR(length)
        if is_key:
            # An index takes 768 characters in all.
            with_room = min(2 * length, 750)
            return sa.VARCHAR(max(128, length, with_room))
        return mysql.LONGTEXT()

    # Changes of tables

    def creation(self, table: SqlTable) -> list[str]:
        """Makes a very wide table in two steps, if the server would refuse it in one."""
        lengths = {}
        if self._row_limit:
            lengths = mysql_wide_tables.lengthened_later(table, self._row_limit)
        if not lengths:
            return super().creation(table)
        definitions = {name: mysql_wide_tables.first_definition(lengths[name]) for name in lengths}
        return [
            self._create_table(table, definitions),
            mysql_wide_tables.lengthening(self, table.sql, lengths),
        ]

    def _table_options(self, table: SqlTable) -> str:
        # In the default collations "a", "A" and "a " are one key.
        collation = "utf8mb4_nopad_bin"
        is_mariadb = getattr(self.sqlalchemy_dialect, "is_mariadb", False)
        if self.sqlalchemy_dialect.server_version_info and not is_mariadb:
            collation = "utf8mb4_0900_bin"
        return f" ENGINE=InnoDB CHARSET=utf8mb4 COLLATE={collation}"

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> list[str]:
        """Alters the column, by way of a spare one if its values must be spelt anew."""
        new = new._replace(is_nullable=old.is_nullable)
        becomes_text = new.capacity.kind is ValueKind.STRING
        if becomes_text and old.capacity.kind not in mysql_widening.PLAIN_KINDS:
            return mysql_widening.statements(self, table, old, new)
        return [f"ALTER TABLE {table.sql} MODIFY {self.quote(old.name)} {self.definition(new)}"]

    def retyping(
        self, connection: sa.Connection, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> list[str]:
        """Alters the column, which keeps its place and its indexes."""
        change = f"MODIFY {self.quote(old.name)} {self.definition(new)}"
        return [self._erasing(table, old), f"ALTER TABLE {table.sql} {change}"]

    def finish_widenings(
        self, connection: sa.Connection, schema: str | None, tables: Collection[str]
    ) -> None:
        """Completes the changes that take several statements, each of which commits."""
        if tables:
            mysql_wide_tables.finish(self, connection, schema, tables)
            mysql_widening.finish(self, connection, schema, tables)

    # Rows

    def for_copying(self, column: SqlColumn) -> tuple[str, SqlColumn]:
        """Copies dates and times as text, and floats with all their digits."""
        selected = self.quote(column.name)
        if column.capacity.kind in (ValueKind.DATE, ValueKind.TIME, ValueKind.TIMESTAMP):
            selected = f"CAST({selected} AS CHAR)"
        elif isinstance(column.type, mysql.FLOAT):
            selected = f"{selected} + 0e0"  # the server sends only six digits of a FLOAT
        return selected, column._replace(capacity=Capacity(ValueKind.OTHER))

    def _streaming_cursor(self, connection: sa.Connection) -> AbstractContextManager[Any]:
        unbuffered = self.sqlalchemy_dialect.loaded_dbapi.cursors.SSCursor
        return contextlib.closing(connection.connection.cursor(unbuffered))

    def _for_comparing(self, column: SqlColumn) -> str:
        if isinstance(column.type, mysql.BIT):
            return f"{self.quote(column.name)} + 0"
        return super()._for_comparing(column)

    def insert(self, connection: sa.Connection, rows: TableRows) -> None:
        """Adds many rows with each statement."""
        self._run_with_list(connection, self._insert_head(rows), rows, "")

    def upsert(self, connection: sa.Connection, rows: TableRows) -> None:
        """Upserts with ON DUPLICATE KEY, where only the key can conflict."""
        if not self._conflicts_only_by_key(rows):
            self._upsert_singly(connection, rows)
            return
        assignments = self.listed(rows.other_columns or rows.columns, "{0} = VALUES({0})")
        tail = f" ON DUPLICATE KEY UPDATE {assignments}"
        self._run_with_list(connection, self._insert_head(rows), rows, tail)

    def delete(self, connection: sa.Connection, rows: TableRows) -> None:
        """Removes many rows with each statement."""
        if not self._may_hold(connection, rows):
            return
        head = f"DELETE FROM {rows.table.sql} WHERE ({self.listed(rows.columns)}) IN ("
        for start in range(0, rows.size, _KEYS_IN_ONE_DELETE):
            part = rows.part(start, start + _KEYS_IN_ONE_DELETE)
            self._run_with_list(connection, head, part, ")")

    def _insert_head(self, rows: TableRows) -> str:
        return f"INSERT INTO {rows.table.sql} ({self.listed(rows.columns)}) VALUES "

    def _run_with_list(
        self, connection: sa.Connection, head: str, rows: TableRows, tail: str
    ) -> None:
        """Runs statements that each list as many rows as fit between the head and the tail."""
        texts = self._rows_as_literals(connection, rows)
        packet_characters = _packet_limit(connection) // _CHARACTER_BYTES
        characters = min(_STATEMENT_CHARACTERS, packet_characters - len(head) - len(tail))
        longest_row = max(map(len, texts)) + len("(),")
        count = max(1, characters // longest_row)
        for start in range(0, len(texts), count):
            listed = "),(".join(texts[start : start + count])
            statement = f"{head}({listed}){tail}"
            if count == 1:
                _refuse_oversized(connection, statement, rows.part(start, start + 1))
            self.run(connection, statement)

    def _rows_as_literals(self, connection: sa.Connection, rows: TableRows) -> list[str]:
        """Spells the values column by column, which is faster than the driver's way."""
        literals = []
        for column, values in zip(rows.columns, rows.values, strict=True):
            spell = connection.connection.escape
            if column.capacity.kind is ValueKind.INTEGER:
                spell = str
            literals.append(mapped(spell, self._bound(column, values), "NULL"))
        return list(map(",".join, zip(*literals, strict=True)))

    def _run_for_each(
        self, connection: sa.Connection, statement: str, rows: TableRows, order: Sequence[int]
    ) -> int:
        """Runs the statement for each row, as the driver would, but with a look at its size."""
        marked = self._marked(statement)
        count = 0
        with open_cursor(connection) as cursor:
            for number, values in enumerate(self._parameters(rows, order)):
                filled = cursor.mogrify(marked, values)
                _refuse_oversized(connection, filled, rows.part(number, number + 1))
                count += cursor.execute(filled)
        return count

    def _bound(self, column: SqlColumn, values: list[Any]) -> list[Any]:
        if isinstance(column.type, sa.Enum | mysql.SET):
            # A number would pick a member by its place.
            return mapped(as_text, values)
        return values


def _integer_capacity(sql_type: SqlType) -> Capacity:
    bits = _INTEGER_BITS.get(type(sql_type).__name__, 32)
    if getattr(sql_type, "unsigned", False):
        return Capacity(ValueKind.INTEGER, span=range(2**bits))
    return Capacity(ValueKind.INTEGER, span=signed_span(bits))


def _float_capacity(precision: int | None, scale: int | None, is_single: bool) -> Capacity:
    if precision and scale is not None:
        digits = 6 if is_single else 15
        return decimal_capacity(precision, scale)._replace(digits=digits)
    size = 4 if is_single else 8
    return Capacity(ValueKind.FLOAT, size)


def _large_object_capacity(sql_type: SqlType) -> Capacity:
    type_name = type(sql_type).__name__
    kind = ValueKind.BYTES if type_name.endswith("BLOB") else ValueKind.STRING
    size = _LARGE_OBJECT_BYTES[type_name[:-4]]
    if size is None or getattr(sql_type, "charset", None) == "latin1":
        return Capacity(kind, size)
    return Capacity(kind, size, encoding="utf-8")


def _spell_long_time(value: OutOfRange, capacity: Capacity) -> str | None:
    if capacity.kind is ValueKind.TIME and abs(value.as_timedelta()) <= _LONGEST_TIME:
        return str(value)
    return None


def _packet_limit(connection: sa.Connection) -> int:
    return int(connection.connection.max_allowed_packet) - _PACKET_HEAD


def _refuse_oversized(connection: sa.Connection, statement: str, row: TableRows) -> None:
    """Raises for a statement at which the server would close the connection without a word."""
    limit = _packet_limit(connection)
    if len(statement) * _CHARACTER_BYTES <= limit:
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
    place = ", ".join([row.table.name, *key, f"column {largest}"])
    raise AdminError(
        f"{place}: the row takes {size:,} bytes, and the server's max_allowed_packet allows "
        f"{limit + _PACKET_HEAD:,}. Have that setting raised above the row's size."
    )
