"""Writes an event as a flat list of texts, from which `assembly` makes its Java objects in one call.

A value is two tokens, its kind and its text. For a list the text is a count, and that many values follow; for a
record, that many names follow, each with a value. Here it is decided which Java type a field gets.
"""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypeAlias

from admin_gui.sdk.events import Field

#: What a file declares that its values do not show: for a whole number its least kind, for a group its own.
Widths: TypeAlias = dict[str, Any]

STRING, BOOLEAN, DOUBLE, BYTES, NULL, RECORD, LIST = "s", "z", "d", "b", "0", "r", "l"
SHORT, INTEGER, LONG, BIG_INTEGER, BIG_DECIMAL = "h", "i", "j", "I", "D"
#: Milliseconds since 1970; a time on the wall clock; and each of the two with a finer fraction.
INSTANT, LOCAL, FINE_INSTANT, FINE_LOCAL = "t", "w", "T", "W"

_BOUNDS = {SHORT: 2**15, INTEGER: 2**31, LONG: 2**63}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NONE: Widths = {}


def widths(fields: Sequence[Field] | None) -> Widths:
    found: Widths = {}
    for field in fields or ():
        digits = field.precision or field.length or 0
        if field.fields is not None:
            found[field.name] = widths(field.fields)
        elif field.name == "ISN" and field.type in ("integer", "decimal"):
            found[field.name] = LONG
        elif 0 < digits <= 18 and (field.type == "integer" or (field.type == "decimal" and field.scale == 0)):
            found[field.name] = SHORT if digits <= 4 else INTEGER if digits <= 8 else LONG
    return found


def write_record(tokens: list[str], record: Mapping[str, Any], widths: Widths) -> None:
    """A field that is null is left out: `evaluateValue` gives null for it, and a loop over the keys meets none."""
    at, count = len(tokens) + 1, len(record)
    tokens += RECORD, ""
    for name, value in record.items():
        if type(value) is str:
            tokens += name, STRING, value
        elif value is None:
            count -= 1
        else:
            tokens.append(name)
            write(tokens, value, widths.get(name))
    tokens[at] = str(count)


def write(tokens: list[str], value: Any, width: Any = None) -> None:
    kind = type(value)
    if kind is str:
        tokens += STRING, value
    elif kind is int or (kind is Decimal and width in (SHORT, INTEGER, LONG) and _is_whole(value)):
        # A value that is too large for its field gets a wider type, and is never cut.
        if type(width) is not str or not -_BOUNDS[width] <= value < _BOUNDS[width]:
            width = LONG if -(2**63) <= value < 2**63 else BIG_INTEGER
        tokens += width, str(int(value))
    elif isinstance(value, dict):
        write_record(tokens, value, width if type(width) is dict else _NONE)
    elif kind is list:
        tokens += LIST, str(len(value))
        for each in value:
            write(tokens, each, width)
    else:
        tokens += _rarer(value)


def _is_whole(number: Decimal) -> bool:
    return number.is_finite() and number.adjusted() < 100 and number == int(number)


def _rarer(value: Any) -> tuple[str, str]:
    if value is None:
        return NULL, ""
    if isinstance(value, datetime):
        is_fine = value.microsecond % 1000
        if value.tzinfo is None:
            return FINE_LOCAL if is_fine else LOCAL, value.isoformat(" ")
        if is_fine:
            return FINE_INSTANT, value.isoformat()
        return INSTANT, str((value - _EPOCH) // timedelta(milliseconds=1))
    if isinstance(value, date):
        return LOCAL, f"{value.isoformat()} 00:00:00"
    if isinstance(value, time):
        return _rarer(datetime.combine(_EPOCH, value))
    if isinstance(value, bool):
        return BOOLEAN, str(value)
    if isinstance(value, Decimal) and value.is_finite():
        return BIG_DECIMAL, str(value)
    if isinstance(value, float | Decimal):
        return DOUBLE, repr(value) if math.isfinite(value) else str(Decimal(value))
    if isinstance(value, bytes):
        return BYTES, base64.b64encode(value).decode()
    return STRING, str(value)


def description(fields: Sequence[Field], key: Sequence[str] = ()) -> dict[str, Any]:
    """The record of a `create`: it has the shape of the file's records, with `type,length,scale,key` for a value."""
    record = {}
    for field in fields:
        mark = "" if field.name not in key else "uk" if len(key) == 1 else "ky"
        text = f"{field.type},{field.precision or field.length or 0},{field.scale or 0},{mark}"
        value = text if field.fields is None else description(field.fields)
        record[field.name] = [value] if field.multiple else value
    return record
