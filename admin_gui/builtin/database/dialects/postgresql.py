"""Holds the dialect of PostgreSQL, where rows travel by COPY and change from a staging table."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from admin_gui.builtin.database.dialects.base import (
    CONNECT_LIMIT,
    Cause,
    Dialect,
    Encryption,
    PlainLoginGuard,
    Right,
    has_several_hosts,
)
from admin_gui.builtin.database.dialects.column_types import total_digits
from admin_gui.builtin.database.dialects.postgresql_values import (
    copy_text,
    spell_out_of_range,
    text_expression,
)
from admin_gui.builtin.database.dialects.row_statements import open_cursor
from admin_gui.builtin.database.dialects.sql_table import (
    RowSelection,
    SqlColumn,
    SqlTable,
    SqlType,
    TableRows,
)
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text, mapped

#: Fewer rows than this are not worth a staging table.
FEWEST_STAGED_ROWS = 50
_STAGE = "pg_temp.target_adapter_stage"
#: These end with the transaction, after which a pooler may lend the connection to someone else.
_SETTINGS = "SET LOCAL TIME ZONE 'UTC'; SET LOCAL jit = off; SET LOCAL work_mem = '32MB'"
_WHOLE_TABLE_JOINS = "SET LOCAL enable_hashjoin = {0}; SET LOCAL enable_mergejoin = {0}"
#: The server may be set to round floats, and to write dates in a country's order.
_EXACT_OUTPUT = "SET LOCAL extra_float_digits = 3; SET LOCAL datestyle = 'ISO'"
#: Any other is read as text, which is quicker and also holds `infinity`.
_KINDS_READ_AS_THEY_ARE = (
    ValueKind.STRING,
    ValueKind.INTEGER,
    ValueKind.FLOAT,
    ValueKind.BOOLEAN,
    ValueKind.BYTES,
)
_TYPE_OF_COLUMN = """SELECT format_type(atttypid, atttypmod) FROM pg_attribute
    WHERE attrelid = CAST(%s AS regclass) AND attname = %s"""


class Postgresql(Dialect):
    """Writes to PostgreSQL."""

    title = "PostgreSQL"
    driver = "postgresql+psycopg"
    modules = ("psycopg",)
    distribution = "psycopg[binary]"
    causes: ClassVar = {
        Cause.TLS: (
            "certificate verify failed|does not match host name|server does not support SSL"
            "|valid client cert|certificate file|private key file|SSL error|SSL required"
            "|certificate authentication failed"
        ),
        Cause.PASSWORD: (
            "authentication failed|no password supplied|pg_hba"
            '|role ".*" (does not exist|is not permitted)'
        ),
        Cause.DATABASE: 'database ".*" does not exist|no such database',
        Cause.RIGHT: (
            "permission denied for|must be owner|read-only transaction|session is read-only"
        ),
        Cause.HOST: (
            "resolve host|translate host|refused|timeout expired|timed out|no route|unreachable"
            "|no such file|name or service|closed the connection|invalid response"
            "|system is (start|shutt)ing|terminating connection"
        ),
    }
    connect_arguments: ClassVar = {
        "connect_timeout": CONNECT_LIMIT,
        "client_encoding": "utf8",
        "keepalives_idle": 30,
        "application_name": "target-adapter",
        "prepare_threshold": None,
    }
    overlaps = True
    has_zones = True
    keeps_trailing_zeros = True
    longest_name = 63
    most_digits = 1_000
    reserved_columns = frozenset(["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"])
    untransacted = r"VACUUM\b|(CREATE|DROP|REINDEX)\b[\w\s]*\bCONCURRENTLY\b"
    databases_query = """SELECT datname FROM pg_database
        WHERE datallowconn AND NOT datistemplate AND has_database_privilege(oid, 'CONNECT')"""
    common_database = "postgres"
    referred_tables_query = """SELECT relname FROM pg_constraint
        JOIN pg_class ON pg_class.oid = confrelid JOIN pg_namespace n ON n.oid = relnamespace
        WHERE nspname = :schema"""
    #: Whether the user may make a staging table. None until the server has been asked.
    _may_stage: bool | None = None

    # Connecting

    @classmethod
    def completed_url(cls, url: sa.URL, folder: Path) -> sa.URL:
        """Has the driver choose a host that takes writes, since the first may be a standby."""
        if has_several_hosts(url) and "target_session_attrs" not in url.query:
            return url.update_query_dict({"target_session_attrs": "read-write"})
        return url

    def prepare(self, engine: sa.Engine, *, checking: bool) -> None:
        """Makes the target's settings anew in each transaction."""

        @sa.event.listens_for(engine, "begin")
        def _set_up(connection: sa.Connection) -> None:
            self.run(connection, _SETTINGS)

    def connect(
        self, url: sa.URL, arguments: Sequence[Any], options: dict[str, Any], guard: PlainLoginGuard
    ) -> Any:
        """Logs in at the first host that takes the connection."""
        # It imports the driver, which may be missing until Test has said so.
        from admin_gui.builtin.database.dialects.postgresql_login import PostgresqlLogin

        return PostgresqlLogin(options, guard, self.cause).connect()

    def encryption(self, connection: sa.Connection) -> Encryption:
        """Asks the driver, which knows its own connection also where a pooler is in between."""
        driver_connection: Any = connection.connection.driver_connection
        return Encryption.on_if(driver_connection.pgconn.ssl_in_use)

    def cancel(self, connection: Any) -> None:
        """Asks the server to end the statement."""
        connection.cancel_safe(timeout=CONNECT_LIMIT)

    # Rights

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        """Asks for the user's privileges on the schema, or on the database if it is missing."""
        if not is_there:
            return _has_rights(connection, _database_privilege("CREATE"))
        may_use = sa.func.has_schema_privilege(schema, "USAGE")
        may_create = sa.func.has_schema_privilege(schema, "CREATE")
        return _has_rights(connection, may_use, may_create)

    def may_write(self, connection: sa.Connection, table: SqlTable, right: Right) -> bool:
        """Asks for the user's privilege on the table."""
        return _has_rights(connection, sa.func.has_table_privilege(table.sql, str(right)))

    # Names and types

    def fold(self, name: str) -> str:
        """Turns the letters A to Z to lower case, and no others."""
        return re.sub("[A-Z]+", lambda found: found[0].lower(), name)

    def capacity(self, sql_type: SqlType) -> Capacity:
        """Returns what a column holds. Numbers may be NaN, and text has no NUL."""
        if isinstance(sql_type, postgresql.DOMAIN):
            return self.capacity(sql_type.data_type)
        if isinstance(sql_type, postgresql.MONEY):
            return Capacity(ValueKind.DECIMAL, 17, 2)
        if isinstance(sql_type, sa.ARRAY):
            return Capacity(ValueKind.ARRAY, item=self.capacity(sql_type.item_type))
        if isinstance(sql_type, postgresql.INTERVAL):
            has_seconds = (sql_type.fields or "second").lower().endswith("second")
            scale = sql_type.precision if has_seconds else -1
            return Capacity(ValueKind.INTERVAL, scale=scale)
        capacity = super().capacity(sql_type)
        return capacity._replace(
            takes_nan=True, takes_nul=False, spell_out_of_range=spell_out_of_range
        )

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> SqlType | None:
        if capacity.kind is ValueKind.TIME:
            return sa.TIME(timezone=capacity.is_zoned)
        if capacity.kind is ValueKind.TIMESTAMP:
            return sa.TIMESTAMP(timezone=capacity.is_zoned)
        return super()._type(capacity, is_exact, is_key)

    def _decimal_type(self, capacity: Capacity, is_exact: bool) -> SqlType | None:
        digits = total_digits(capacity)
        if is_exact and digits <= self.most_digits:
            return sa.NUMERIC(digits, capacity.scale)
        return sa.NUMERIC()

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> list[str]:
        """Alters the column, with an expression that spells the values if it becomes text."""
        name = self.quote(old.name)
        statement = f"ALTER TABLE {table.sql} ALTER COLUMN {name} TYPE {self.type_name(new)}"
        if new.capacity.kind is not ValueKind.STRING or old.capacity.kind is ValueKind.STRING:
            return [statement]
        statement += f" USING {text_expression(name, old.capacity)}"
        if old.capacity.kind is ValueKind.FLOAT:
            # The server may be set to round them.
            return ["SET LOCAL extra_float_digits = 3", statement]
        return [statement]

    def retyping(
        self, connection: sa.Connection, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> list[str]:
        """Alters the column, which keeps its place and its indexes."""
        change = f"ALTER COLUMN {self.quote(old.name)} TYPE {self.type_name(new)} USING NULL"
        return [f"ALTER TABLE {table.sql} {change}"]

    # Rows

    def for_copying(self, column: SqlColumn) -> tuple[str, SqlColumn]:
        """Copies values as the server's own text."""
        selected = f"CAST({self.quote(column.name)} AS text)"
        return selected, column._replace(capacity=Capacity(ValueKind.OTHER))

    def scan(
        self, connection: sa.Connection, selection: RowSelection, count: int
    ) -> Generator[list[Any], None, None]:
        """Yields the rows. The server reads the next while the caller works on these."""
        chunks = super().scan(connection, selection, count)
        with contextlib.closing(chunks), ThreadPoolExecutor(1, "scan") as thread:
            coming = thread.submit(next, chunks, None)
            while rows := coming.result():
                coming = thread.submit(next, chunks, None)
                yield rows

    def first_rows(
        self, connection: sa.Connection, selection: RowSelection, count: int
    ) -> list[Any]:
        """Returns the rows in one exchange with the server, where a cursor would take several."""
        with open_cursor(connection) as cursor:
            cursor.execute(f"{_EXACT_OUTPUT}; {self._ordered_query(selection)} LIMIT {count:d}")
            while cursor.nextset():
                continue
            return self._fetched(cursor.fetchall())

    def _streaming_cursor(self, connection: sa.Connection) -> AbstractContextManager[Any]:
        self.run(connection, _EXACT_OUTPUT)
        return contextlib.closing(connection.connection.cursor("target_adapter_scan"))

    def _for_comparing(self, column: SqlColumn) -> str:
        name = self.quote(column.name)
        if column.capacity.kind in _KINDS_READ_AS_THEY_ARE:
            return name
        if column.capacity.kind is ValueKind.DECIMAL:
            name = f"CAST({name} AS numeric)"  # money has a currency sign
        return f"CAST({name} AS text)"

    def respells(self, column: SqlColumn) -> bool:
        """Tells whether the column is of a type that only the server can read."""
        return column.capacity.kind in (ValueKind.OTHER, ValueKind.ARRAY, ValueKind.INTERVAL)

    def respelt(
        self, connection: sa.Connection, table: SqlTable, column: SqlColumn, values: list[Any]
    ) -> list[Any]:
        """Has the server read each value as the column's type. One that it refuses stays."""
        self.run(connection, _EXACT_OUTPUT)
        place = (table.sql, column.name)
        type_name = connection.exec_driver_sql(_TYPE_OF_COLUMN, place).scalar_one()
        return self._cast(connection, mapped(as_text, values), type_name.replace("%", "%%"))

    def _cast(self, connection: sa.Connection, texts: list[Any], type_name: str) -> list[Any]:
        statement = (
            f"SELECT CAST(CAST(sent AS {type_name}) AS text) "
            "FROM unnest(CAST(%s AS text[])) WITH ORDINALITY AS s (sent, place) ORDER BY place"
        )
        try:
            with connection.begin_nested():
                return list(connection.exec_driver_sql(statement, (texts,)).scalars())
        except (sa.exc.DataError, sa.exc.IntegrityError):
            if len(texts) == 1:
                return texts
        middle = len(texts) // 2
        first_half = self._cast(connection, texts[:middle], type_name)
        return first_half + self._cast(connection, texts[middle:], type_name)

    @property
    def writes_in_bulk(self) -> bool:
        """It does, unless the server has said that the user may make no staging table."""
        return self._may_stage is not False

    def encoded_ahead(self, rows: TableRows) -> TableRows:
        """Adds the text for COPY, and lets go of the values that nothing will ask for."""
        encoded = rows._replace(encoded=copy_text(rows))
        if self._may_stage and rows.size >= FEWEST_STAGED_ROWS:
            return encoded._replace(values=rows.values[:1])
        return encoded

    def insert(self, connection: sa.Connection, rows: TableRows) -> None:
        """Adds the rows by COPY."""
        self._copy(connection, rows.table.sql, rows)

    def delete(self, connection: sa.Connection, rows: TableRows) -> None:
        """Removes many rows in one statement, and a few singly."""
        if not self._wants_stage(connection, rows):
            super().delete(connection, rows)
        elif self._may_hold(connection, rows):
            with self._staged(connection, rows) as join:
                statement = f"DELETE FROM {rows.table.sql} t USING {_STAGE} s WHERE {join}"
                self.run(connection, statement)

    def upsert(self, connection: sa.Connection, rows: TableRows) -> None:
        """Upserts many rows in two statements, and a few singly."""
        if not self._wants_stage(connection, rows):
            self._upsert_singly(connection, rows)
        elif self._may_hold(connection, rows):
            self._upsert_staged(connection, rows)
        else:
            self.insert(connection, rows)

    def _wants_stage(self, connection: sa.Connection, rows: TableRows) -> bool:
        if rows.size < FEWEST_STAGED_ROWS:
            return False
        if self._may_stage is None:
            self._may_stage = _has_rights(connection, _database_privilege("TEMPORARY"))
        return self._may_stage

    def _upsert_staged(self, connection: sa.Connection, rows: TableRows) -> None:
        table = rows.table.sql
        names = self.listed(rows.columns)
        insert = (
            f"INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE SELECT {names} FROM {_STAGE} s"
        )
        with self._staged(connection, rows) as join:
            may_have_some = True
            if rows.other_columns:
                assignments = self.listed(rows.other_columns, "{0} = s.{0}")
                update = f"UPDATE {table} t SET {assignments} FROM {_STAGE} s WHERE {join}"
                may_have_some = self.run(connection, update) != 0
            if may_have_some:
                insert += f" WHERE NOT EXISTS (SELECT FROM {table} t WHERE {join})"
            self.run(connection, insert)

    @contextlib.contextmanager
    def _staged(self, connection: sa.Connection, rows: TableRows) -> Iterator[str]:
        """Copies the rows to a table `s`, and gives the condition that joins it to theirs, `t`."""
        selection = f"SELECT {self.listed(rows.columns)} FROM {rows.table.sql}"
        self.run(connection, f"CREATE TABLE {_STAGE} AS {selection} WITH NO DATA")
        self._copy(connection, _STAGE, rows)
        key_names = {column.name for column in rows.key_columns}
        if set(rows.table.key[: rows.keys]) == key_names:
            # With no statistics on `s`, the planner would pass over the index and read all of `t`.
            self.run(connection, _WHOLE_TABLE_JOINS.format("off"))
        yield self.listed(rows.key_columns, "t.{0} = s.{0}", " AND ")
        self.run(connection, f"DROP TABLE {_STAGE}; {_WHOLE_TABLE_JOINS.format('DEFAULT')}")

    def _copy(self, connection: sa.Connection, table: str, rows: TableRows) -> None:
        statement = f"COPY {table} ({self.listed(rows.columns)}) FROM STDIN"
        with open_cursor(connection) as cursor, cursor.copy(statement) as copy:
            copy.write(rows.encoded or copy_text(rows))

    def _bound(self, column: SqlColumn, values: list[Any]) -> list[Any]:
        if column.capacity.kind is ValueKind.OTHER:
            # Text has no type until the server gives it the column's.
            return mapped(as_text, values)
        return values


def _database_privilege(privilege: str) -> sa.ColumnElement[Any]:
    return sa.func.has_database_privilege(sa.func.current_database(), privilege)


def _has_rights(connection: sa.Connection, *conditions: sa.ColumnElement[Any]) -> bool:
    """Tells whether the conditions hold, on a connection that may write at all."""
    is_writable = sa.func.current_setting("transaction_read_only") == "off"
    return all(connection.execute(sa.select(is_writable, *conditions)).one())
