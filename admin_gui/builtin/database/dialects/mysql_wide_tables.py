"""Makes a table of more texts than MySQL takes in one CREATE TABLE from an ordinary user.

InnoDB refuses a table whose longest possible row passes half a page, and it counts 41 bytes for
each text: 196 fit. Only a user with SESSION_VARIABLES_ADMIN may switch that check off. But MySQL
lengthens a VARCHAR in place, with no such check, as far as 63 characters. So a wide table gets its
shortest texts as VARCHAR(1), and a second statement lengthens them. A row that really is too long
is still refused when it is written.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.base import Dialect
from admin_gui.builtin.database.dialects.column_types import total_digits
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text

#: The characters of the longest VARCHAR whose length takes one byte.
SHORT_TEXT = 63
_CHARACTER_BYTES = 4
#: What a row holds of a value that may move to a page of its own.
_MOST_INLINE_BYTES = 40
#: A row's header, its transaction, its undo pointer, and its number if it has no key.
_ROW_OVERHEAD = 24
#: The most that a number, a date or a time takes, decimals aside.
_FIXED_BYTES = 8
#: Begins the comment of a column that is still to be lengthened. The length follows.
_UNFINISHED = "target_adapter_length "
_UNFINISHED_COLUMNS = f"""SELECT table_name, column_name, column_comment
    FROM information_schema.columns
    WHERE table_schema = COALESCE(%s, DATABASE()) AND LOCATE('{_UNFINISHED}', column_comment) = 1"""


def row_limit(page_bytes: int) -> int:
    """Returns the bytes of the longest row on pages of that size."""
    return min(page_bytes // 2 - 66, 16_383)


def texts_to_shorten(
    columns: list[SqlColumn], values: Mapping[str, list[Any]], limit: int
) -> set[str]:
    """Returns the fewest columns that must be short texts for the table to be made.

    Those with the shortest values are taken. If no choice is enough, none is returned.
    """
    saving = _text_bytes(SHORT_TEXT) - _text_bytes(1)
    excess = _row_bytes(columns, _short_texts(columns)) - limit
    if excess <= 0:
        return set()
    lengths = {
        column.name: _longest(values[column.name])
        for column in columns
        if _is_optional_text(column) and not _is_short_text(column)
    }
    candidates = [name for name in lengths if lengths[name] <= SHORT_TEXT]
    candidates.sort(key=lambda name: lengths[name])
    count = (excess + saving - 1) // saving
    if count > len(candidates):
        return set()
    return set(candidates[:count])


def lengthened_later(table: SqlTable, limit: int) -> dict[str, int]:
    """Returns the columns that are made as VARCHAR(1), each with the length that it gets then."""
    columns = list(table.columns.values())
    if _row_bytes(columns, {}) <= limit:
        return {}
    return _short_texts(columns)


def first_definition(length: int) -> str:
    """Returns the definition of a column that is to get that length."""
    return f"VARCHAR(1) COMMENT '{_UNFINISHED}{length}'"


def lengthening(dialect: Dialect, table_sql: str, lengths: Mapping[str, int]) -> str:
    """Returns the statement that gives the columns their lengths, and takes their comments off."""
    changes = [f"MODIFY {dialect.quote(name)} VARCHAR({size})" for name, size in lengths.items()]
    return f"ALTER TABLE {table_sql} {', '.join(changes)}, ALGORITHM=INPLACE"


def finish(
    dialect: Dialect, connection: sa.Connection, schema: str | None, tables: Collection[str]
) -> None:
    """Lengthens the columns of tables whose making was interrupted."""
    unfinished: dict[str, dict[str, int]] = {}
    for table, name, comment in connection.exec_driver_sql(_UNFINISHED_COLUMNS, (schema,)).all():
        if table in tables:
            unfinished.setdefault(table, {})[name] = int(comment.removeprefix(_UNFINISHED))
    for table, lengths in unfinished.items():
        dialect.run(connection, lengthening(dialect, dialect.qualified(schema, table), lengths))


def _is_optional_text(column: SqlColumn) -> bool:
    """Tells whether the column is text that is not of the key."""
    return column.capacity.kind is ValueKind.STRING and column.is_nullable


def _is_short_text(column: SqlColumn) -> bool:
    return _is_optional_text(column) and 0 < (column.capacity.size or 0) <= SHORT_TEXT


def _short_texts(columns: list[SqlColumn]) -> dict[str, int]:
    return {column.name: column.capacity.size or 0 for column in columns if _is_short_text(column)}


def _longest(values: list[Any]) -> int:
    return max((len(as_text(value)) for value in values if value is not None), default=0)


def _row_bytes(columns: list[SqlColumn], of_one_character: Collection[str]) -> int:
    """Returns InnoDB's count for the longest row, or a little more."""
    null_flags = len(columns) // 8 + 1
    total = _ROW_OVERHEAD + null_flags
    for column in columns:
        if column.name in of_one_character:
            total += _text_bytes(1)
        elif column.capacity.kind in (ValueKind.STRING, ValueKind.BYTES):
            total += _text_bytes(column.capacity.size or SHORT_TEXT)
        elif column.capacity.kind is ValueKind.DECIMAL:
            total += total_digits(column.capacity) // 2 + 2
        else:
            total += _FIXED_BYTES
    return total


def _text_bytes(characters: int) -> int:
    """Returns what a text counts, with the byte for its length."""
    return min(_CHARACTER_BYTES * characters, _MOST_INLINE_BYTES) + 1
