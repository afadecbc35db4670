"""Widens a column that cannot be altered, by copying its values into a spare column that then takes its place."""

from __future__ import annotations

import contextlib
import pickle
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, ClassVar

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.base import (
    DdlStep,
    Dialect,
    SqlColumn,
    SqlTable,
    TableRows,
)
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.number_spelling import number_text
from admin_gui.builtin.database.values.value_conversion import as_text, mapped
from admin_gui.sdk import AdminError

SPARE = "TARGET_ADAPTER_SPARE"
_ROWS_AT_ONCE = 1_000


class SpareColumnDialect(Dialect):
    """A database whose SQL cannot spell values as `as_text` does, so that they pass through Python to become text."""

    #: What tells the rows of a table `t` apart if it has no key, and the kind of its values.
    row_identifier: ClassVar[tuple[str, ValueKind]]

    def _copying(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> list[DdlStep]:
        """Returns the changes that replace a column that is not of the key."""
        filling: Sequence[DdlStep]
        if old.capacity.kind == new.capacity.kind:
            filling = [f"UPDATE {table.sql} SET {SPARE} = {self.quote(old.name)}"]
        elif connection is None:
            place = " ".join(f"{old.name} of {table.name}".split())
            return [f"-- The target itself rewrites the column {place} as {self.type_name(new)}"]
        else:
            filling = self._filling_with_text(table, old, new._replace(name=SPARE))
        return [
            f"ALTER TABLE {table.sql} ADD {SPARE} {self.type_name(new)}",
            *filling,
            f"ALTER TABLE {table.sql} DROP COLUMN {self.quote(old.name)}",
            self._renaming_spare(table, old.name),
        ]

    def _renaming_spare(self, table: SqlTable, name: str) -> str:
        return f"ALTER TABLE {table.sql} RENAME COLUMN {SPARE} TO {self.quote(name)}"

    def _check_key_change(
        self, connection: sa.Connection | None, table: SqlTable, old: SqlColumn, new: SqlColumn
    ) -> None:
        """A column of the key is altered in place, where only whole numbers are spelt as new values would be."""
        if new.capacity.kind != ValueKind.STRING or old.capacity.kind in (
            ValueKind.STRING,
            ValueKind.INTEGER,
        ):
            return
        if connection is not None and self.has_rows(connection, table):
            raise AdminError(
                f"The key's column {old.name} of {table.name} must become text, and {self.title} cannot change the "
                "keys that it holds so that later changes find them. Drop the file's tables, and load it again."
            )

    def _filling_with_text(
        self, table: SqlTable, old: SqlColumn, spare: SqlColumn
    ) -> list[DdlStep]:
        return [partial(self._fill_with_text, table, old, spare)]

    def _fill_with_text(
        self, table: SqlTable, old: SqlColumn, spare: SqlColumn, connection: sa.Connection
    ) -> None:
        if table.key:
            identifiers = {self.quote(name): table.columns[name] for name in table.key}
        else:
            expression, kind = self.row_identifier
            identifiers = {expression: SqlColumn(expression, sa.types.NULLTYPE, Capacity(kind))}
        name = self.quote(old.name)
        query = (
            f"SELECT {name}, {', '.join(identifiers)} FROM {table.sql} t WHERE {name} IS NOT NULL"
        )
        match = " AND ".join(f"{each} = \0" for each in identifiers)
        columns = [spare, *identifiers.values()]
        for chunk in _chunks(connection, query):
            values, *keys = map(list, zip(*chunk, strict=True))
            texts = mapped(partial(self._stored_as_text, old), values)
            rows = TableRows(table, columns, [texts, *keys], 0)
            self._many(connection, self._spare_update(table, match), rows, range(len(columns)))

    def _spare_update(self, table: SqlTable, match: str) -> str:
        return f"UPDATE {table.sql} t SET {SPARE} = \0 WHERE {match}"

    def _stored_as_text(self, column: SqlColumn, value: Any) -> str:
        """Spells what the driver has read as `as_text` would have spelt it when it came."""
        capacity = column.capacity
        if capacity.kind == ValueKind.BOOLEAN:
            return as_text(bool(value))
        if capacity.kind == ValueKind.TIMESTAMP and capacity.is_zoned:
            return f"{as_text(value)}+00:00"
        if capacity.kind == ValueKind.DECIMAL and capacity.scale is not None:
            return number_text(value, capacity.scale)
        return as_text(value)


def _chunks(connection: sa.Connection, query: str) -> Iterator[list[tuple[Any, ...]]]:
    """Yields a query's rows once all are read into a file: a driver may allow no statement beside an open query."""
    with tempfile.TemporaryFile() as spool:
        count = 0
        with contextlib.closing(connection.connection.cursor()) as cursor:
            cursor.execute(query)
            while chunk := cursor.fetchmany(_ROWS_AT_ONCE):
                pickle.dump(list(map(tuple, chunk)), spool)
                count += 1
        spool.seek(0)
        for _ in range(count):
            yield pickle.load(spool)
