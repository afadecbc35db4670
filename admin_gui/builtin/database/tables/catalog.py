"""The tables of one schema: finds them, reads their shapes, names new ones and runs the DDL."""

from __future__ import annotations

import contextlib
import hashlib
import re
import warnings
from collections.abc import Collection
from functools import cached_property

import sqlalchemy as sa

from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.dialects.base import DdlStep, SqlColumn, SqlTable
from admin_gui.sdk import AdminError


class Catalog:
    """With `script`, DDL is added to that list and not run. Unless `is_connected`, the database counts as empty."""

    def __init__(
        self,
        database: DatabaseConnection,
        schema: str | None,
        script: list[str] | None = None,
        is_connected: bool = True,
    ):
        self.database, self.dialect, self.script, self.is_connected = (
            database,
            database.dialect,
            script,
            is_connected,
        )
        self._wanted_schema = None if database.address.file else schema
        self.widenings = 0
        #: Set while rows are in a transaction that DDL would commit.
        self.is_frozen = False
        self._shapes: dict[str, SqlTable] = {}
        self._descriptions: dict[str, str] = {}
        self._confirmed: set[str] = set()

    @property
    def _inspector(self) -> sa.Inspector:
        return sa.inspect(
            self.database.connection
        )  # a new one, since each remembers what it has read

    @cached_property
    def schema(self) -> sa.quoted_name | None:
        if not (wanted := self._wanted_schema):
            return None
        return sa.quoted_name(
            self.match(wanted, self._schemas()) or self.dialect.fold(wanted), True
        )

    def _schemas(self) -> list[str]:
        return (
            [self.dialect.spelled(each).rstrip() for each in self._inspector.get_schema_names()]
            if self.is_connected
            else []
        )

    @property
    def schema_in_use(self) -> str:
        """Empty if there is none by default."""
        return self.schema or self.dialect.spelled(self._inspector.default_schema_name or "")

    def has_schema(self) -> bool:
        return self.schema is None or self.schema in self._schemas()

    def make_schema(self) -> None:
        if self.schema is not None and not self.has_schema():
            if self.dialect.create_schema:
                connection = self.database.connection if self.is_connected else None
                self.change(*self.dialect.schema_creation(connection, self.schema))
            elif self.is_connected:
                raise AdminError(f'There is no schema "{self.schema}". Create it, or name another.')

    def names(self) -> list[str]:
        if not self.is_connected or not self.has_schema():
            return list(self._shapes)
        inspector = self._inspector
        found = [*inspector.get_table_names(self.schema), *inspector.get_view_names(self.schema)]
        return [
            *map(self.dialect.spelled, found),
            *(self._shapes if self.script is not None else ()),
        ]

    def match(self, name: str, names: Collection[str]) -> str | None:
        """The one of the names that is meant, in whatever letter case."""
        alike = (each for each in names if each.lower() == name.lower())
        return next(
            (each for each in (self.dialect.fold(name), name) if each in names), None
        ) or next(alike, None)

    def legal(self, name: str, salt: object = None) -> str:
        """A name that the database takes. One that had to change, or has a salt, ends in a digest of what it was."""
        dialect = self.dialect
        name = dialect.fold(name)
        clean = re.sub(dialect.unfit_in_names, "_", name)
        if clean == name and salt is None and 0 < dialect.name_length(name) <= dialect.longest_name:
            return name
        ending = dialect.fold("_" + hashlib.sha256(repr((name, salt)).encode()).hexdigest()[:8])
        clean = clean[: dialect.longest_name]
        while dialect.name_length(clean + ending) > dialect.longest_name:
            clean = clean[:-1]
        return clean + ending

    def qualified(self, name: str) -> str:
        return ".".join(self.dialect.quote(each) for each in (self.schema, name) if each)

    def known(self, name: str) -> SqlTable | None:
        """A table that was read before, and read again if someone has altered it since the last transaction."""
        if name in self._shapes and name not in self._confirmed and self.script is None:
            return self._shapes[name] if self._describe(name) else self.read(name)
        return self._shapes.get(name)

    def _describe(self, name: str) -> bool:
        """Whether the table looks as it last did. The query also holds off an ALTER until the transaction ends."""
        with contextlib.closing(self.database.connection.connection.cursor()) as cursor:
            cursor.execute(f"SELECT * FROM {self.qualified(name)} WHERE 1 = 0")
            description = repr([tuple(each) for each in cursor.description])
            cursor.fetchall()
        former, self._descriptions[name] = self._descriptions.get(name), description
        self._confirmed.add(name)
        return description == former

    def read(self, name: str) -> SqlTable:
        dialect, inspector, where = (
            self.dialect,
            self._inspector,
            (sa.quoted_name(name, True), self.schema),
        )
        if refusal := dialect.refusal(self.database.connection, self.schema, name):
            raise AdminError(f"The table {name} cannot be used: {refusal}.")
        if self.script is None:
            self._describe(name)
        with warnings.catch_warnings():
            warnings.simplefilter(
                "ignore", sa.exc.SAWarning
            )  # about types and indexes that it does not know
            found = dialect.reflect_columns(inspector, *where)
            key = inspector.get_pk_constraint(*where)["constrained_columns"]
            has_other_unique = dialect.has_other_unique(inspector, *where)
        fractions: dict[str, int | None] = {}
        if dialect.fractions_query:
            rows = self.database.connection.execute(
                sa.text(dialect.fractions_query), {"schema": self.schema, "name": name}
            )
            fractions = {row[0]: row[1] for row in rows}
        columns = {}
        for each in found:
            column, capacity = dialect.column_name(each["name"]), dialect.capacity(each["type"])
            if capacity.kind in ("time", "timestamp") and capacity.scale is None:
                capacity = capacity._replace(scale=fractions.get(column))
            columns[column] = SqlColumn(
                column,
                each["type"],
                capacity,
                each["nullable"],
                is_generated="computed" in each,
                is_fixed="identity" in each and bool(each["identity"].get("always")),
            )
        shape = SqlTable(
            name,
            self.qualified(name),
            columns,
            list(map(self.dialect.spelled, key)),
            has_other_unique,
        )
        self._shapes[name] = shape
        return shape

    def begin(self) -> None:
        """A new transaction."""
        self._confirmed.clear()

    def forget(self) -> None:
        self._shapes.clear()

    def change(self, *changes: DdlStep) -> None:
        if self.is_frozen:
            raise AdminError(
                "A table was altered while a batch was being written. The batch is written again."
            )
        if self.script is not None:
            self.script += [change for change in changes if isinstance(change, str)]
            return
        for change in changes:
            if isinstance(change, str):
                self.database.run(change)
            else:
                change(self.database.connection)
        if self.dialect.commits_on_ddl:
            self.database.commit()

    def create(self, name: str, columns: list[SqlColumn], key: list[str]) -> SqlTable:
        shape = SqlTable(name, self.qualified(name), {each.name: each for each in columns}, key)
        self.change(self.dialect.creation(shape))
        self._shapes[name] = shape
        self._confirmed.add(name)
        return shape

    def add(self, table: SqlTable, column: SqlColumn) -> None:
        name, kind = self.dialect.quote(column.name), self.dialect.type_name(column)
        self.change(f"ALTER TABLE {table.sql} ADD {name} {kind}")
        table.columns[column.name] = column

    def widen(self, table: SqlTable, old: SqlColumn, new: SqlColumn) -> None:
        self.change(
            *self.dialect.widening(
                self.database.connection if self.script is None else None, table, old, new
            )
        )
        table.columns[old.name] = new
        self.widenings += 1

    def drop(self, name: str) -> None:
        self.change(f"DROP TABLE {self.qualified(name)}")
        self._shapes.pop(name, None)
