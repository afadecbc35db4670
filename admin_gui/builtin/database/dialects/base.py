"""What differs from one database to the next: names, types, statements and errors. The defaults are standard SQL."""

from __future__ import annotations

import contextlib
import enum
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn
from sqlalchemy.types import TypeEngine

from admin_gui.builtin.database.values.column_capacity import (
    SPARE_DIGITS,
    Capacity,
    ValueKind,
    text_length,
)

Type = TypeEngine[Any]
#: Seconds. Less than the limit on a start, so that the driver's own reason is what the operator reads.
CONNECT_LIMIT = 10
#: Is given the hosts to which the password itself is about to go without TLS, and how to encrypt the connection.
#: It raises `AdminError` unless that is allowed.
PlainLoginGuard = Callable[[Iterable[str], str], None]
#: A statement, or work that no statement can do.
DdlStep = str | Callable[[sa.Connection], None]


class Cause(enum.StrEnum):
    """What the operator has to mend, for an error of the driver."""

    HOST = "host"
    TLS = "tls"
    PASSWORD = "password"
    DATABASE = "database"
    RIGHT = "right"


class SqlColumn(NamedTuple):
    name: str
    type: Type
    capacity: Capacity
    is_nullable: bool = True
    #: Whether the database computes its values, so that none may be written.
    is_generated: bool = False
    #: Whether an INSERT may give it a value, but no UPDATE (PostgreSQL's GENERATED ALWAYS AS IDENTITY).
    is_fixed: bool = False


@dataclass
class SqlTable:
    """A table as the database has it."""

    name: str
    #: Quoted, and with its schema.
    sql: str
    columns: dict[str, SqlColumn]
    key: list[str]
    has_other_unique: bool = False


class TableRows(NamedTuple):
    """Values by column. The first `keys` columns identify a record."""

    table: SqlTable
    columns: list[SqlColumn]
    values: list[list[Any]]
    keys: int
    #: The same as the server reads them, if they were encoded ahead.
    encoded: bytes = b""

    def part(self, start: int, end: int | None) -> TableRows:
        return self._replace(values=[each[start:end] for each in self.values], encoded=b"")

    @property
    def size(self) -> int:
        return len(self.values[0]) if self.values else 0


