"""Describes what a column can hold, and what values need, in terms that fit every database."""

from __future__ import annotations

import enum
import math
from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import reduce
from typing import Any, NamedTuple

from admin_gui.sdk import Field
from admin_gui.sdk.temporal import OutOfRange

BIGINT = range(-(2**63), 2**63)
_BIGINT_DIGITS = 19
#: A decimal column whose size is not declared gets at least so many digits before the point.
SPARE_DIGITS = 20
#: Enough characters for a value that has no size, such as a timestamp with its zone.
_SPARE_CHARACTERS = 48
#: The most bytes that one character takes. In any other encoding it is four.
_CHARACTER_BYTES = {"": 1, "utf-16-le": 2}


class ValueKind(enum.StrEnum):
    """What a column holds: one of the types of a field, or what only an existing table has."""

    STRING = "string"
    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = "float"
    BOOLEAN = "boolean"
    BYTES = "bytes"
    DATE = "date"
    TIME = "time"
    TIMESTAMP = "timestamp"
    INTERVAL = "interval"
    ARRAY = "array"
    #: Values that only the database can judge.
    OTHER = "other"


class Capacity(NamedTuple):
    """Describes the values that a column takes without loss."""

    kind: ValueKind
    #: The length of text or bytes, a decimal's digits before the point, or a float's bytes.
    #: None if no limit is known.
    size: int | None = None
    #: The digits after the point, of a decimal or of seconds.
    scale: int | None = None
    #: The integers that fit.
    span: range = BIGINT
    is_zoned: bool = False
    #: Set where the length of text counts in bytes of this encoding.
    encoding: str = ""
    #: A limit on the significant digits of a decimal whose point floats.
    digits: int | None = None
    takes_nan: bool = False
    takes_nul: bool = True
    #: Whether whole numbers in `span` are exempt from `digits`.
    has_exact_integers: bool = False
    #: Gives the text that the database reads as such a value, or None if it cannot hold it.
    spell_out_of_range: Callable[[OutOfRange, Capacity], str | None] | None = None
    #: The capacity of each member of an array.
    item: Capacity | None = None


_KIND_OF_TYPE = {
    str: ValueKind.STRING,
    int: ValueKind.INTEGER,
    Decimal: ValueKind.DECIMAL,
    float: ValueKind.FLOAT,
    bool: ValueKind.BOOLEAN,
    bytes: ValueKind.BYTES,
    date: ValueKind.DATE,
    time: ValueKind.TIME,
    datetime: ValueKind.TIMESTAMP,
}


def declared(field: Field) -> Capacity:
    """Returns the capacity that a field's declaration asks for."""
    kind = ValueKind(field["type"])
    if kind is ValueKind.DECIMAL and field.precision and field.precision > 0:
        scale = field.scale or 0
        return Capacity(kind, max(field.precision - scale, 0), max(scale, 0))
    if kind in (ValueKind.STRING, ValueKind.BYTES) and field.length and field.length > 0:
        return Capacity(kind, field.length)
    return Capacity(kind)


def needed(values: Sequence[Any]) -> Capacity | None:
    """Returns the least capacity that holds all of the values, or None if all are null."""
    capacities = []
    value_types = set(map(type, values)) - {type(None)}
    for value_type in sorted(value_types, key=str):
        of_type: list[Any] = [value for value in values if type(value) is value_type]
        if value_type is OutOfRange:
            capacities += [_needed_out_of_range(value) for value in of_type]
        else:
            capacities.append(_needed_by_kind(_KIND_OF_TYPE[value_type], of_type))
    if not capacities:
        return None
    return reduce(union, capacities)


def _needed_out_of_range(value: OutOfRange) -> Capacity:
    return Capacity(ValueKind(value.field_type), is_zoned=value.endswith("+00:00"))


def _needed_by_kind(kind: ValueKind, values: list[Any]) -> Capacity:
    if kind in (ValueKind.STRING, ValueKind.BYTES):
        return Capacity(kind, max(map(len, values)))
    if kind in (ValueKind.TIME, ValueKind.TIMESTAMP):
        has_fraction = any(value.microsecond for value in values)
        is_zoned = any(value.tzinfo for value in values)
        return Capacity(kind, scale=6 if has_fraction else 0, is_zoned=is_zoned)
    if kind is ValueKind.INTEGER and min(values) in BIGINT and max(values) in BIGINT:
        return Capacity(kind)
    if kind in (ValueKind.INTEGER, ValueKind.DECIMAL):
        return _needed_as_decimals(values)
    return Capacity(kind)


def _needed_as_decimals(values: list[Any]) -> Capacity:
    numbers = [number for number in map(Decimal, set(values)) if number.is_finite()]
    whole_digits = max((number.adjusted() + 1 for number in numbers), default=0)
    scale = max((-int(number.as_tuple().exponent) for number in numbers), default=0)
    return Capacity(ValueKind.DECIMAL, max(whole_digits, 0), max(scale, 0))


def union(one: Capacity, other: Capacity) -> Capacity:
    """Returns a capacity for the values of both. Text holds whatever no other kind does."""
    if {one.kind, other.kind} == {ValueKind.INTEGER, ValueKind.DECIMAL}:
        one = _as_decimal(one)
        other = _as_decimal(other)
    if one.kind != other.kind:
        return Capacity(ValueKind.STRING, max(text_length(one), text_length(other)))
    return Capacity(
        one.kind,
        _larger(one.size, other.size),
        _larger(one.scale, other.scale),
        is_zoned=one.is_zoned or other.is_zoned,
    )


def _as_decimal(capacity: Capacity) -> Capacity:
    if capacity.kind is ValueKind.INTEGER:
        return Capacity(ValueKind.DECIMAL, _BIGINT_DIGITS, 0)
    return capacity


def _larger(one: int | None, other: int | None) -> int | None:
    if one is None:
        return other
    return max(one, other or 0)


def text_length(capacity: Capacity) -> int:
    """Returns enough characters for any value of that capacity."""
    size = capacity.size or 0
    if capacity.kind is ValueKind.STRING:
        return size
    return 2 * size + (capacity.scale or 0) + _SPARE_CHARACTERS


def in_characters(capacity: Capacity) -> Capacity:
    """Returns the capacity that was asked for, where a column of our making counts in bytes."""
    if not capacity.size:
        return capacity
    character_bytes = _CHARACTER_BYTES.get(capacity.encoding, 4)
    return capacity._replace(size=math.ceil(capacity.size / character_bytes))
