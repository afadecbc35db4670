"""A record's canonical key: one value for all keys that are equal, however they are spelt."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any, TypeAlias, TypedDict

import msgspec

from admin_gui.sdk.field import Field
from admin_gui.sdk.field_types import FIELD_TYPES, decimal_text
from admin_gui.sdk.schema import decode_exactly

#: A whole number that SQLite can hold, or else text. A key of several fields is a JSON list.
Key: TypeAlias = int | str
#: Takes a record as JSON. It returns None unless the record has all of the key.
KeyReader: TypeAlias = Callable[[Any], Key | None]

_INTEGER_DIGITS = 18
_INTEGER_BOUND = 10**_INTEGER_DIGITS
_is_integer_text = re.compile(rf"0|-?[1-9][0-9]{{0,{_INTEGER_DIGITS - 1}}}").fullmatch
#: JSON spells each value of these types in one way.
_TYPES_OF_JSON = ("string", "integer", "boolean")


def canonical_key(values: Sequence[Any]) -> Key | None:
    """Returns the key of typed values, or None if one of them cannot be part of a key.

    `7`, `7.00` and `"7"` are one key, so a record keeps its key when the field's type changes.
    """
    parts = [_canonical_part(value) for value in values]
    if not parts or None in parts:
        return None
    if len(parts) == 1:
        return parts[0]
    return msgspec.json.encode(parts).decode()


def _canonical_part(value: Any) -> Key | None:
    if type(value) is int and -_INTEGER_BOUND < value < _INTEGER_BOUND:
        return value
    if value is None or isinstance(value, list | dict):
        return None
    text = canonical_text(value)
    if _is_integer_text(text):
        return int(text)
    return text


def canonical_text(value: Any) -> str:
    """Returns the one spelling of a single value. Masks depend on it, so it must stay."""
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | Decimal):
        return _number_text(Decimal(value))
    if isinstance(value, float):
        return _number_text(Decimal(repr(value)))
    if isinstance(value, datetime):
        return _in_utc(value).isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | bytearray | memoryview):
        return base64.b64encode(value).decode()
    return str(value)


def _number_text(number: Decimal) -> str:
    """Spells a number without zeros at its end. `normalize` would round a long one."""
    if not number.is_finite():
        return str(number)
    if not number:
        return "0"
    sign, digits, exponent = number.as_tuple()
    significant = "".join(map(str, digits)).rstrip("0")
    exponent = int(exponent) + len(digits) - len(significant)
    return decimal_text(Decimal(f"{'-' * sign}{significant}E{exponent}"))


def _in_utc(moment: datetime) -> datetime:
    if moment.tzinfo is None:
        return moment
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        return moment


def key_order(key: Key) -> tuple[bool, Key]:
    """Returns what sorts keys as they are kept: numbers first, then text."""
    return isinstance(key, str), key


def key_reader(names: Sequence[str], fields: Sequence[Field] | None) -> KeyReader:
    """Returns a function that finds the key in a record's JSON, and decodes no more than that."""
    decode = _key_decoder(names)
    types = _declared_types(fields)
    conversions = [
        (name, FIELD_TYPES[types[name]].convert)
        for name in names
        if name in types and types[name] not in _TYPES_OF_JSON
    ]

    def read_key(json: Any) -> Key | None:
        record = decode(json)
        for name, convert in conversions:
            if record.get(name) is not None:
                record[name] = convert(record[name])
        return canonical_key([record.get(name) for name in names])

    if conversions or len(names) != 1:
        return read_key
    [only_name] = names
    return lambda json: _canonical_part(decode(json).get(only_name))


def _key_decoder(names: Sequence[str]) -> Callable[[Any], dict[str, Any]]:
    # msgspec matches no name that JSON escapes.
    if b"\\" in msgspec.json.encode(names):
        return decode_exactly
    make_type: Any = TypedDict
    key_type = make_type("KeyFields", dict.fromkeys(names, Any), total=False)
    return msgspec.json.Decoder(key_type, float_hook=Decimal).decode


def _declared_types(fields: Sequence[Field] | None) -> dict[str, str]:
    return {field.name: field.type for field in fields or () if field.type and not field.multiple}


def key_values(key: Key, names: Sequence[str], fields: Sequence[Field] | None) -> dict[str, Any]:
    """Returns a record that holds just a key, in the types that the fields declare.

    A value whose field is not declared, or has a type that cannot hold it, stays as the key has it.
    """
    parts = [key] if len(names) == 1 else msgspec.json.decode(str(key))
    record = dict(zip(names, parts, strict=True))
    for name, type_name in _declared_types(fields).items():
        if name not in record:
            continue
        try:
            record[name] = FIELD_TYPES[type_name].convert(str(record[name]))
        except (ValueError, KeyError, ArithmeticError):
            continue
    return record
