"""Holds the part of a dialect that chooses the types of columns, and tells what a type holds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import sqlalchemy as sa

from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlType
from admin_gui.builtin.database.values.column_capacity import (
    SPARE_DIGITS,
    Capacity,
    ValueKind,
    text_length,
)

#: The binary digits of a float of four bytes.
_SINGLE_PRECISION = 24
_STANDARD_TYPES: dict[ValueKind, type[SqlType]] = {
    ValueKind.INTEGER: sa.BIGINT,
    ValueKind.FLOAT: sa.Double,
    ValueKind.BOOLEAN: sa.Boolean,
    ValueKind.DATE: sa.DATE,
    ValueKind.TIME: sa.TIME,
    ValueKind.TIMESTAMP: sa.TIMESTAMP,
    ValueKind.BYTES: sa.LargeBinary,
}


class ColumnTypes:
    """Translates between a database's types and capacities. The defaults are standard SQL."""

    sqlalchemy_dialect: sa.Dialect
    #: The most digits of a decimal column.
    most_digits = 38

    def capacity(self, sql_type: SqlType) -> Capacity:
        """Returns what a column of that type holds."""
        if isinstance(sql_type, sa.Integer):
            return Capacity(ValueKind.INTEGER, span=signed_span(_integer_bits(sql_type)))
        if isinstance(sql_type, sa.Float):
            return Capacity(ValueKind.FLOAT, _float_bytes(sql_type))
        if isinstance(sql_type, sa.Numeric):
            return decimal_capacity(sql_type.precision, sql_type.scale)
        if isinstance(sql_type, sa.DateTime | sa.Time):
            kind = ValueKind.TIME if isinstance(sql_type, sa.Time) else ValueKind.TIMESTAMP
            scale = getattr(sql_type, "precision", None)
            return Capacity(kind, scale=scale, is_zoned=bool(sql_type.timezone))
        if isinstance(sql_type, sa.String) and not isinstance(sql_type, sa.Enum):
            return Capacity(ValueKind.STRING, sql_type.length)
        if isinstance(sql_type, sa.LargeBinary | sa.BINARY | sa.VARBINARY):
            return Capacity(ValueKind.BYTES, sql_type.length)
        if isinstance(sql_type, sa.Boolean):
            return Capacity(ValueKind.BOOLEAN)
        if isinstance(sql_type, sa.Date):
            return Capacity(ValueKind.DATE)
        return Capacity(ValueKind.OTHER)

    def column(self, name: str, capacity: Capacity, *, is_exact: bool, is_key: bool) -> SqlColumn:
        """Returns a column with that capacity.

        Unless `is_exact`, the capacity comes from the values so far, and room is left for more.
        """
        sql_type = self._type(capacity, is_exact, is_key)
        if sql_type is None:
            sql_type = self._text_type(text_length(capacity), False, is_key)
        return SqlColumn(name, sql_type, self.capacity(sql_type), is_nullable=not is_key)

    def index_column(self, name: str, *, is_key: bool) -> SqlColumn:
        """Returns the column that numbers the members of a list."""
        sql_type = sa.INTEGER()
        return SqlColumn(name, sql_type, self.capacity(sql_type), is_nullable=not is_key)

    def fit_key(self, key: list[SqlColumn], values: Mapping[str, list[Any]]) -> list[SqlColumn]:
        """Gives a key's columns sizes that the database can index.

        Only the columns that `values` names may change.
        """
        return key

    def fit_row(self, columns: list[SqlColumn], values: Mapping[str, list[Any]]) -> list[SqlColumn]:
        """Gives a new table's columns sizes that the database takes in one row."""
        return columns

    def as_made(self, column: SqlColumn) -> SqlColumn:
        """Gives a column of the target's making its intended capacity, where its type hides it."""
        return column

    def type_name(self, column: SqlColumn) -> str:
        """Returns the column's type as a statement spells it."""
        return column.type.compile(self.sqlalchemy_dialect)

    def _with_type(self, column: SqlColumn, sql_type: SqlType) -> SqlColumn:
        return column._replace(type=sql_type, capacity=self.capacity(sql_type))

    def _type(self, capacity: Capacity, is_exact: bool, is_key: bool) -> SqlType | None:
        """Returns the type for a new column, or None where only text holds such values."""
        if capacity.kind is ValueKind.STRING:
            return self._text_type(capacity.size or 0, is_exact, is_key)
        if capacity.kind is ValueKind.DECIMAL:
            return self._decimal_type(capacity, is_exact)
        if capacity.kind is ValueKind.TIME and capacity.is_zoned:
            return None
        return _STANDARD_TYPES[capacity.kind]()

    def _decimal_type(self, capacity: Capacity, is_exact: bool) -> SqlType | None:
        digits = total_digits(capacity)
        scale = capacity.scale or 0
        if digits > self.most_digits:
            return None
        if not is_exact:
            digits = min(max(digits, SPARE_DIGITS + scale), self.most_digits)
        return sa.DECIMAL(digits, scale)

    def _text_type(self, length: int, is_exact: bool, is_key: bool) -> SqlType:
        if is_exact:
            return sa.VARCHAR(length)
        return sa.TEXT()


def signed_span(bits: int) -> range:
    """Returns the signed integers of so many bits."""
    limit = 2 ** (bits - 1)
    return range(-limit, limit)


def total_digits(capacity: Capacity) -> int:
    """Returns a decimal's digits before and after the point together."""
    return (capacity.size or 0) + (capacity.scale or 0)


def decimal_capacity(precision: int | None, scale: int | None) -> Capacity:
    """Returns what a DECIMAL(precision, scale) holds."""
    if not precision:
        return Capacity(ValueKind.DECIMAL)
    scale = scale or 0
    return Capacity(ValueKind.DECIMAL, precision - scale, scale)


def _integer_bits(sql_type: sa.Integer) -> int:
    if isinstance(sql_type, sa.BigInteger):
        return 64
    if isinstance(sql_type, sa.SmallInteger):
        return 16
    return 32


def _float_bytes(sql_type: sa.Float[Any]) -> int:
    if isinstance(sql_type, sa.REAL):
        return 4
    if sql_type.precision and sql_type.precision <= _SINGLE_PRECISION:
        return 4
    return 8
