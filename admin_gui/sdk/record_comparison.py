"""Compares a record with what a mirror reads back, field by field.

A store seldom gives back the types that it was given. A value counts as the same if it means the
same: text for a decimal or a date, 1 for true, a missing field for a null or an empty list.
"""

from __future__ import annotations

import base64
import math
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any, NamedTuple

from admin_gui.sdk.field_types import FIELD_TYPES, decimal_text
from admin_gui.sdk.schema import decode_exactly

_BINARY = bytes | bytearray | memoryview


class Mismatch(NamedTuple):
    """One value that differs."""

    #: Such as NAME, or INCOME[2].SALARY. Occurrences count from 1.
    field: str
    expected: Any
    found: Any


def mismatches(expected: Any, found: Any, path: str = "") -> Iterator[Mismatch]:
    """Yields each single value that differs between two records, groups, lists or values."""
    if expected == found:
        return
    if isinstance(expected, Mapping | list) and isinstance(found, str):
        found = _from_json(found)
    if _are_both(Mapping, expected, found):
        yield from _of_members(expected or {}, found or {}, path)
    elif _are_both(list | tuple, expected, found):
        yield from _of_occurrences(expected or [], found or [], path)
    elif not is_same_value(expected, found):
        yield Mismatch(path, expected, found)


def is_same_value(expected: Any, found: Any) -> bool:
    """Tells whether a value that was read back means what the expected one does."""
    if expected is None or found is None:
        return expected is found
    if isinstance(expected, str) and isinstance(found, date | time):
        return is_same_value(found, expected)  # the file has not declared that this is a date
    try:
        converted = _in_type_of(expected, found)
        if isinstance(expected, datetime):
            return _instant(expected) == _instant(converted)
        return bool(expected == converted) or (_is_nan(expected) and _is_nan(converted))
    except (ValueError, TypeError, KeyError, AttributeError, ArithmeticError):
        return False


def _in_type_of(expected: Any, found: Any) -> Any:
    """Returns a value that was read back in the type of the expected one. It may raise."""
    if isinstance(found, _BINARY) and not isinstance(expected, bytes):
        found = bytes(found).decode()
    if isinstance(expected, bool):
        return FIELD_TYPES["boolean"].convert(found)
    if isinstance(expected, float):
        return float(found)
    if isinstance(expected, int | Decimal):
        # The shortest text of a float is the decimal that it was made from.
        return Decimal(str(found))
    if isinstance(expected, bytes):
        return bytes(found) if isinstance(found, _BINARY) else FIELD_TYPES["bytes"].convert(found)
    if isinstance(expected, datetime):
        return FIELD_TYPES["timestamp"].convert(str(found))
    if isinstance(expected, date):
        return _as_date(found)
    if isinstance(expected, time):
        return FIELD_TYPES["time"].convert(str(found))
    if isinstance(expected, str) and not isinstance(found, bool):
        return value_text(found)
    return found


def value_text(value: Any) -> str:
    """Returns a value as the event format writes it, without quotation marks."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal) and value.is_finite():
        return decimal_text(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, _BINARY):
        return base64.b64encode(value).decode()
    return str(value)


def _are_both(container: Any, expected: Any, found: Any) -> bool:
    return all(each is None or isinstance(each, container) for each in (expected, found))


def _of_members(
    expected: Mapping[str, Any], found: Mapping[str, Any], path: str
) -> Iterator[Mismatch]:
    for name in {**expected, **found}:
        wanted = expected.get(name)
        stored = found.get(name)
        if wanted != stored:
            yield from mismatches(wanted, stored, f"{path}.{name}" if path else str(name))


def _of_occurrences(expected: list[Any], found: list[Any], path: str) -> Iterator[Mismatch]:
    for index in range(max(len(expected), len(found))):
        wanted = expected[index] if index < len(expected) else None
        stored = found[index] if index < len(found) else None
        yield from mismatches(wanted, stored, f"{path}[{index + 1}]")


def _from_json(text: str) -> Any:
    try:
        return decode_exactly(text)
    except ValueError:
        return text


def _as_date(found: Any) -> Any:
    """A store that has only timestamps gives a date back as its midnight."""
    moment = datetime.fromisoformat(str(found))
    return moment.date() if moment.time() == time() else moment


def _instant(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _is_nan(value: Any) -> bool:
    return isinstance(value, float | Decimal) and math.isnan(value)
