"""Holds the part of a dialect that reads and writes rows."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.sql_table import (
    RowSelection,
    SqlColumn,
    SqlTable,
    TableRows,
)
from admin_gui.builtin.database.values.column_capacity import ValueKind

#: Stands for a value in a statement, until the driver's own mark replaces it. No name holds a NUL.
PLACEHOLDER = "\0"


class RowStatements:
    """Reads and writes rows through the driver's own cursor. The defaults are standard SQL."""

    sqlalchemy_dialect: sa.Dialect
    #: A table of one row, for MERGE.
    one_row_table = "(VALUES (1)) s (one)"
    merge_ending = ""
    #: Selects at most one row of the table, with its conditions, that is put in for the braces.
    first_row_query = "SELECT 1 FROM {} LIMIT 1"

    # Names in statements

    def quote(self, name: str) -> str:
        """Returns the name in the database's quotes."""
        preparer = self.sqlalchemy_dialect.identifier_preparer
        escaped = name.replace(preparer.final_quote, preparer.final_quote * 2)
        return preparer.initial_quote + escaped + preparer.final_quote

    def qualified(self, schema: str | None, table: str) -> str:
        """Returns a table's name in quotes, and with its schema if it has one."""
        return ".".join(self.quote(name) for name in (schema, table) if name)

    def listed(self, columns: Iterable[SqlColumn], pattern: str = "{}", between: str = ", ") -> str:
        """Puts each column's quoted name into the pattern, and joins the results."""
        return between.join(pattern.format(self.quote(column.name)) for column in columns)

    # Reading

    def run(self, connection: sa.Connection, statement: str) -> int:
        """Runs a statement in which nothing is a placeholder, and returns the count of rows."""
        with open_cursor(connection) as cursor:
            cursor.execute(statement)
            count: int = cursor.rowcount
        return count

    def query(
        self, connection: sa.Connection, statement: str, columns: list[SqlColumn], values: list[Any]
    ) -> list[Any]:
        """Returns the rows of a SELECT, whose placeholders have these columns and values."""
        bound = [
            self._bound(column, [value])[0] for column, value in zip(columns, values, strict=True)
        ]
        with open_cursor(connection) as cursor:
            self._declare(cursor, columns)
            cursor.execute(self._marked(statement), tuple(bound))
            return self._fetched(cursor.fetchall())

    def has_rows(
        self, connection: sa.Connection, table: SqlTable, condition: str = "1 = 1"
    ) -> bool:
        """Tells whether any row of the table meets the condition."""
        with open_cursor(connection) as cursor:
            cursor.execute(self.first_row_query.format(f"{table.sql} WHERE {condition}"))
            return bool(cursor.fetchall())

    def count_rows(
        self, connection: sa.Connection, table: SqlTable, condition: str = "1 = 1"
    ) -> int:
        """Returns how many rows of a table meet the condition."""
        with open_cursor(connection) as cursor:
            cursor.execute(f"SELECT COUNT(*) FROM {table.sql} WHERE {condition}")
            return int(cursor.fetchall()[0][0])

    def for_copying(self, column: SqlColumn) -> tuple[str, SqlColumn]:
        """Returns what to select of a column, and as which column to write that back unchanged."""
        return self.quote(column.name), column

    def scan(
        self, connection: sa.Connection, selection: RowSelection, count: int
    ) -> Generator[list[Any], None, None]:
        """Yields the rows, `count` at a time, with no lock that a write waits for."""
        with self._streaming_cursor(connection) as cursor:
            cursor.execute(self._query_for_comparing(selection))
            while rows := cursor.fetchmany(count):
                yield self._fetched(rows)

    def first_rows(
        self, connection: sa.Connection, selection: RowSelection, count: int
    ) -> list[Any]:
        """Returns at most `count` rows as `scan` gives them, in the order of the primary key."""
        with self._streaming_cursor(connection) as cursor:
            cursor.execute(self._ordered_query(selection))
            return self._fetched(cursor.fetchmany(count))

    def _ordered_query(self, selection: RowSelection) -> str:
        order = ", ".join(map(self.quote, selection.table.key))
        return f"{self._query_for_comparing(selection)} ORDER BY {order}"

    def _streaming_cursor(self, connection: sa.Connection) -> AbstractContextManager[Any]:
        """Gives a cursor that does not read the whole result at once."""
        return open_cursor(connection)

    def _query_for_comparing(self, selection: RowSelection, first: Sequence[str] = ()) -> str:
        selected = ", ".join([*first, *map(self._for_comparing, selection.columns)])
        return f"SELECT {selected} FROM {selection.table.sql} WHERE {selection.condition}"

    def _for_comparing(self, column: SqlColumn) -> str:
        """Returns what to select of a column so that each value comes back whole."""
        return self.for_copying(column)[0]

    def respells(self, column: SqlColumn) -> bool:
        """Tells whether only `respelt` knows how a value reads once it is in this column."""
        return False

    def respelt(
        self, connection: sa.Connection, table: SqlTable, column: SqlColumn, values: list[Any]
    ) -> list[Any]:
        """Returns values as `scan` would give them once they are stored. It stores nothing."""
        raise NotImplementedError

    def _may_hold(self, connection: sa.Connection, rows: TableRows) -> bool:
        """Returns False if one look shows that the table has none of the keys, as in a load."""
        first = rows.columns[0]
        leads_key = rows.table.key[:1] == [first.name]
        if not leads_key:
            return self.has_rows(connection, rows.table)
        name = self.quote(first.name)
        if first.capacity.kind is not ValueKind.INTEGER:
            # Without the index, each look would pass all the rows that a reload has deleted.
            return self.has_rows(connection, rows.table, f"1 = 1 ORDER BY {name}")
        numbers = rows.values[0]
        condition = f"{name} BETWEEN {min(numbers):d} AND {max(numbers):d} ORDER BY {name}"
        return self.has_rows(connection, rows.table, condition)

    # Writing

    @property
    def writes_in_bulk(self) -> bool:
        """Whether many rows take no more exchanges with the server than a few."""
        return False

    def encoded_ahead(self, rows: TableRows) -> TableRows:
        """Returns rows for `insert` or `upsert`, with what can be done while the server is busy."""
        return rows

    def insert(self, connection: sa.Connection, rows: TableRows) -> None:
        """Adds the rows."""
        statement = f"INSERT INTO {rows.table.sql} {self._values_clause(rows)}"
        self._run_for_each(connection, statement, rows, range(len(rows.columns)))

    def delete(self, connection: sa.Connection, rows: TableRows) -> None:
        """Removes the rows that have these keys."""
        if rows.size == 1 or self._may_hold(connection, rows):
            statement = f"DELETE FROM {rows.table.sql} WHERE {self._key_condition(rows)}"
            self._run_for_each(connection, statement, rows, range(rows.keys))

    def move(self, connection: sa.Connection, rows: TableRows) -> None:
        """Changes keys. The columns are the key twice: as it was, and as it is now."""
        self._update(connection, rows)

    def upsert(self, connection: sa.Connection, rows: TableRows) -> None:
        """Updates the rows that are there, and inserts the others.

        It never deletes: the operator's own columns and foreign keys must outlast an update.
        """
        condition = self.listed(rows.key_columns, f"t.{{}} = {PLACEHOLDER}", " AND ")
        clauses = [f"MERGE INTO {rows.table.sql} t USING {self.one_row_table} ON ({condition})"]
        if rows.other_columns:
            clauses.append(f"WHEN MATCHED THEN UPDATE SET {self._assignments(rows)}")
        clauses.append(f"WHEN NOT MATCHED THEN INSERT {self._values_clause(rows)}")
        statement = " ".join(clauses) + self.merge_ending
        each_column_twice = list(range(len(rows.columns))) * 2
        self._run_for_each(connection, statement, rows, each_column_twice)

    def _upsert_singly(self, connection: sa.Connection, rows: TableRows) -> None:
        """Upserts with neither MERGE nor a unique index."""
        for number in range(rows.size):
            row = rows.part(number, number + 1)
            if not self._update_if_there(connection, row):
                self.insert(connection, row)

    def _update_if_there(self, connection: sa.Connection, row: TableRows) -> bool:
        """Returns whether the table has the row's key."""
        if row.other_columns:
            return bool(self._update(connection, row))
        statement = self.first_row_query.format(f"{row.table.sql} WHERE {self._key_condition(row)}")
        key = [values[0] for values in row.values]
        return bool(self.query(connection, statement, row.columns, key))

    def _update(self, connection: sa.Connection, rows: TableRows) -> int:
        assignments = self._assignments(rows)
        statement = f"UPDATE {rows.table.sql} SET {assignments} WHERE {self._key_condition(rows)}"
        keys_last = [*range(rows.keys, len(rows.columns)), *range(rows.keys)]
        return self._run_for_each(connection, statement, rows, keys_last)

    def _conflicts_only_by_key(self, rows: TableRows) -> bool:
        """Tells whether an INSERT fails for a known key, and for nothing that an UPDATE passes."""
        table = rows.table
        names = {column.name for column in rows.columns}
        is_whole = all(
            column.is_nullable or column.is_generated or column.name in names
            for column in table.columns.values()
        )
        has_primary_key = set(table.key) == {column.name for column in rows.key_columns}
        return is_whole and has_primary_key and not table.has_other_unique

    def _values_clause(self, rows: TableRows) -> str:
        placeholders = ", ".join([PLACEHOLDER] * len(rows.columns))
        return f"({self.listed(rows.columns)}) VALUES ({placeholders})"

    def matching(self, columns: Sequence[SqlColumn]) -> str:
        """Returns the condition that each of some columns equals a value that is yet to come."""
        return self.listed(columns, f"{{}} = {PLACEHOLDER}", " AND ")

    def _key_condition(self, rows: TableRows) -> str:
        return self.matching(rows.key_columns)

    def _assignments(self, rows: TableRows) -> str:
        return self.listed(rows.other_columns, f"{{}} = {PLACEHOLDER}")

    # The driver

    def _run_for_each(
        self, connection: sa.Connection, statement: str, rows: TableRows, order: Sequence[int]
    ) -> int:
        """Runs the statement for each row, and returns the count of rows that it changed.

        `order` has for each placeholder the index of its column.
        """
        with open_cursor(connection) as cursor:
            self._declare(cursor, [rows.columns[index] for index in order])
            cursor.executemany(self._marked(statement), self._parameters(rows, order))
            count: int = cursor.rowcount
        return count

    def _parameters(self, rows: TableRows, order: Sequence[int]) -> list[tuple[Any, ...]]:
        """Returns for each row the values of a statement's placeholders."""
        bound = {
            index: self._bound(rows.columns[index], rows.values[index]) for index in set(order)
        }
        return list(zip(*(bound[index] for index in order), strict=True))

    def _marked(self, statement: str) -> str:
        """Puts the driver's own mark in each placeholder."""
        return statement.replace("%", "%%").replace(PLACEHOLDER, "%s")

    def _bound(self, column: SqlColumn, values: list[Any]) -> list[Any]:
        """Returns a column's values as the driver takes them."""
        return values

    def _declare(self, cursor: Any, columns: list[SqlColumn]) -> None:
        """Tells the driver the types of the placeholders."""

    def _fetched(self, rows: Iterable[Any]) -> list[Any]:
        """Returns rows that the driver has read, with plain Python values."""
        return list(rows)


@contextlib.contextmanager
def open_cursor(connection: sa.Connection) -> Iterator[Any]:
    """Gives a cursor of the driver, and closes it."""
    with contextlib.closing(connection.connection.cursor()) as cursor:
        yield cursor


def with_expressions(statement: str, expressions: Iterable[str]) -> str:
    """Replaces each placeholder by the next expression, which holds a placeholder itself."""
    first, *rest = statement.split(PLACEHOLDER)
    parts = [first]
    for expression, part in zip(expressions, rest, strict=True):
        parts += [expression, part]
    return "".join(parts)
