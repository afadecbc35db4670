"""The types that a field may have, and how a value in JSON becomes one of each."""

from __future__ import annotations

import base64
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

from admin_gui.sdk import temporal

Convert = Callable[[Any], Any]

MAX_INTEGER_DIGITS = 4_000
#: A decimal whose first digit is further than this from the point is written with an exponent.
_MAX_PLAIN_PLACES = 100
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


class FieldType(NamedTuple):
    """What is known about one of the types that a `create` may name."""

    #: The Python type as which msgspec decodes its canonical JSON.
    canonical: Any
    #: Turns any acceptable value from JSON into the typed one, and raises for any other.
    convert: Convert
    #: How to write a value, where that is not obvious.
    example: str = ""


def decimal_text(number: Decimal) -> str:
    """Returns a decimal as text, with no exponent unless that would be very long."""
    if abs(number.adjusted()) < _MAX_PLAIN_PLACES:
        return format(number, "f")
    return str(number)


def whole_number(value: Any) -> int:
    """Returns a number or its text as an integer, and raises if that would change it."""
    if type(value) is int and value.bit_length() <= 64:
        return value
    number = _decimal(value)
    if number.adjusted() > MAX_INTEGER_DIGITS or number != number.to_integral_value():
        raise ValueError
    return int(number)


def _string(value: Any) -> str:
    if isinstance(value, bool):
        raise ValueError
    if isinstance(value, Decimal):
        return decimal_text(value)
    return str(value)


def _decimal(value: Any) -> Decimal:
    # `Decimal` would take both.
    if isinstance(value, bool | list):
        raise ValueError
    return Decimal(value)


def _float(value: Any) -> float:
    return float(_decimal(value))


def _boolean(value: Any) -> bool:
    return _BOOLEANS[str(value).lower()]


def _bytes(value: Any) -> bytes:
    return base64.b64decode(value, validate=True)


FIELD_TYPES = {
    "string": FieldType(str, _string),
    "integer": FieldType(int, whole_number),
    "decimal": FieldType(int | Decimal, _decimal),
    "float": FieldType(float, _float),
    "boolean": FieldType(bool, _boolean),
    "date": FieldType(date, temporal.read_date, "2026-06-17"),
    "time": FieldType(time, temporal.read_time, "12:03:18"),
    "timestamp": FieldType(datetime, temporal.read_timestamp, "2026-06-17T12:03:18Z"),
    "bytes": FieldType(bytes, _bytes, "base64"),
}
