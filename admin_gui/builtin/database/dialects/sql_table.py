"""Describes a table, its columns and rows for it, as a dialect takes them."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy.types import TypeEngine

from admin_gui.builtin.database.values.column_capacity import Capacity

SqlType = TypeEngine[Any]


class SqlColumn(NamedTuple):
    """Describes a column as the database has it."""

    name: str
    type: SqlType
    capacity: Capacity
    is_nullable: bool = True
    #: Whether the database computes its values, so that none may be written.
    is_generated: bool = False
    #: Whether an INSERT may give it a value but no UPDATE, as with GENERATED ALWAYS AS IDENTITY.
    is_fixed: bool = False


@dataclass
class SqlTable:
    """Describes a table as the database has it."""

    name: str
    #: The name in quotes, and with its schema.
    sql: str
    columns: dict[str, SqlColumn]
    key: list[str]
    has_other_unique: bool = False


class RowSelection(NamedTuple):
    """Names some columns of the rows that meet a condition, which is SQL."""

    table: SqlTable
    columns: list[SqlColumn]
    condition: str


class TableRows(NamedTuple):
    """Holds rows as one list of values for each column."""

    table: SqlTable
    columns: list[SqlColumn]
    values: list[list[Any]]
    #: How many of the first columns identify a record.
    keys: int
    #: The values as the server reads them, if they were encoded ahead. Then `values` may be
    #: down to the first column.
    encoded: bytes = b""

    @property
    def size(self) -> int:
        """Returns the number of rows."""
        if not self.values:
            return 0
        return len(self.values[0])

    @property
    def key_columns(self) -> list[SqlColumn]:
        """Returns the columns that identify a record."""
        return self.columns[: self.keys]

    @property
    def other_columns(self) -> list[SqlColumn]:
        """Returns the columns that do not identify a record."""
        return self.columns[self.keys :]

    def part(self, start: int, end: int | None) -> TableRows:
        """Returns the rows from `start` to before `end`."""
        values = [column_values[start:end] for column_values in self.values]
        return self._replace(values=values, encoded=b"")


def joined_rows(parts: list[TableRows]) -> TableRows:
    """Returns rows of the same columns as one."""
    if len(parts) == 1:
        return parts[0]
    parts_by_column = zip(*(part.values for part in parts), strict=False)
    values = [list(chain.from_iterable(of_column)) for of_column in parts_by_column]
    return parts[0]._replace(values=values, encoded=b"".join(part.encoded for part in parts))
