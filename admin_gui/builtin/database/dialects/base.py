"""Defines `Dialect`: all that differs from one make of database to the next."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn

from admin_gui.builtin.database.dialects.column_types import ColumnTypes
from admin_gui.builtin.database.dialects.row_statements import RowStatements
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable
from admin_gui.sdk import AdminError

#: Seconds. It is less than the limit on a start, so that the operator reads the driver's reason.
CONNECT_LIMIT = 10
#: Tells the operator what a URL looks like.
URL_FORMS = (
    "Write it as postgresql://host:5432/database, sqlite:///file.db "
    "or HOSTNAME=host;PORT=50000;DATABASE=db."
)
#: Is given the hosts to which the password itself is about to go without TLS, and how to encrypt
#: the connection. It raises `AdminError` unless that is allowed.
PlainLoginGuard = Callable[[Iterable[str], str], None]
#: A statement that changes a table, or work that no statement can do.
DdlStep = str | Callable[[sa.Connection], None]


class Cause(enum.StrEnum):
    """Names what the operator has to mend, for an error of the driver."""

    HOST = "host"
    TLS = "tls"
    PASSWORD = "password"
    DATABASE = "database"
    RIGHT = "right"


class Encryption(enum.Enum):
    """Says whether TLS protects a connection."""

    ON = enum.auto()
    OFF = enum.auto()
    UNKNOWN = enum.auto()

    @classmethod
    def on_if(cls, is_encrypted: bool) -> Encryption:
        """Returns `ON` or `OFF`."""
        return cls.ON if is_encrypted else cls.OFF


class Right(enum.StrEnum):
    """Names a right to change a table's rows, as SQL spells it."""

    INSERT = "INSERT"
    UPDATE = "UPDATE"
    DELETE = "DELETE"