class Dialect:
    title: ClassVar[str]
    #: The dialect and driver as SQLAlchemy names them, the modules of the driver, and what pip installs them from.
    driver: ClassVar[str]
    modules: ClassVar[tuple[str, ...]] = ()
    distribution: ClassVar[str] = ""
    #: For each `Cause`, a pattern that the driver's errors of that cause match. The first that matches counts.
    causes: ClassVar[Mapping[str, str]] = {}
    connect_arguments: ClassVar[Mapping[str, Any]] = {}
    session: ClassVar[tuple[str, ...]] = ()
    commits_on_ddl = False
    #: Whether a wrong database is reported as a failed login.
    hides_database = False
    #: Whether the driver waits for the server in a few long calls, during which the next part can be decoded.
    overlaps = False
    #: Whether a timestamp column of our making takes on a zone once a value has one.
    has_zones = False
    #: Whether a decimal column with no scale gives 2.50 back as 2.50.
    keeps_trailing_zeros = False
    #: Whether it has `stored_spellings`, which costs a query for each key.
    finds_spellings = False
    #: Whether "a" and "a " are equal even in the tables of the target's making.
    ignores_trailing_spaces = False
    longest_name = 128
    unfit_in_names = "\0"
    reserved_columns: frozenset[str] = frozenset()
    most_digits = 38
    table_options = ""
    create_schema: str | None = "CREATE SCHEMA {}"
    #: Statements of preSql and postSql that cannot run in a transaction.
    untransacted = r"(?!)"
    #: Gives each column's digits of a second, where reflection does not.
    fractions_query = ""
    #: A table of one row, for MERGE.
    one_row = "(VALUES (1)) s (one)"
    merge_end = ""
    first_row = "SELECT 1 FROM {} LIMIT 1"

    def __init__(self, dialect: sa.Dialect) -> None:
        self.dialect = dialect

    def prepare(self, engine: sa.Engine, *, checking: bool) -> None:
        """Sets up each connection that the engine makes."""

        @sa.event.listens_for(engine, "connect")
        def _set_up(connection: Any, _: object) -> None:
            with contextlib.closing(connection.cursor()) as cursor:
                for statement in self.session:
                    cursor.execute(statement)
            connection.commit()

    def connect(
        self, url: sa.URL, arguments: Sequence[Any], options: dict[str, Any], guard: PlainLoginGuard
    ) -> Any:
        """Logs in once, with what SQLAlchemy has made of the URL, and returns the driver's connection."""
        return self.dialect.connect(*arguments, **options)

    def cause(self, message: str) -> str | None:
        return next(
            (cause for cause, pattern in self.causes.items() if re.search(pattern, message, re.I)),
            None,
        )

    def advice(self, message: str) -> str:
        """Returns the way on, for an error whose own words point the wrong way."""
        return ""

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        """Whether the user may make tables in the schema, and the schema if it is not there."""
        raise NotImplementedError

    def may_write(self, connection: sa.Connection, table: SqlTable, right: str) -> bool:
        """Whether the user has the right INSERT, UPDATE or DELETE. The statement touches no row."""
        name = self.quote(next(iter(table.columns)))
        statements = {
            "INSERT": f"INSERT INTO {table.sql} ({name}) SELECT {name} FROM {table.sql}",
            "UPDATE": f"UPDATE {table.sql} SET {name} = {name}",
            "DELETE": f"DELETE FROM {table.sql}",
        }
        return self._is_allowed(connection, self._rehearsal(f"{statements[right]} WHERE 1 = 0"))

    def _rehearsal(self, statement: str) -> str:
        return statement

    def _is_allowed(self, connection: sa.Connection, statement: str) -> bool:
        try:
            self.run(connection, statement)
        except self.dialect.loaded_dbapi.Error as error:
            return self.cause(str(error)) != Cause.RIGHT
        return True

    def refusal(self, connection: sa.Connection, schema: str | None, table: str) -> str:
        """Why a table that exists cannot be used, if so."""
        return ""

    def reflect_columns(
        self, inspector: sa.Inspector, table: str, schema: str | None
    ) -> list[ReflectedColumn]:
        """Returns the columns of a table as SQLAlchemy describes them."""
        return inspector.get_columns(table, schema)

    def has_other_unique(self, inspector: sa.Inspector, table: str, schema: str | None) -> bool:
        """Only asked where an upsert cannot name the index that it means."""
        return False

    def cancel(self, connection: Any) -> None:
        """Ends the statement that another thread runs on the driver's connection."""

    # Names

    def fold(self, name: str) -> str:
        """The name that the database makes of it when it is typed without quotes."""
        return name

    def spelled(self, reflected: str) -> str:
        """Reflection turns the upper-case names of DB2 and Oracle to lower case."""
        return str(
            self.dialect.denormalize_name(reflected)
            if self.dialect.requires_name_normalize
            else reflected
        )

    def column_name(self, reflected: str) -> str:
        return self.spelled(reflected)

    def name_length(self, name: str) -> int:
        return len(name.encode())

    def quote(self, name: str) -> str:
        preparer = self.dialect.identifier_preparer
        return (
            preparer.initial_quote
            + name.replace(preparer.final_quote, preparer.final_quote * 2)
            + preparer.final_quote
        )

    def listed(self, columns: Iterable[SqlColumn], pattern: str = "{}", between: str = ", ") -> str:
        return between.join(pattern.format(self.quote(each.name)) for each in columns)

    # Types

    def capacity(self, kind: Type) -> Capacity:
        if isinstance(kind, sa.Integer):
            bits = (
                64
                if isinstance(kind, sa.BigInteger)
                else 16
                if isinstance(kind, sa.SmallInteger)
                else 32
            )
            return Capacity(ValueKind.INTEGER, span=range(-(2 ** (bits - 1)), 2 ** (bits - 1)))
        if isinstance(kind, sa.Float):
            return Capacity(
                ValueKind.FLOAT,
                4 if isinstance(kind, sa.REAL) or (kind.precision or 53) <= 24 else 8,
            )
        if isinstance(kind, sa.Numeric):
            scale = kind.scale or 0
            return (
                Capacity(ValueKind.DECIMAL, kind.precision - scale, scale)
                if kind.precision
                else Capacity(ValueKind.DECIMAL)
            )
        if isinstance(kind, sa.DateTime | sa.Time):
            name = ValueKind.TIME if isinstance(kind, sa.Time) else ValueKind.TIMESTAMP
            return Capacity(
                name, scale=getattr(kind, "precision", None), is_zoned=bool(kind.timezone)
            )
        if isinstance(kind, sa.String) and not isinstance(kind, sa.Enum):
            return Capacity(ValueKind.STRING, kind.length)
        if isinstance(kind, sa.LargeBinary | sa.BINARY | sa.VARBINARY):
            return Capacity(ValueKind.BYTES, kind.length)
        return Capacity(
            ValueKind.BOOLEAN
            if isinstance(kind, sa.Boolean)
            else ValueKind.DATE
            if isinstance(kind, sa.Date)
            else ValueKind.OTHER
        )

    def column(self, name: str, capacity: Capacity, *, is_exact: bool, is_key: bool) -> SqlColumn:
        """A column with that capacity. Unless `is_exact`, the capacity comes from the values so far, and more is left."""
        kind = self._type(capacity, is_exact, is_key)
        if kind is None:
            kind = self._text(text_length(capacity), False, is_key)
        return SqlColumn(name, kind, self.capacity(kind), not is_key)

    def fit_key(self, key: list[SqlColumn], values: Mapping[str, list[Any]]) -> list[SqlColumn]:
        """Gives a key's columns sizes that the database can index. Only those that `values` names may change."""
        return key

    def as_made(self, column: SqlColumn) -> SqlColumn:
        """Returns a column of the target's making with the capacity that it was made for, where its type hides that."""
        return column

    def index_column(self, name: str, *, is_key: bool) -> SqlColumn:
        return SqlColumn(name, sa.INTEGER(), self.capacity(sa.INTEGER()), not is_key)

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> Type | None:
        """None where only text holds such values."""
        if capacity.kind == ValueKind.STRING:
            return self._text(capacity.size or 0, is_exact, is_key)
        if capacity.kind == ValueKind.DECIMAL:
            whole, scale = capacity.size or 0, capacity.scale or 0
            if whole + scale > self.most_digits:
                return None
            if is_exact:
                return sa.DECIMAL(whole + scale, scale)
            return sa.DECIMAL(min(max(whole, SPARE_DIGITS) + scale, self.most_digits), scale)
        if capacity.kind == ValueKind.TIME and capacity.is_zoned:
            return None
        plain: dict[ValueKind, Type] = {
            ValueKind.INTEGER: sa.BIGINT(),
            ValueKind.FLOAT: sa.Double(),
            ValueKind.BOOLEAN: sa.Boolean(),
        }
        plain |= {
            ValueKind.DATE: sa.DATE(),
            ValueKind.TIME: sa.TIME(),
            ValueKind.TIMESTAMP: sa.TIMESTAMP(),
            ValueKind.BYTES: sa.LargeBinary(),
        }
        return plain[capacity.kind]

    def _text(self, length: int, is_exact: bool, is_key: bool) -> Type:
        return sa.VARCHAR(length) if is_exact else sa.TEXT()

    def type_name(self, column: SqlColumn) -> str:
        return column.type.compile(self.dialect)

    # Statements

    def schema_creation(self, connection: sa.Connection | None, schema: str) -> list[str]:
        """Returns the statements that make a schema. Only asked where `create_schema` is set."""
        return [str(self.create_schema).format(self.quote(schema))]

    def creation(self, table: SqlTable) -> str:
        lines = [
            f"{self.quote(each.name)} {self.type_name(each)}{'' if each.is_nullable else ' NOT NULL'}".rstrip()
            for each in table.columns.values()
        ]
        if table.key:
            lines.append(f"PRIMARY KEY ({', '.join(map(self.quote, table.key))})")
        return (
            f"CREATE TABLE {table.sql} (\n    " + ",\n    ".join(lines) + f"\n){self.table_options}"
        )

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> Sequence[DdlStep]:
        """Returns the statements that give a column a wider type. With no connection they are for a script.

        Values that become text must read as `fitting.as_text` spells them. For that, the capacity of `old` tells whether
        its timestamps came with a zone, and the least digits after the point of its decimals (None: as stored).
        """
        raise NotImplementedError

    def finish_widenings(
        self, connection: sa.Connection, schema: str | None, tables: Collection[str]
    ) -> None:
        """Completes what an interrupted `widening` left undone in these tables of the target's making. May commit."""

    def run(self, connection: sa.Connection, statement: str) -> int:
        """Runs text in which nothing is a placeholder, and returns the count of rows."""
        with contextlib.closing(connection.connection.cursor()) as cursor:
            cursor.execute(statement)
            return cursor.rowcount

    def has_rows(
        self, connection: sa.Connection, table: SqlTable, condition: str = "1 = 1"
    ) -> bool:
        with contextlib.closing(connection.connection.cursor()) as cursor:
            cursor.execute(self.first_row.format(f"{table.sql} WHERE {condition}"))
            return bool(cursor.fetchall())

    def _may_hold(self, connection: sa.Connection, rows: TableRows) -> bool:
        """False if one look shows that the table has none of these keys, as in a load, where numbers rise."""
        first, values = rows.columns[0], rows.values[0]
        if first.capacity.kind != ValueKind.INTEGER or rows.table.key[:1] != [first.name]:
            return self.has_rows(connection, rows.table)
        between = f"{self.quote(first.name)} BETWEEN {min(values):d} AND {max(values):d}"
        return self.has_rows(connection, rows.table, f"{between} ORDER BY {self.quote(first.name)}")

    # Rows. In these statements a NUL, which no name holds, stands for a placeholder.

    def query(
        self, connection: sa.Connection, statement: str, columns: list[SqlColumn], values: list[Any]
    ) -> list[Any]:
        """Returns the rows of a SELECT. Each placeholder in it takes the next value, of the next column."""
        bound = [
            self._bound(column, [value])[0] for column, value in zip(columns, values, strict=True)
        ]
        with contextlib.closing(connection.connection.cursor()) as cursor:
            self._declare(cursor, columns)
            cursor.execute(self._marked(statement), tuple(bound))
            return list(cursor.fetchall())

    def stored_spellings(
        self, connection: sa.Connection, keys: TableRows, place: int
    ) -> list[str | None]:
        """Returns for each key the text under which the table has the number at that place of it, if it has."""
        raise NotImplementedError

    def for_copying(self, column: SqlColumn) -> tuple[str, SqlColumn]:
        """Returns what to select of a column, and as which column to write those values back unchanged."""
        return self.quote(column.name), column

    def encode(self, rows: TableRows) -> bytes:
        """Called while the server is busy with earlier rows, so that it need not wait for this."""
        return b""

    def insert(self, connection: sa.Connection, rows: TableRows) -> None:
        self._many(
            connection,
            f"INSERT INTO {rows.table.sql} {self._values(rows)}",
            rows,
            range(len(rows.columns)),
        )

    def delete(self, connection: sa.Connection, rows: TableRows) -> None:
        if rows.size == 1 or self._may_hold(connection, rows):
            self._many(
                connection,
                f"DELETE FROM {rows.table.sql} WHERE {self._match(rows)}",
                rows,
                range(rows.keys),
            )

    def move(self, connection: sa.Connection, rows: TableRows) -> None:
        """The columns are the key twice: as it was, and as it is now."""
        self._many(connection, self._update(rows), rows, self._keys_last(rows))

    def upsert(self, connection: sa.Connection, rows: TableRows) -> None:
        """Never a delete and an insert: the operator's own columns and foreign keys must outlast an update."""
        keys, rest = range(rows.keys), range(rows.keys, len(rows.columns))
        update = f" WHEN MATCHED THEN UPDATE SET {self._assignments(rows)}" if rest else ""
        match = self.listed(rows.columns[: rows.keys], "t.{} = \0", " AND ")
        statement = f"MERGE INTO {rows.table.sql} t USING {self.one_row} ON ({match}){update}"
        statement += f" WHEN NOT MATCHED THEN INSERT {self._values(rows)}{self.merge_end}"
        self._many(connection, statement, rows, [*keys, *rest] * 2)

    def _upsert_singly(self, connection: sa.Connection, rows: TableRows) -> None:
        """Needs neither MERGE nor a unique index."""
        for number in range(rows.size):
            row = rows.part(number, number + 1)
            if not self._update_if_there(connection, row):
                self.insert(connection, row)

    def _update_if_there(self, connection: sa.Connection, row: TableRows) -> bool:
        """Returns whether the table has the row's key."""
        if len(row.columns) > row.keys:
            return bool(self._many(connection, self._update(row), row, self._keys_last(row)))
        statement = self.first_row.format(f"{row.table.sql} WHERE {self._match(row)}")
        return bool(
            self.query(connection, statement, row.columns, [values[0] for values in row.values])
        )

    def _can_conflict(self, rows: TableRows) -> bool:
        """Whether an INSERT fails for a key that is there, and for nothing else that an UPDATE would get past."""
        table, names = rows.table, [each.name for each in rows.columns]
        is_whole = all(
            each.is_nullable or each.is_generated or each.name in names
            for each in table.columns.values()
        )
        return is_whole and set(table.key) == set(names[: rows.keys]) and not table.has_other_unique

    def _keys_last(self, rows: TableRows) -> list[int]:
        return [*range(rows.keys, len(rows.columns)), *range(rows.keys)]

    def _values(self, rows: TableRows) -> str:
        return f"({self.listed(rows.columns)}) VALUES (" + ", ".join("\0" * len(rows.columns)) + ")"

    def _match(self, rows: TableRows) -> str:
        return self.listed(rows.columns[: rows.keys], "{} = \0", " AND ")

    def _assignments(self, rows: TableRows) -> str:
        return self.listed(rows.columns[rows.keys :], "{} = \0")

    def _update(self, rows: TableRows) -> str:
        return f"UPDATE {rows.table.sql} SET {self._assignments(rows)} WHERE {self._match(rows)}"

    def _many(
        self, connection: sa.Connection, statement: str, rows: TableRows, order: Sequence[int]
    ) -> int:
        bound = {
            index: self._bound(rows.columns[index], rows.values[index]) for index in set(order)
        }
        with contextlib.closing(connection.connection.cursor()) as cursor:
            self._declare(cursor, [rows.columns[index] for index in order])
            cursor.executemany(
                self._marked(statement), list(zip(*(bound[index] for index in order), strict=True))
            )
            return cursor.rowcount

    def _marked(self, statement: str) -> str:
        return statement.replace("%", "%%").replace("\0", "%s")

    def _bound(self, column: SqlColumn, values: list[Any]) -> list[Any]:
        """The values as the driver takes them."""
        return values

    def _declare(self, cursor: Any, columns: list[SqlColumn]) -> None:
        """Tells the driver the types of the placeholders."""
