"""Says which columns of one table are compared, and gives its rows in comparable values."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Generator, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.sql_table import RowSelection, SqlColumn, SqlTable
from admin_gui.builtin.database.reading_back.comparable_values import (
    by_value,
    comparable,
    plain,
)
from admin_gui.builtin.database.rows.chosen_columns import FieldSelection
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.flatten import EACH, INDEX, FieldPath, FlatTable
from admin_gui.builtin.database.values.number_spelling import with_numbers_as_text, without_zeros
from admin_gui.builtin.database.values.value_conversion import (
    ColumnRefusesValue,
    Values,
    fitted_field,
    mapped,
)
from admin_gui.sdk import AdminError, Field

_FRACTIONAL_NUMBER = re.compile(r"-?\d+\.\d+")


class KeyRange(NamedTuple):
    """Stands for the keys after one integer and up to another. None leaves that end open."""

    after: int | None
    last: int | None

    def condition(self, column: str) -> str:
        """Returns the range as SQL. A null counts as higher than any key."""
        if self.after is None and self.last is None:
            return "1 = 1"
        if self.after is None:
            return f"{column} <= {self.last:d}"
        if self.last is None:
            return f"({column} > {self.after:d} OR {column} IS NULL)"
        return f"{column} > {self.after:d} AND {column} <= {self.last:d}"


class ComparedTable:
    """Stands for the table of a file or of one of its lists, which may not exist.

    A row has the key, then its place in each list, and then the other fields. Those grow in number
    as records bring new ones, so an earlier row may be shorter.
    """

    def __init__(self, planner: WritePlanner, path: FieldPath, selection: FieldSelection) -> None:
        self.path = path
        self._planner = planner
        self._database = planner.database
        self._dialect = planner.database.dialect
        self.key: list[FieldPath] = [(name,) for name in planner.file.key]
        self.indexes = [(*path[:end], INDEX) for end, step in enumerate(path) if step == EACH]
        self.fields: list[FieldPath] = []
        #: The key's fields for which the source has sent text.
        self._text_keys: set[FieldPath] = set()
        self._claimed, self.table = planner.table(path)
        self._real_columns = dict(self.table.columns) if self.table else {}
        #: None for a field that has no column.
        self._columns: dict[FieldPath, SqlColumn | None] = {}
        self._find_columns([*self.key, *self.indexes])
        self._add_claimed_fields(selection)

    def _add_claimed_fields(self, selection: FieldSelection) -> None:
        """Adds the fields that were ever written. A column of ours must be null once left out."""
        paths = [
            path
            for path, name in self._claimed.columns
            if path not in self._columns
            and (selection.has(path) or name in self._claimed.made_columns)
        ]
        self._add_fields(paths)

    def _add_fields(self, paths: list[FieldPath]) -> None:
        self._find_columns(paths)
        for path in paths:
            column = self._columns[path]
            if column is None or not column.is_generated:
                self.fields.append(path)

    def _find_columns(self, paths: list[FieldPath]) -> None:
        flat = FlatTable(self.path, (), {index: [] for index in self.indexes})
        flat.columns = {path: [] for path in paths}
        self._claimed = self._planner.match_columns(flat)
        names = dict(self._claimed.columns)
        for path in paths:
            column = self._real_columns.get(names.get(path, ""))
            if column and column.name in self._claimed.made_columns:
                column = self._dialect.as_made(column)
            self._columns[path] = column

    # What it should hold

    def expected(
        self, values: Mapping[FieldPath, Values], declared: Mapping[FieldPath, Field]
    ) -> list[Values]:
        """Returns the columns that the table has once it is given these values."""
        new_paths = [path for path in values if path not in self._columns]
        if new_paths:
            self._add_fields(new_paths)
        nulls = [None] * len(values[self.key[0]])
        return [
            self._expected_column(path, values.get(path, nulls), declared.get(path))
            for path in (*self.key, *self.indexes, *self.fields)
        ]

    def _expected_column(self, path: FieldPath, values: Values, field: Field | None) -> Values:
        column = self._columns[path]
        if column is None:
            return plain(values)
        if column.capacity.kind is ValueKind.STRING:
            values = self._spelt(path, column, values)
        values = self._fitted(column, values, field)
        if self.table and self._dialect.respells(column):
            connection = self._database.connection
            values = self._dialect.respelt(connection, self.table, column, values)
        return self._comparable(column, values)

    def _comparable(self, column: SqlColumn, values: Values) -> Values:
        values = comparable(self._dialect, column, values)
        is_text = column.capacity.kind is ValueKind.STRING
        if is_text and column.name in self._claimed.widened_to_text:
            return mapped(by_value, values)
        return values

    def _spelt(self, path: FieldPath, column: SqlColumn, values: Values) -> Values:
        scale = self._claimed.number_scales.get(column.name)
        if scale is not None:
            return with_numbers_as_text(values, scale)
        if path not in self.key:
            return values
        if str in map(type, values):
            self._text_keys.add(path)
        return with_numbers_as_text(values, 0)

    def _fitted(self, column: SqlColumn, values: Values, field: Field | None) -> Values:
        """Converts values as a write does. One that does not fit stays, and so differs."""
        parse = column.name not in self._claimed.made_columns
        try:
            return fitted_field(values, column.capacity, field, parse=parse)
        except ColumnRefusesValue:
            if len(values) == 1:
                return values
        return [self._fitted(column, [value], field)[0] for value in values]

    # What it holds

    def stored(
        self, key_ranges: list[KeyRange], rows_at_once: int
    ) -> Generator[list[Values], None, None]:
        """Yields the table's columns within these ranges, for some rows at a time."""
        if self.table is None:
            return
        for path in self.key:
            if self._columns[path] is None:
                raise AdminError(
                    f"The table {self.table.name} has no column for {path[0]}, which is the key of "
                    f"{self._planner.file.id.name}. Add the column, or drop the table and reload."
                )
        for key_range in key_ranges:
            selection = self._selection(self.table, key_range)
            chunks = self._dialect.scan(self._database.connection, selection, rows_at_once)
            with contextlib.closing(chunks):
                yield from map(self._stored_columns, chunks)

    def has_integer_index(self) -> bool:
        """Tells whether the key is one integer, by which the table finds a range quickly."""
        column = self._columns[self.key[0]]
        if self.table is None or column is None or len(self.key) > 1:
            return False
        return column.capacity.kind is ValueKind.INTEGER and self.table.key[:1] == [column.name]

    def rows_to_match(
        self, connection: sa.Connection, key_range: KeyRange, expected: list[Values] | None
    ) -> list[Any]:
        """Reads a range in the order of the primary key, up to one row more than is expected."""
        if self.table is None:
            return []
        selection = self._selection(self.table, key_range)
        return self._dialect.first_rows(connection, selection, _row_count(expected) + 1)

    def matches(self, rows: list[Any], expected: list[Values] | None) -> bool:
        """Tells whether those rows have exactly these columns."""
        if len(rows) != _row_count(expected):
            return False
        return not rows or self._stored_columns(rows) == expected

    def _selection(self, table: SqlTable, key_range: KeyRange) -> RowSelection:
        columns = list(filter(None, self._columns.values()))
        name = self._dialect.quote(columns[0].name)
        return RowSelection(table, columns, key_range.condition(name))

    def _stored_columns(self, rows: list[Any]) -> list[Values]:
        selected = [path for path, column in self._columns.items() if column]
        values = dict(zip(selected, zip(*rows, strict=True), strict=True))
        nulls = [None] * len(rows)
        paths = [*self.key, *self.indexes, *self.fields]
        return [self._stored_column(path, values.get(path, nulls)) for path in paths]

    def _stored_column(self, path: FieldPath, stored: Sequence[Any]) -> Values:
        column = self._columns[path]
        if column is None:
            return list(stored)
        values = self._comparable(column, list(stored))
        if self._may_have_other_zeros(path, column):
            return mapped(_shortest_spelling, values)
        return values

    def _may_have_other_zeros(self, path: FieldPath, column: SqlColumn) -> bool:
        """Tells whether this is a text column in which a write takes "2.50" for the key 2.5."""
        if path not in self.key or path in self._text_keys:
            return False
        if column.capacity.kind is not ValueKind.STRING:
            return False
        return column.name not in self._claimed.number_scales

    def has_types_of(self, columns: Mapping[str, SqlColumn]) -> bool:
        """Tells whether the compared columns still hold the same kinds of value as these."""
        return all(
            name in columns and columns[name].capacity.kind is column.capacity.kind
            for name, column in self._real_columns.items()
        )


def _row_count(columns: list[Values] | None) -> int:
    return len(columns[0]) if columns else 0


def _shortest_spelling(text: str) -> str:
    if _FRACTIONAL_NUMBER.fullmatch(text):
        return without_zeros(text)
    return text
