"""Widens a column that cannot be altered, by copying it into a spare one that takes its place."""

from __future__ import annotations

import pickle
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.base import DdlStep, Dialect
from admin_gui.builtin.database.dialects.row_statements import PLACEHOLDER, open_cursor
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable, TableRows
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.number_spelling import number_text
from admin_gui.builtin.database.values.value_conversion import as_text, mapped
from admin_gui.sdk import AdminError

SPARE = "TARGET_ADAPTER_SPARE"
_ROWS_AT_ONCE = 1_000


class SpareColumnDialect(Dialect):
    """Serves a database whose values pass through Python to become text as `as_text` spells it."""

    #: What tells the rows of a table `t` apart if it has no key, and the kind of its values.
    row_identifier: ClassVar[tuple[str, ValueKind]]

    def _copying(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> list[DdlStep]:
        """Returns the steps that replace a column that is not of the key."""
        type_name = self.type_name(new)
        filling: Sequence[DdlStep]
        if old.capacity.kind is new.capacity.kind:
            filling = [f"UPDATE {table.sql} SET {SPARE} = {self.quote(old.name)}"]
        elif connection is None:
            # A line break in a name would end the comment.
            place = " ".join(f"{old.name} of {table.name}".split())
            return [f"-- The target itself rewrites the column {place} as {type_name}"]
        else:
            filling = self._filling_with_text(table, old, new._replace(name=SPARE))
        return [
            f"ALTER TABLE {table.sql} ADD {SPARE} {type_name}",
            *filling,
            f"ALTER TABLE {table.sql} DROP COLUMN {self.quote(old.name)}",
            self._renaming_spare(table, old.name),
        ]

    def _renaming_spare(self, table: SqlTable, name: str) -> str:
        return f"ALTER TABLE {table.sql} RENAME COLUMN {SPARE} TO {self.quote(name)}"

    def _check_key_change(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> None:
        """Refuses to alter a key in place if its old values would not read as new ones."""
        if connection is None or not needs_respelling(old, new):
            return
        if self.has_rows(connection, table):
            raise AdminError(
                f"The key's column {old.name} of {table.name} must become text, and {self.title} "
                "cannot change the keys that it holds so that later changes find them. "
                "Drop the file's tables, and load it again."
            )

    def _filling_with_text(
        self, table: SqlTable, old: SqlColumn, spare: SqlColumn
    ) -> list[DdlStep]:
        return [partial(self._fill_with_text, table, old, spare)]

    def _fill_with_text(
        self, table: SqlTable, old: SqlColumn, spare: SqlColumn, connection: sa.Connection
    ) -> None:
        identifiers = self._identifiers(table)
        name = self.quote(old.name)
        selected = ", ".join([name, *identifiers])
        query = f"SELECT {selected} FROM {table.sql} t WHERE {name} IS NOT NULL"
        condition = " AND ".join(f"{identifier} = {PLACEHOLDER}" for identifier in identifiers)
        update = self._spare_update(table, condition)
        columns = [spare, *identifiers.values()]
        for chunk in self._chunks(connection, query):
            values, *keys = map(list, zip(*chunk, strict=True))
            texts = mapped(partial(self._stored_as_text, old), values)
            rows = TableRows(table, columns, [texts, *keys], 0)
            self._run_for_each(connection, update, rows, range(len(columns)))

    def _identifiers(self, table: SqlTable) -> dict[str, SqlColumn]:
        """Returns the expressions that tell a table's rows apart, each with its column."""
        if table.key:
            return {self.quote(name): table.columns[name] for name in table.key}
        expression, kind = self.row_identifier
        return {expression: SqlColumn(expression, sa.types.NULLTYPE, Capacity(kind))}

    def _spare_update(self, table: SqlTable, condition: str) -> str:
        return f"UPDATE {table.sql} t SET {SPARE} = {PLACEHOLDER} WHERE {condition}"

    def _stored_as_text(self, column: SqlColumn, value: Any) -> str:
        """Spells what the driver has read as `as_text` would have spelt it when it came."""
        capacity = column.capacity
        if capacity.kind is ValueKind.BOOLEAN:
            return as_text(bool(value))
        if capacity.kind is ValueKind.TIMESTAMP and capacity.is_zoned:
            return f"{as_text(value)}+00:00"
        if capacity.kind is ValueKind.DECIMAL and capacity.scale is not None:
            return number_text(value, capacity.scale)
        return as_text(value)

    def _chunks(self, connection: sa.Connection, query: str) -> Iterator[list[tuple[Any, ...]]]:
        """Yields a query's rows from a file: a driver may allow no statement beside a query."""
        with tempfile.TemporaryFile() as spool:
            count = 0
            with open_cursor(connection) as cursor:
                cursor.execute(query)
                while chunk := cursor.fetchmany(_ROWS_AT_ONCE):
                    pickle.dump(list(map(tuple, self._fetched(chunk))), spool)
                    count += 1
            spool.seek(0)
            for _ in range(count):
                yield pickle.load(spool)


def needs_respelling(old: SqlColumn, new: SqlColumn) -> bool:
    """Tells whether a column becomes text that the database would not spell as `as_text` does."""
    if new.capacity.kind is not ValueKind.STRING:
        return False
    return old.capacity.kind not in (ValueKind.STRING, ValueKind.INTEGER)
