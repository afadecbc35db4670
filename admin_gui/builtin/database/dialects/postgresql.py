"""PostgreSQL: rows travel by COPY, and change by statements over a staging table."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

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
from admin_gui.builtin.database.dialects.postgresql_values import (
    spell_out_of_range,
    text_expression,
)
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text, mapped

#: Fewer rows than this are not worth a staging table.
FEW = 50
_STAGE = "pg_temp.target_adapter_stage"
#: These end with the transaction, after which a pooler may lend the server's connection to someone else.
_SETTINGS = "SET LOCAL TIME ZONE 'UTC'; SET LOCAL jit = off; SET LOCAL work_mem = '32MB'"
_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


class Postgresql(Dialect):
    title, driver, modules, distribution = (
        "PostgreSQL",
        "postgresql+psycopg",
        ("psycopg",),
        "psycopg[binary]",
    )
    causes: ClassVar = {
        Cause.TLS: "certificate verify failed|does not match host name|server does not support SSL|valid client cert"
        "|certificate file|private key file|SSL error|SSL required|certificate authentication failed",
        Cause.PASSWORD: 'authentication failed|no password supplied|pg_hba|role ".*" (does not exist|is not permitted)',
        Cause.DATABASE: r'database ".*" does not exist|no such database',
        Cause.RIGHT: "permission denied for|must be owner|read-only transaction|session is read-only",
        Cause.HOST: "resolve host|translate host|refused|timeout expired|timed out|no route|unreachable|no such file"
        "|name or service|closed the connection|invalid response|system is (start|shutt)ing|terminating connection",
    }
    connect_arguments: ClassVar = {
        "connect_timeout": CONNECT_LIMIT,
        "client_encoding": "utf8",
        "keepalives_idle": 30,
        "application_name": "target-adapter",
        "prepare_threshold": None,
    }
    overlaps = has_zones = True
    keeps_trailing_zeros = True
    longest_name = 63
    reserved_columns = frozenset(["tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"])
    untransacted = r"VACUUM\b|(CREATE|DROP|REINDEX)\b[\w\s]*\bCONCURRENTLY\b"

    def prepare(self, engine: sa.Engine, *, checking: bool) -> None:
        @sa.event.listens_for(engine, "begin")
        def _set_up(connection: sa.Connection) -> None:
            self.run(connection, _SETTINGS)

    def connect(
        self, url: sa.URL, arguments: Sequence[Any], options: dict[str, Any], guard: PlainLoginGuard
    ) -> Any:
        # It imports the driver, which may be missing until Test has said so.
        from admin_gui.builtin.database.dialects.postgresql_login import Login

        return Login(options, guard, self.cause).connect()

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        if is_there:
            return self._holds(
                connection,
                *(sa.func.has_schema_privilege(schema, each) for each in ("USAGE", "CREATE")),
            )
        return self._holds(
            connection, sa.func.has_database_privilege(sa.func.current_database(), "CREATE")
        )

    def may_write(self, connection: sa.Connection, table: SqlTable, right: str) -> bool:
        return self._holds(connection, sa.func.has_table_privilege(table.sql, right))

    def _holds(self, connection: sa.Connection, *conditions: Any) -> bool:
        is_writable = sa.func.current_setting("transaction_read_only") == "off"
        return all(connection.execute(sa.select(is_writable, *conditions)).one())

    def cancel(self, connection: Any) -> None:
        connection.cancel_safe(timeout=CONNECT_LIMIT)

    def fold(self, name: str) -> str:
        return re.sub("[A-Z]+", lambda found: found[0].lower(), name)  # it folds no other letters

    def capacity(self, kind: Type) -> Capacity:
        if isinstance(kind, postgresql.DOMAIN):
            return self.capacity(kind.data_type)
        if isinstance(kind, postgresql.MONEY):
            return Capacity(ValueKind.DECIMAL, 17, 2)
        if isinstance(kind, sa.ARRAY):
            return Capacity(ValueKind.ARRAY, item=self.capacity(kind.item_type))
        if isinstance(kind, postgresql.INTERVAL):
            has_seconds = (kind.fields or "second").lower().endswith("second")
            return Capacity(ValueKind.INTERVAL, scale=kind.precision if has_seconds else -1)
        return (
            super()
            .capacity(kind)
            ._replace(takes_nan=True, takes_nul=False, spell_out_of_range=spell_out_of_range)
        )

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> Type | None:
        if capacity.kind == ValueKind.DECIMAL:
            digits = (capacity.size or 0) + (capacity.scale or 0)
            return (
                sa.NUMERIC(digits, capacity.scale) if is_exact and digits <= 1000 else sa.NUMERIC()
            )
        if capacity.kind in (ValueKind.TIME, ValueKind.TIMESTAMP):
            return (sa.TIME if capacity.kind == ValueKind.TIME else sa.TIMESTAMP)(
                timezone=capacity.is_zoned
            )
        return super()._type(capacity, is_exact, is_key)

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> list[str]:
        name = self.quote(old.name)
        statement = f"ALTER TABLE {table.sql} ALTER COLUMN {name} TYPE {self.type_name(new)}"
        if new.capacity.kind != ValueKind.STRING or old.capacity.kind == ValueKind.STRING:
            return [statement]
        statement += f" USING {text_expression(name, old.capacity)}"
        if old.capacity.kind == ValueKind.FLOAT:
            return [
                "SET LOCAL extra_float_digits = 3",
                statement,
            ]  # the server may be set to round them
        return [statement]

    def for_copying(self, column: SqlColumn) -> tuple[str, SqlColumn]:
        return f"CAST({self.quote(column.name)} AS text)", column._replace(
            capacity=Capacity(ValueKind.OTHER)
        )

    def insert(self, connection: sa.Connection, rows: TableRows) -> None:
        self._copy(connection, rows.table.sql, rows)

    def delete(self, connection: sa.Connection, rows: TableRows) -> None:
        if not self._wants_stage(connection, rows):
            super().delete(connection, rows)
        elif self._may_hold(connection, rows):
            with self._staged(connection, rows) as match:
                self.run(
                    connection, f"DELETE FROM {rows.table.sql} t USING {_STAGE} s WHERE {match}"
                )

    def upsert(self, connection: sa.Connection, rows: TableRows) -> None:
        table, names = rows.table.sql, self.listed(rows.columns)
        if not self._wants_stage(connection, rows):
            self._upsert_singly(connection, rows)
        elif not self._may_hold(connection, rows):
            self.insert(connection, rows)
        else:
            with self._staged(connection, rows) as match:
                rest, found = self.listed(rows.columns[rows.keys :], "{0} = s.{0}"), None
                if rest:
                    found = self.run(
                        connection, f"UPDATE {table} t SET {rest} FROM {_STAGE} s WHERE {match}"
                    )
                absent = (
                    "" if found == 0 else f" WHERE NOT EXISTS (SELECT FROM {table} t WHERE {match})"
                )
                insert = f"INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE SELECT {names} FROM {_STAGE} s"
                self.run(connection, insert + absent)

    def _wants_stage(self, connection: sa.Connection, rows: TableRows) -> bool:
        if rows.size >= FEW and "may_stage" not in connection.info:
            right = sa.func.has_database_privilege(sa.func.current_database(), "TEMPORARY")
            connection.info["may_stage"] = self._holds(connection, right)
        return rows.size >= FEW and connection.info["may_stage"]

    @contextlib.contextmanager
    def _staged(self, connection: sa.Connection, rows: TableRows) -> Iterator[str]:
        """Gives the condition that joins the staging table `s` to the table `t`."""
        names = self.listed(rows.columns)
        self.run(
            connection,
            f"CREATE TABLE {_STAGE} AS SELECT {names} FROM {rows.table.sql} WITH NO DATA",
        )
        self._copy(connection, _STAGE, rows)
        keys = rows.columns[: rows.keys]
        # With no statistics on the staging table, the planner would read the whole table for each slice.
        is_indexed = set(rows.table.key[: rows.keys]) == {each.name for each in keys}
        joins = "SET LOCAL enable_hashjoin = {0}; SET LOCAL enable_mergejoin = {0}"
        self.run(connection, joins.format("off" if is_indexed else "DEFAULT"))
        yield self.listed(keys, "t.{0} = s.{0}", " AND ")
        self.run(connection, f"DROP TABLE {_STAGE}; {joins.format('DEFAULT')}")

    def encode(self, rows: TableRows) -> bytes:
        width = len(rows.columns)
        cells: list[Any] = [None] * (width * rows.size)
        for place, column in enumerate(rows.columns):
            cells[place::width] = _copy_cells(column, rows.values[place])
        return (("\t".join(["%s"] * width) + "\n") * rows.size % tuple(cells)).encode()

    def _copy(self, connection: sa.Connection, table: str, rows: TableRows) -> None:
        statement = f"COPY {table} ({self.listed(rows.columns)}) FROM STDIN"
        with (
            contextlib.closing(connection.connection.cursor()) as cursor,
            cursor.copy(statement) as copy,
        ):
            copy.write(rows.encoded or self.encode(rows))

    def _bound(self, column: SqlColumn, values: list[Any]) -> list[Any]:
        # Text has no type until the server gives it the column's.
        return mapped(as_text, values) if column.capacity.kind == ValueKind.OTHER else values


def _copy_cells(column: SqlColumn, values: list[Any]) -> list[Any]:
    """Values whose `str` is COPY's text."""
    kind = column.capacity.kind
    if kind == ValueKind.BYTES:
        return mapped(lambda value: "\\\\x" + value.hex(), values, "\\N")
    if kind in (ValueKind.STRING, ValueKind.OTHER, ValueKind.ARRAY, ValueKind.INTERVAL):
        values = mapped(as_text, values) if kind == ValueKind.OTHER else values
        whole = "".join(filter(None, values))
        if any(each in whole for each in "\\\t\n\r"):
            return mapped(lambda value: value.translate(_ESCAPES), values, "\\N")
    return ["\\N" if each is None else each for each in values] if column.is_nullable else values
