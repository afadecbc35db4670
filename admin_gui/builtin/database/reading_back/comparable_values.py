"""Gives a value one form, whether it is on its way to a column or has been read from it.

That form is text, a number, a boolean or null, so that JSON holds it exactly.
"""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from functools import partial
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects import mysql

from admin_gui.builtin.database.dialects.base import Dialect
from admin_gui.builtin.database.dialects.sql_table import SqlColumn
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.number_spelling import number_text, without_zeros
from admin_gui.builtin.database.values.value_conversion import Values, as_text, mapped

_NULL_TYPE = type(None)
_BOOLEANS = {0: False, 1: True}
_T_BEFORE_TIME = re.compile(r"(?<=\d)T(?=\d)")
_FRACTION_ZEROS = re.compile(r"(?:\.0+|(\.\d*[1-9])0+)(?!\d)")
#: UTC's offset, or the minutes of an offset in whole hours.
_NEEDLESS_OFFSET = re.compile(r"(?<=:\d\d)(\.\d+)?(?:\+00(?::00)?|([+-]\d\d):00)(?= BC\Z|\Z)")
_PLAIN_TIME = re.compile(r"(?:\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d")
#: A number and a timestamp as a column that becomes text may spell them.
_SPELT_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]\d{1,3})?", re.ASCII)
_SPELT_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?(?:\+00:00)?")
#: So many digits tell any two floats of four bytes apart.
_SINGLE_DIGITS = 9
_decode_json = msgspec.json.Decoder(float_hook=lambda text: Decimal(text).normalize()).decode
_encode_json = msgspec.json.Encoder(order="sorted", decimal_format="number").encode


def comparable(dialect: Dialect, column: SqlColumn, values: Values) -> Values:
    """Returns a column's values in that form. They may be of any type, as damage may be."""
    match column.capacity.kind:
        case ValueKind.STRING:
            return _texts(dialect, column, values)
        case ValueKind.INTEGER:
            return plain(values)
        case ValueKind.DECIMAL:
            return _decimals(column, values)
        case ValueKind.FLOAT:
            return mapped(partial(_float, is_single=column.capacity.size == 4), values)
        case ValueKind.BOOLEAN:
            return [_BOOLEANS.get(value, value) for value in plain(values)]
        case ValueKind.DATE:
            return mapped(str, values)
        case ValueKind.TIME | ValueKind.TIMESTAMP:
            return mapped(_time_text, values)
        case ValueKind.BYTES if isinstance(column.type, sa.BINARY):
            return mapped(_unpadded_bytes, values)
    return mapped(_speller_of_other_type(column), values)


def plain(values: Values) -> Values:
    """Returns values with text in the place of each that is no integer, text or boolean."""
    plain_types = {int, str, bool, _NULL_TYPE}
    if plain_types.issuperset(map(type, values)):
        return values
    return [value if type(value) in plain_types else as_text(value) for value in values]


def by_value(text: str) -> str:
    """Gives equal numbers one spelling, and likewise equal timestamps. Other text stays."""
    if _SPELT_NUMBER.fullmatch(text):
        return _number_text(text)
    if _SPELT_TIMESTAMP.fullmatch(text):
        return _time_text(text).removesuffix(" 00:00:00")
    return text


def _texts(dialect: Dialect, column: SqlColumn, values: Values) -> Values:
    if not {str, _NULL_TYPE}.issuperset(map(type, values)):
        values = mapped(as_text, values)
    if dialect.pads_text and isinstance(column.type, sa.CHAR | sa.NCHAR):
        values = [text and text.rstrip(" ") for text in values]
    if dialect.takes_empty_text_for_null:
        values = [text or None for text in values]
    return values


def _decimals(column: SqlColumn, values: Values) -> Values:
    if set(map(type, values)) == {int}:
        return list(map(str, values))
    digits = column.capacity.digits
    if digits and isinstance(column.type, sa.Float):
        # The column rounds to a decimal, and then stores the nearest float.
        values = [f"{each:.{digits}g}" if type(each) is float else each for each in values]
    texts = mapped(str, values)
    all_texts = " ".join(filter(None, texts))
    if re.search(r"[^\d. -]|-0(?:\.0*)?(?: |\Z)", all_texts):
        return mapped(_number_text, texts)
    if "." not in all_texts:
        return texts
    return mapped(without_zeros, texts)


def _number_text(text: str) -> str:
    try:
        return number_text(Decimal(text), 0)
    except InvalidOperation:
        return text


def _float(value: Any, is_single: bool) -> float | str:
    if type(value) is not float:
        return as_text(value)
    if not math.isfinite(value):
        return str(value)
    if is_single:
        return _shortest_single(value)
    return value


def _shortest_single(value: float) -> float:
    """Returns the number of fewest digits that a float of four bytes stores as it does this one."""
    try:
        stored = struct.pack("<f", value)
        (single,) = struct.unpack("<f", stored)
        for digits in range(6, _SINGLE_DIGITS):
            short = float(f"{single:.{digits}g}")
            if struct.pack("<f", short) == stored:
                return short
    except OverflowError:
        return value
    return float(f"{single:.{_SINGLE_DIGITS}g}")


def _time_text(value: Any) -> str:
    """Spells a time or a timestamp as briefly as it can. One with no offset is in UTC."""
    text = value if type(value) is str else as_text(value)
    if _PLAIN_TIME.fullmatch(text):
        return text
    text = _NEEDLESS_OFFSET.sub(r"\1\2", text)
    text = _FRACTION_ZEROS.sub(r"\1", text)
    return _T_BEFORE_TIME.sub(" ", text)


def _unpadded_bytes(value: Any) -> str:
    if isinstance(value, bytes):
        value = value.rstrip(b"\0")
    return as_text(value)


def _speller_of_other_type(column: SqlColumn) -> Callable[[Any], str]:
    """Returns what undoes the changes that a column of a rarer type makes to a value."""
    if isinstance(column.type, sa.JSON):
        return _json_text
    if isinstance(column.type, sa.Uuid):
        return lambda value: as_text(value).casefold().replace("-", "").strip("{}")
    if isinstance(column.type, mysql.ENUM):
        members = {member.casefold(): member for member in column.type.enums}
        members |= {member: member for member in column.type.enums}
        return partial(_enum_member, members)
    if isinstance(column.type, mysql.SET):
        return lambda value: ",".join(sorted(set(as_text(value).casefold().split(","))))
    return _untyped_text


def _json_text(value: Any) -> str:
    text = as_text(value)
    try:
        return _encode_json(_decode_json(text)).decode()
    except (msgspec.DecodeError, ArithmeticError):
        return text


def _enum_member(members: dict[str, str], value: Any) -> str:
    text = as_text(value).rstrip(" ")
    return members.get(text) or members.get(text.casefold(), text)


def _untyped_text(value: Any) -> str:
    # A column that has no type of its own stores a boolean as a number.
    if type(value) is bool:
        return str(int(value))
    return as_text(value)
