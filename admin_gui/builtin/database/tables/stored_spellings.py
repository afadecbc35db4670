"""Finds the text under which a table has a numeric key: 2.5 may be there as "2.50"."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from admin_gui.builtin.database.connecting.connection import DatabaseConnection
from admin_gui.builtin.database.dialects.row_statements import PLACEHOLDER
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, TableRows
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.number_spelling import (
    NUMBER_TYPES,
    number_text,
    without_zeros,
)
from admin_gui.builtin.database.values.value_conversion import ColumnRefusesValue, fitted

_MOST_ZEROS = 100
_KEYS_IN_A_QUERY = 100

_Key = tuple[Any, ...]


def look_up(database: DatabaseConnection, keys: TableRows, place: int) -> list[Any]:
    """Returns the values of the key's column at `place`, with each stored number as its text."""
    if keys.columns[place].capacity.kind is not ValueKind.STRING:
        return keys.values[place]
    all_keys = list(zip(*keys.values, strict=True))
    wanted = [key for key in dict.fromkeys(all_keys) if type(key[place]) in NUMBER_TYPES]
    # A row is matched to its key by text. Other columns only the database can compare.
    has_only_numbers = all(_is_number_as_text(keys.columns, key) for key in wanted)
    count = _KEYS_IN_A_QUERY if has_only_numbers else 1
    spellings: dict[_Key, str] = {}
    for start in range(0, len(wanted), count):
        some = wanted[start : start + count]
        spellings |= _spellings(database, keys, some, place)
    return [spellings.get(key, key[place]) for key in all_keys]


def _is_number_as_text(columns: Sequence[SqlColumn], key: _Key) -> bool:
    return len(_number_places(columns, key)) == len(key)


def _number_places(columns: Sequence[SqlColumn], key: _Key) -> list[int]:
    """Returns the places at which a key has a number for a text column."""
    return [
        place
        for place, column in enumerate(columns)
        if column.capacity.kind is ValueKind.STRING and type(key[place]) in NUMBER_TYPES
    ]


def _spellings(
    database: DatabaseConnection, table_keys: TableRows, keys: list[_Key], place: int
) -> dict[_Key, str]:
    """Looks up keys that have their numbers at the same places, in one query."""
    places = _number_places(table_keys.columns, keys[0])
    by_shortest = {tuple(number_text(key[index], 0) for index in places): key for key in keys}
    spellings = {}
    # If the table has one number twice, the same spelling wins each time.
    for row in sorted(_candidate_rows(database, table_keys, keys, places), key=repr):
        texts = {index: str(text).rstrip(" ") for index, text in zip(places, row, strict=True)}
        key = by_shortest.get(tuple(map(without_zeros, texts.values())))
        if key is not None:
            spellings[key] = texts[place]
    return spellings


def _candidate_rows(
    database: DatabaseConnection, table_keys: TableRows, keys: list[_Key], places: list[int]
) -> list[Any]:
    """Selects the columns at `places` of the rows that may have one of the keys."""
    dialect = database.dialect
    terms = []
    bound_columns = []
    for index, column in enumerate(table_keys.columns):
        name = dialect.quote(column.name)
        if index in places:
            terms.append(f"{name} BETWEEN {PLACEHOLDER} AND {PLACEHOLDER}")
            bound_columns += [column, column]
        else:
            terms.append(f"{name} = {PLACEHOLDER}")
            bound_columns.append(column)
    try:
        values = [value for key in keys for value in _bound(table_keys.columns, key, places)]
    except ColumnRefusesValue:
        return []  # the table cannot have such a key
    condition = " OR ".join([f"({' AND '.join(terms)})"] * len(keys))
    selected = dialect.listed(table_keys.columns[index] for index in places)
    statement = f"SELECT {selected} FROM {table_keys.table.sql} WHERE {condition}"
    return dialect.query(database.connection, statement, bound_columns * len(keys), values)


def _bound(columns: Sequence[SqlColumn], key: _Key, places: list[int]) -> list[Any]:
    values = []
    for index, column in enumerate(columns):
        if index in places:
            values += _shortest_and_longest(key[index], column)
        else:
            values += fitted([key[index]], column.capacity, parse=True)
    return values


def _shortest_and_longest(number: int | Decimal, column: SqlColumn) -> list[str]:
    """Returns two spellings of a number, between which an index has all the others."""
    # DB2 refuses a value that is longer than the column with which it is compared.
    size = column.capacity.size
    return [number_text(number, 0)[:size], number_text(number, _MOST_ZEROS)[:size]]
