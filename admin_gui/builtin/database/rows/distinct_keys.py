"""Finds out where a table takes two keys for one.

It may do so by its collation, by dropping padding, or by reading text as a number.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.base import Dialect
from admin_gui.builtin.database.dialects.row_statements import PLACEHOLDER
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable, TableRows
from admin_gui.builtin.database.tables.claims import ClaimedTable, KeyLengths
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.sdk import AdminError

#: Values in one query. SQLite nests no deeper than 1,000, and Oracle lists no more.
_MOST_VALUES = 900
#: What an integer column drops from the start of a key.
_INTEGER_PADDING = ("0", "-0", "+", " ")
_REMEDY = "Give the key's column a type and a collation that compare exactly"


def _is_text(column: SqlColumn) -> bool:
    return column.capacity.kind is ValueKind.STRING or isinstance(column.type, sa.types.NullType)


def _is_padded(column: SqlColumn) -> bool:
    return isinstance(column.type, sa.CHAR | sa.NCHAR)


def may_clash(dialect: Dialect, claimed: ClaimedTable, key: Sequence[SqlColumn]) -> bool:
    """Tells whether the table may compare these columns less exactly than the source does."""
    text_columns = [column for column in key if _is_text(column)]
    if dialect.ignores_trailing_spaces:
        return bool(text_columns)
    return any(column.name not in claimed.made_columns for column in text_columns)


def has_any(dialect: Dialect, connection: sa.Connection, keys: TableRows) -> bool:
    """Tells whether one of the keys finds a row."""
    return any(_select(dialect, connection, some) for some in _in_queries(keys))


def count_found(dialect: Dialect, connection: sa.Connection, keys: TableRows) -> int:
    """Counts the rows that the keys find."""
    counts = (_query(dialect, connection, some, "COUNT(*)", "") for some in _in_queries(keys))
    return sum(count for [(count,)] in counts)


def clash(
    dialect: Dialect, connection: sa.Connection, rows: TableRows, *, are_stored: bool
) -> str | None:
    """Says what is wrong if a key finds another's row or, if they `are_stored`, none of its own.

    Columns after the first `rows.keys` are those that no UPDATE can set. They must be as stored.
    """
    for some in _in_queries(rows):
        wanted = {_comparable(rows.columns, row) for row in zip(*some.values, strict=True)}
        found = {_comparable(rows.columns, row) for row in _select(dialect, connection, some)}
        others = found - wanted
        if others or (are_stored and wanted - found):
            return _explanation(rows, others)
    return None


def delete_repeated(dialect: Dialect, connection: sa.Connection, keys: TableRows) -> None:
    """Removes the rows of each of these keys that has more than one."""
    copied = [dialect.for_copying(column) for column in keys.columns]
    selected = ", ".join(expression for expression, _ in copied)
    ending = f" GROUP BY {dialect.listed(keys.columns)} HAVING COUNT(*) > 1"
    for some in _in_queries(keys):
        repeated = _query(dialect, connection, some, selected, ending)
        if repeated:
            values = list(map(list, zip(*repeated, strict=True)))
            columns = [column for _, column in copied]
            dialect.delete(connection, TableRows(keys.table, columns, values, keys.keys))


def _in_queries(rows: TableRows) -> Iterator[TableRows]:
    """Yields as many rows at a time as one query can ask for."""
    count = max(1, _MOST_VALUES // rows.keys)
    for start in range(0, rows.size, count):
        yield rows.part(start, start + count)


def _select(dialect: Dialect, connection: sa.Connection, rows: TableRows) -> list[Any]:
    # DISTINCT compares as the table does, so two rows whose keys are equal there come as one.
    return _query(dialect, connection, rows, f"DISTINCT {dialect.listed(rows.columns)}", "")


def _query(
    dialect: Dialect, connection: sa.Connection, rows: TableRows, selected: str, ending: str
) -> list[Any]:
    """Selects something of the rows that have these keys."""
    key = rows.columns[: rows.keys]
    if len(key) == 1:
        placeholders = ", ".join([PLACEHOLDER] * rows.size)
        condition = f"{dialect.listed(key)} IN ({placeholders})"
    else:
        one_key = dialect.matching(key)
        condition = " OR ".join([f"({one_key})"] * rows.size)
    statement = f"SELECT {selected} FROM {rows.table.sql} WHERE {condition}{ending}"
    values = [value for row in zip(*rows.values[: rows.keys], strict=True) for value in row]
    return dialect.query(connection, statement, key * rows.size, values)


def _comparable(columns: list[SqlColumn], row: Sequence[Any]) -> tuple[Any, ...]:
    """Returns a row's text and integers. Only they come back from every driver as they went in."""
    values = []
    for column, value in zip(columns, row, strict=True):
        if _is_text(column) and isinstance(value, str):
            values.append(value.rstrip(" ") if _is_padded(column) else value)
        elif column.capacity.kind is ValueKind.INTEGER:
            values.append(value)
    return tuple(values)


def _explanation(rows: TableRows, others: set[tuple[Any, ...]]) -> str:
    table = rows.table.name
    shown = ", ".join(f"{value!r:.80}" for value in next(iter(others), ()))
    fixed = ", ".join(column.name for column in rows.columns[rows.keys :])
    if fixed:
        return (
            f"the table {table} has the row ({shown}) for it, and lets no update set {fixed}. "
            "Make that column GENERATED BY DEFAULT."
        )
    other = f"the stored key {shown}" if shown else "another"
    return (
        f"the table {table} cannot tell this key from {other}, "
        f"so two records would become one row. {_REMEDY}."
    )


def note_lengths(
    claimed: ClaimedTable, table: SqlTable, column: SqlColumn, keys: list[Any]
) -> bool:
    """Notes the lengths of keys in a column that drops padding. Returns whether that was news.

    CHAR drops the spaces that end a key, and an integer the zeros that begin it, so no row tells
    which was meant. So this raises unless all padded keys have one length, and no key is shorter.
    """
    known = claimed.key_lengths.get(column.name)
    if _is_padded(column):
        texts = list(map(str, keys))
        padded = [text for text in texts if text.endswith(" ")]
    elif column.capacity.kind is ValueKind.INTEGER and (known or str in set(map(type, keys))):
        texts = list(map(str, keys))
        padded = [text for text in texts if text != "0" and text.startswith(_INTEGER_PADDING)]
    else:
        return False
    shortest = min(map(len, texts))
    longest_padded = max(map(len, padded), default=0)
    if known:
        shortest = min(shortest, known.shortest)
        longest_padded = max(longest_padded, known.longest_padded)
    if shortest < longest_padded:
        example = max(padded, key=len, default=None) or min(texts, key=len)
        raise AdminError(
            f"The table {table.name} cannot tell the key {example!r:.80} from the same with more "
            f"or less padding, and its column {column.name} gets keys of several lengths, so two "
            f"records could become one row. {_REMEDY}, such as VARCHAR."
        )
    lengths = KeyLengths(shortest, longest_padded)
    claimed.key_lengths[column.name] = lengths
    return lengths != known
