"""Knows what Debezium sends for a large value that the database did not log.

PostgreSQL and Oracle log no large value that an update has left unchanged. Debezium then sends one
word, in a form that fits the column's type.
"""

from __future__ import annotations

import base64
import hashlib
import uuid
from typing import Any

from admin_gui.sdk.debezium_values import unscaled_decimal

_WORD = "__debezium_unavailable_value"
_BYTES = _WORD.encode()
_BASE64 = base64.b64encode(_BYTES).decode()
_UUID = uuid.UUID(bytes=hashlib.md5(_BYTES, usedforsecurity=False).digest(), version=3)
#: An array of numbers or dates has one member for each byte.
_NUMBERS = list(_BYTES)

#: By the type that they have in JSON.
_PLACEHOLDERS: dict[type, tuple[Any, ...]] = {
    str: (
        _WORD,
        _BASE64,
        _BYTES.hex(),  # Oracle's BLOB, with binary.handling.mode=hex
        f'{{"{_WORD}":"{_WORD}"}}',  # hstore as JSON
    ),
    list: ([_WORD], [_BASE64], [str(_UUID)], _NUMBERS),
    dict: ({_WORD: _WORD},),  # hstore as a map
}


def remove_placeholders(record: dict[str, Any]) -> list[str]:
    """Takes the placeholders out of a record, and returns the names of their fields."""
    names = [
        name
        for name, value in record.items()
        if value in _PLACEHOLDERS.get(type(value), ())
        or (type(value) is list and _is_placeholder_in_decimals(value))
    ]
    for name in names:
        del record[name]
    return names


def _is_placeholder_in_decimals(values: list[Any]) -> bool:
    """Tells whether an array holds the placeholder's numbers as encoded decimals, at any scale."""
    if len(values) != len(_NUMBERS):
        return False
    if all(type(each) is dict and each.keys() == {"scale", "value"} for each in values):
        values = [each["value"] for each in values]
    if not all(type(each) is str for each in values):
        return values == _NUMBERS
    try:
        unscaled = [unscaled_decimal(each) for each in values]
    except ValueError:
        return False
    factor = unscaled[0] // _NUMBERS[0]
    return factor > 0 and unscaled == [number * factor for number in _NUMBERS]
