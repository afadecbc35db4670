"""Finds the tables of one schema, reads their columns, names new ones and runs the DDL."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import re
import warnings
from collections.abc import Collection
from functools import cached_property

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import ReflectedColumn

from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.dialects.base import DdlStep
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.sdk import AdminError


class Catalog:
    """Knows the tables of one schema.

    With `script`, DDL is added to that list and not run. Unless `is_connected`, the database
    counts as empty.
    """

    def __init__(
        self,
        database: DatabaseConnection,
        schema: str | None,
        script: list[str] | None = None,
        is_connected: bool = True,
    ) -> None:
        self.database = database
        self.dialect = database.dialect
        self.script = script
        self.is_connected = is_connected
        self._wanted_schema = None if database.address.file else schema
        #: Counts the DDL so far.
        self.ddl_count = 0
        #: Counts the columns that have been widened, renamed or given another type.
        self.widenings = 0
        #: Counts how often the spelling of keys was read from a table's rows.
        self.spelling_lookups = 0
        #: Set while rows are in a transaction that DDL would commit.
        self.is_frozen = False
        #: The tables, with their columns, that this transaction has given another type.
        self.retyped: set[tuple[str, str]] = set()
        self._tables: dict[str, SqlTable] = {}
        #: What the driver last said of each table's columns.
        self._descriptions: dict[str, str] = {}
        #: The tables that this transaction has seen to be as we know them.
        self._confirmed: set[str] = set()

    def _inspector(self) -> sa.Inspector:
        # A new one, since each remembers what it has read.
        return sa.inspect(self.database.connection)

    def begin_transaction(self) -> None:
        """Notes that others may have altered the tables since they were read."""
        self._confirmed.clear()
        self.retyped.clear()

    def forget(self) -> None:
        """Drops all that is known of the tables."""
        self._tables.clear()

    # The schema

    @cached_property
    def schema(self) -> sa.quoted_name | None:
        """Gives the chosen schema as the database spells it, or None for the default one."""
        wanted = self._wanted_schema
        if not wanted:
            return None
        name = self.match(wanted, self.schema_names()) or self.dialect.fold(wanted)
        return sa.quoted_name(name, quote=True)

    def schema_names(self) -> list[str]:
        """Returns the names of all schemas."""
        if not self.is_connected:
            return []
        names = self._inspector().get_schema_names()
        return [self.dialect.spelled(name).rstrip() for name in names]

    @property
    def schema_in_use(self) -> str:
        """Gives the chosen schema, or else the default one. It is empty if there is neither."""
        return self.schema or self.dialect.spelled(self._inspector().default_schema_name or "")

    def has_schema(self) -> bool:
        """Tells whether the schema exists."""
        return self.schema is None or self.schema in self.schema_names()

    def make_schema(self) -> None:
        """Creates the schema if it is missing."""
        if self.schema is None or self.has_schema():
            return
        if self.dialect.create_schema:
            connection = self.database.connection if self.is_connected else None
            self._run_ddl(*self.dialect.schema_creation(connection, self.schema))
        elif self.is_connected:
            raise AdminError(f'There is no schema "{self.schema}". Create it, or name another.')

    # Names

    def table_names(self) -> list[str]:
        """Returns the names of the tables and views, with those that a script would make."""
        if not self.is_connected or not self.has_schema():
            return list(self._tables)
        inspector = self._inspector()
        found = inspector.get_table_names(self.schema) + inspector.get_view_names(self.schema)
        names = list(map(self.dialect.spelled, found))
        if self.script is not None:
            names += self._tables
        return names

    def tables_with_dependents(self) -> set[str]:
        """Returns the tables at which a foreign key points, by their names in lower case."""
        if self.dialect.referred_tables_query:
            query = sa.text(self.dialect.referred_tables_query)
            names = self.database.connection.scalars(query, {"schema": str(self.schema_in_use)})
            return set(map(str.lower, names))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", sa.exc.SAWarning)
            by_table = self._inspector().get_multi_foreign_keys(self.schema)
        keys = itertools.chain.from_iterable(by_table.values())
        return {key["referred_table"].lower() for key in keys}

    def match(self, name: str, names: Collection[str]) -> str | None:
        """Returns the one of the names that is meant, in whatever letter case."""
        for spelling in (self.dialect.fold(name), name):
            if spelling in names:
                return spelling
        for candidate in names:
            if candidate.lower() == name.lower():
                return candidate
        return None

    def legal_name(self, name: str, salt: object = None) -> str:
        """Returns a name that the database takes.

        One that had to change, or has a salt, ends in a digest of what it was.
        """
        dialect = self.dialect
        name = dialect.fold(name)
        clean = re.sub(dialect.unfit_in_names, "_", name)
        if clean == name and salt is None and 0 < dialect.name_length(name) <= dialect.longest_name:
            return name
        digest = hashlib.sha256(repr((name, salt)).encode()).hexdigest()
        ending = dialect.fold(f"_{digest[:8]}")
        clean = clean[: dialect.longest_name]
        while dialect.name_length(clean + ending) > dialect.longest_name:
            clean = clean[:-1]
        return clean + ending

    # Reading a table's columns

    def known(self, name: str) -> SqlTable | None:
        """Returns a table that was read before. It reads it again if someone has altered it."""
        table = self._tables.get(name)
        if table is None or name in self._confirmed or self.script is not None:
            return table
        if self._confirm(name):
            return table
        return self.read(name)

    def _confirm(self, name: str) -> bool:
        """Tells whether a table looks as it last did, and holds off an ALTER until the commit."""
        with contextlib.closing(self.database.connection.connection.cursor()) as cursor:
            cursor.execute(f"SELECT * FROM {self.dialect.qualified(self.schema, name)} WHERE 1 = 0")
            description = repr([tuple(column) for column in cursor.description])
            cursor.fetchall()
        is_as_before = description == self._descriptions.get(name)
        self._descriptions[name] = description
        self._confirmed.add(name)
        return is_as_before

    def read(self, name: str) -> SqlTable:
        """Returns a table as the database has it now."""
        dialect = self.dialect
        inspector = self._inspector()
        refusal = dialect.refusal(self.database.connection, self.schema, name)
        if refusal:
            raise AdminError(f"The table {name} cannot be used: {refusal}.")
        if self.script is None:
            self._confirm(name)
        quoted = sa.quoted_name(name, quote=True)
        with warnings.catch_warnings():
            # SQLAlchemy warns of the types and indexes that it does not know.
            warnings.simplefilter("ignore", sa.exc.SAWarning)
            reflected = dialect.reflect_columns(inspector, quoted, self.schema)
            key = inspector.get_pk_constraint(quoted, self.schema)["constrained_columns"]
            has_other_unique = dialect.has_other_unique(inspector, quoted, self.schema)
        second_digits = self._second_digits(name)
        columns = [self._column(column, second_digits) for column in reflected]
        table = SqlTable(
            name,
            self.dialect.qualified(self.schema, name),
            {column.name: column for column in columns},
            list(map(dialect.spelled, key)),
            has_other_unique,
        )
        self._tables[name] = table
        return table

    def _second_digits(self, table: str) -> dict[str, int | None]:
        """Returns each column's digits of a second, where reflection does not give them."""
        if not self.dialect.fractions_query:
            return {}
        query = sa.text(self.dialect.fractions_query)
        rows = self.database.connection.execute(query, {"schema": self.schema, "name": table})
        return {row[0]: row[1] for row in rows}

    def _column(
        self, reflected: ReflectedColumn, second_digits: dict[str, int | None]
    ) -> SqlColumn:
        name = self.dialect.column_name(reflected["name"])
        capacity = self.dialect.capacity(reflected["type"])
        if capacity.kind in (ValueKind.TIME, ValueKind.TIMESTAMP) and capacity.scale is None:
            capacity = capacity._replace(scale=second_digits.get(name))
        return SqlColumn(
            name,
            reflected["type"],
            capacity,
            reflected["nullable"],
            is_generated="computed" in reflected,
            is_fixed="identity" in reflected and bool(reflected["identity"].get("always")),
        )

    # DDL

    def create(self, name: str, columns: list[SqlColumn], key: list[str]) -> SqlTable:
        """Creates a table."""
        by_name = {column.name: column for column in columns}
        table = SqlTable(name, self.dialect.qualified(self.schema, name), by_name, key)
        self._run_ddl(*self.dialect.creation(table))
        self._tables[name] = table
        self._confirmed.add(name)
        return table

    def add_column(self, table: SqlTable, column: SqlColumn) -> None:
        """Adds a column to a table."""
        definition = f"{self.dialect.quote(column.name)} {self.dialect.type_name(column)}"
        self._run_ddl(f"ALTER TABLE {table.sql} ADD {definition}")
        table.columns[column.name] = column

    def widen(self, table: SqlTable, old: SqlColumn, new: SqlColumn) -> None:
        """Gives a column a type that holds more, and keeps its values."""
        connection = self.database.connection if self.script is None else None
        self._run_ddl(*self.dialect.widening(connection, table, old, new))
        table.columns[old.name] = new
        self.widenings += 1

    def rename_column(self, table: SqlTable, name: str, new_name: str) -> None:
        """Gives a column another name, and keeps its values."""
        self._run_ddl(self.dialect.renaming(table, name, new_name))
        columns = [
            column._replace(name=new_name) if column.name == name else column
            for column in table.columns.values()
        ]
        table.columns = {column.name: column for column in columns}
        table.key = [new_name if each == name else each for each in table.key]
        self.widenings += 1

    def retype(self, table: SqlTable, old: SqlColumn, new: SqlColumn) -> None:
        """Gives a column any other type, and drops its values. A key's table must be empty."""
        self._run_ddl(*self.dialect.retyping(self.database.connection, table, old, new))
        table.columns[new.name] = new
        self.retyped.add((table.name, new.name))
        self.widenings += 1

    def drop(self, name: str) -> None:
        """Removes a table."""
        self._run_ddl(f"DROP TABLE {self.dialect.qualified(self.schema, name)}")
        self._tables.pop(name, None)

    def _run_ddl(self, *steps: DdlStep) -> None:
        if self.is_frozen:
            raise AdminError(
                "A table was altered while a batch was being written. The batch is written again."
            )
        self.ddl_count += 1
        if self.script is not None:
            self.script += [step for step in steps if isinstance(step, str)]
            return
        for step in steps:
            if isinstance(step, str):
                self.database.run(step)
            else:
                step(self.database.connection)
        if self.dialect.commits_on_ddl:
            self.database.commit()