class Dialect(ColumnTypes, RowStatements):
    """Connects to one make of database, and names, makes and alters its tables.

    Its two base classes have the types and the rows. All defaults are standard SQL.
    """

    title: ClassVar[str]
    #: The dialect and the driver as SQLAlchemy names them.
    driver: ClassVar[str]
    #: The modules of the driver, and what pip installs them from.
    modules: ClassVar[tuple[str, ...]] = ()
    distribution: ClassVar[str] = ""
    #: A pattern for the driver's errors of each cause. The first that matches counts.
    causes: ClassVar[Mapping[Cause, str]] = {}
    connect_arguments: ClassVar[Mapping[str, Any]] = {}
    #: These run on each new connection.
    session_statements: ClassVar[tuple[str, ...]] = ()
    commits_on_ddl = False
    #: Whether a wrong database is reported as a failed login.
    hides_database = False
    #: Whether the driver waits for the server in a few long calls, while the next rows are decoded.
    overlaps = False
    #: Whether a timestamp column of the target's making takes on a zone once a value has one.
    has_zones = False
    #: Whether a decimal column with no scale gives 2.50 back as 2.50.
    keeps_trailing_zeros = False
    #: Whether "a" and "a " are equal even in the tables of the target's making.
    ignores_trailing_spaces = False
    #: Whether a CHAR column fills a text up with spaces, or drops those at its end.
    pads_text = True
    takes_empty_text_for_null = False
    longest_name = 128
    #: A pattern for what no name may hold.
    unfit_in_names = "\0"
    reserved_columns: frozenset[str] = frozenset()
    #: None where a schema cannot be made.
    create_schema: str | None = "CREATE SCHEMA {}"
    #: A pattern for the statements of preSql and postSql that cannot run in a transaction.
    untransacted = r"(?!)"
    #: Gives each column's digits of a second, where reflection does not.
    fractions_query = ""
    #: Gives the tables of `:schema` at which a foreign key points, from whatever schema. Without
    #: it, reflection finds those of the same schema.
    referred_tables_query = ""
    #: Gives the databases that the user may open, where the server has such a list.
    databases_query = ""
    #: The database to ask for that list, while the URL names none that exists.
    common_database = ""

    def __init__(self, sqlalchemy_dialect: sa.Dialect) -> None:
        self.sqlalchemy_dialect = sqlalchemy_dialect

    # Connecting

    @classmethod
    def completed_url(cls, url: sa.URL, folder: Path) -> sa.URL:
        """Checks the operator's URL, and adds its defaults. A relative file is in the folder."""
        if has_several_hosts(url):
            raise AdminError(
                f"The driver for {cls.title} takes one host. Name only one in the URL."
            )
        return url

    def prepare(self, engine: sa.Engine, *, checking: bool) -> None:
        """Sets up each connection that the engine makes."""

        @sa.event.listens_for(engine, "connect")
        def _set_up(connection: Any, _: object) -> None:
            with contextlib.closing(connection.cursor()) as cursor:
                for statement in self.session_statements:
                    cursor.execute(statement)
            connection.commit()

    def connect(
        self, url: sa.URL, arguments: Sequence[Any], options: dict[str, Any], guard: PlainLoginGuard
    ) -> Any:
        """Logs in with what SQLAlchemy made of the URL, and returns the driver's connection."""
        return self.sqlalchemy_dialect.connect(*arguments, **options)

    def encryption(self, connection: sa.Connection) -> Encryption:
        """Tells whether an open connection is encrypted. It may raise the driver's error."""
        return Encryption.UNKNOWN

    def cancel(self, connection: Any) -> None:
        """Ends the statement that another thread runs on the driver's connection."""

    def cause(self, message: str) -> Cause | None:
        """Returns what has to be mended for an error of the driver, if that is known."""
        for cause, pattern in self.causes.items():
            if re.search(pattern, message, re.IGNORECASE):
                return cause
        return None

    def advice(self, message: str) -> str:
        """Returns the way on, for an error whose own words point the wrong way."""
        return ""

    # Rights

    def may_create(self, connection: sa.Connection, schema: str, is_there: bool) -> bool:
        """Tells whether the user may make tables in the schema, and the schema if need be."""
        raise NotImplementedError

    def may_write(self, connection: sa.Connection, table: SqlTable, right: Right) -> bool:
        """Tells whether the user has the right on the table. It touches no row."""
        name = self.quote(next(iter(table.columns)))
        statements = {
            Right.INSERT: f"INSERT INTO {table.sql} ({name}) SELECT {name} FROM {table.sql}",
            Right.UPDATE: f"UPDATE {table.sql} SET {name} = {name}",
            Right.DELETE: f"DELETE FROM {table.sql}",
        }
        return self._is_allowed(connection, f"{statements[right]} WHERE 1 = 0")

    def _is_allowed(self, connection: sa.Connection, statement: str) -> bool:
        try:
            self.run(connection, statement)
        except self.sqlalchemy_dialect.loaded_dbapi.Error as error:
            return self.cause(str(error)) is not Cause.RIGHT
        return True

    # Tables that exist

    def refusal(self, connection: sa.Connection, schema: str | None, table: str) -> str:
        """Returns why a table that exists cannot be used, or nothing if it can."""
        return ""

    def reflect_columns(
        self, inspector: sa.Inspector, table: str, schema: str | None
    ) -> list[ReflectedColumn]:
        """Returns the columns of a table as SQLAlchemy describes them."""
        return inspector.get_columns(table, schema)

    def has_other_unique(self, inspector: sa.Inspector, table: str, schema: str | None) -> bool:
        """Tells whether an upsert could conflict with another unique index than the key's."""
        return False

    # Names

    def fold(self, name: str) -> str:
        """Returns what the database makes of a name that is typed without quotes."""
        return name

    def spelled(self, reflected: str) -> str:
        """Returns a name as the database has it. Reflection turns upper-case names to lower."""
        if self.sqlalchemy_dialect.requires_name_normalize:
            return str(self.sqlalchemy_dialect.denormalize_name(reflected))
        return str(reflected)

    def column_name(self, reflected: str) -> str:
        """Returns a reflected column's name as the database has it."""
        return self.spelled(reflected)

    def name_length(self, name: str) -> int:
        """Returns what a name counts towards `longest_name`."""
        return len(name.encode())

    # Changes of tables

    def schema_creation(self, connection: sa.Connection | None, schema: str) -> list[str]:
        """Returns the statements that make a schema. It is asked only if `create_schema` is set."""
        return [str(self.create_schema).format(self.quote(schema))]

    def creation(self, table: SqlTable) -> list[str]:
        """Returns the statements that make a table."""
        return [self._create_table(table, {})]

    def widening(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> Sequence[DdlStep]:
        """Returns the steps that give a column a wider type. A script has no connection.

        Values that become text must read as `value_conversion.as_text` spells them. For that, the
        capacity of `old` tells whether its timestamps came with a zone, and the least digits after
        the point of its decimals (None: as stored).
        """
        raise NotImplementedError

    def retyping(
        self, connection: sa.Connection, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> Sequence[DdlStep]:
        """Returns the steps that give a column any other type, and drop its values.

        For a column of the key, the table is empty.
        """
        if old.name in table.key:
            changed = dataclasses.replace(table, columns=table.columns | {old.name: new})
            return [f"DROP TABLE {table.sql}", *self.creation(changed)]
        name = self.quote(old.name)
        return [
            f"ALTER TABLE {table.sql} DROP COLUMN {name}",
            f"ALTER TABLE {table.sql} ADD {name} {self.type_name(new)}",
        ]

    def renaming(self, table: SqlTable, name: str, new_name: str) -> str:
        """Returns the statement that gives a column another name."""
        return f"ALTER TABLE {table.sql} RENAME COLUMN {self.quote(name)} TO {self.quote(new_name)}"

    def finish_widenings(
        self, connection: sa.Connection, schema: str | None, tables: Collection[str]
    ) -> None:
        """Completes interrupted changes of these tables, which the target made. It may commit."""

    def _erasing(self, table: SqlTable, column: SqlColumn) -> str:
        name = self.quote(column.name)
        return f"UPDATE {table.sql} SET {name} = NULL WHERE {name} IS NOT NULL"

    def _create_table(self, table: SqlTable, own_definitions: Mapping[str, str]) -> str:
        """Returns CREATE TABLE. `own_definitions` has what follows the names of some columns."""
        lines = []
        for column in table.columns.values():
            definition = own_definitions.get(column.name) or self.definition(column)
            lines.append(f"{self.quote(column.name)} {definition}")
        if table.key:
            lines.append(self._primary_key(table))
        body = ",\n    ".join(lines)
        return f"CREATE TABLE {table.sql} (\n    {body}\n){self._table_options(table)}"

    def definition(self, column: SqlColumn) -> str:
        """Returns what follows a column's name where it is made or altered."""
        if column.is_nullable:
            return self.type_name(column)
        return f"{self.type_name(column)} NOT NULL"

    def _primary_key(self, table: SqlTable) -> str:
        names = ", ".join(map(self.quote, table.key))
        return f"PRIMARY KEY ({names})"

    def _table_options(self, table: SqlTable) -> str:
        return ""


def has_several_hosts(url: sa.URL) -> bool:
    """Tells whether the URL lists more than one host."""
    hosts = ",".join(url.normalized_query.get("host", ()))
    return "," in hosts
