"""Brings values to a column's type without loss, or says which one does not fit.

Each function takes a whole column, so that the loops run in C.
"""

from __future__ import annotations

import base64
import math
import re
import struct
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time
from decimal import Context, Decimal, Inexact, InvalidOperation
from functools import partial
from itertools import repeat
from typing import Any

from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.sdk import temporal
from admin_gui.sdk.temporal import OutOfRange

Values = list[Any]
_FAILURES = (ValueError, ArithmeticError, LookupError)
_FRACTION = re.compile(r"\.(\d+)")
_OFFSET = re.compile(r"[+-]\d\d:[\d:]+\Z")
_BARE_NUMBER = re.compile(r"\s*[+-]?[\d.]+\s*")


class ValueDoesNotFit(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


def fitted(values: Values, capacity: Capacity, *, parse: bool) -> Values:
    """`parse` reads text as the column's type. Without it "007" is no number, so that its column can widen to text."""
    try:
        return _fitted(values, capacity, parse)
    except _FAILURES:
        for row, value in enumerate(values):
            try:
                _fitted([value], capacity, parse)
            except _FAILURES:
                raise ValueDoesNotFit(row) from None
        raise


def fits(values: Values, capacity: Capacity) -> bool:
    """Tells whether a column of the target's making takes all of the values."""
    try:
        _fitted(values, capacity, False)
    except _FAILURES:
        return False
    return True


def with_counts_as_times(values: Values, field: Mapping[str, Any]) -> Values:
    """Turns the counts of a field with a `unit` into the times that are so far from midnight, also within lists."""

    def convert(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(convert, value))
        if type(value) is not int:
            return value
        return temporal.time_after_midnight(temporal.duration(value, field))

    return list(map(convert, values))


def _fitted(values: Values, capacity: Capacity, parse: bool) -> Values:
    kinds = set(map(type, values))
    present = [each for each in values if each is not None] if type(None) in kinds else values
    if not present or capacity.kind == "other":
        return values
    if capacity.kind == "interval":
        return mapped(partial(_interval_text, capacity=capacity), values)
    if capacity.kind == "array":
        return mapped(partial(_array_text, capacity=capacity, parse=parse), values)
    kind, convert, check = _KINDS[capacity.kind]
    if kind is Decimal and kinds <= {int, type(None)} and not capacity.digits:
        _require(
            capacity.size is None or max(max(present), -min(present)) < 10 ** max(capacity.size, 0)
        )
        if (capacity.scale or 0) >= 0:
            return values
    done = present
    if kinds - {kind, type(None)}:
        _require(parse or _keeps_kinds(kinds, capacity))
        done = [each if type(each) is kind else convert(each) for each in present]
    if done is not present and OutOfRange in map(type, done):
        done = [
            _out_of_range_text(each, capacity)
            if type(each) is OutOfRange
            else check([each], capacity)[0]
            for each in done
        ]
    else:
        done = check(done, capacity)
    if done is present:
        return values
    rest = iter(done)
    return done if present is values else [each if each is None else next(rest) for each in values]


def _keeps_kinds(kinds: set[type], capacity: Capacity) -> bool:
    """Tells whether text would still read as text, a boolean as a boolean and a number as a number."""
    if capacity.kind == "string":
        return True
    if capacity.kind == "boolean":
        return False
    is_one_digit = (
        capacity.kind == "decimal" and capacity.size == 1
    )  # it is the boolean of a database that has none
    return str not in kinds and (is_one_digit or bool not in kinds)


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Decimal) and abs(value.adjusted()) < 1000:
        return format(value, "f")
    if isinstance(value, datetime) and value.tzinfo:
        return str(value.astimezone(UTC))
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def _as_decimal(value: Any) -> Decimal:
    _require(isinstance(value, int | float | str | Decimal))
    return Decimal(repr(value) if isinstance(value, float) else value)


def _as_integer(value: Any) -> int:
    number = _as_decimal(value)
    _require(number.adjusted() < 100 and number == number.to_integral_value())
    return int(number)


def _as_float(value: Any) -> float:
    number = _as_decimal(value)
    _require(Decimal(repr(float(number))) == number)
    return float(number)


def _as_boolean(value: Any) -> bool:
    return {"true": True, "1": True, "false": False, "0": False}[as_text(value).lower()]


def _as_timestamp(value: Any) -> datetime | OutOfRange:
    _require(isinstance(value, str | date))
    return temporal.read_timestamp(_to_the_microsecond(str(value)))


def _as_date(value: Any) -> date | OutOfRange:
    moment = _as_timestamp(value)
    if isinstance(moment, OutOfRange):
        return temporal.read_date(moment.removesuffix("+00:00").removesuffix("T00:00:00"))
    _require(moment.time() == time() and not moment.utcoffset())
    return moment.date()


def _as_time(value: Any) -> time | OutOfRange:
    _require(isinstance(value, str))
    return temporal.read_time(_to_the_microsecond(value))


def _out_of_range_text(value: OutOfRange, capacity: Capacity) -> str:
    _require_digits_of_seconds(value, capacity)
    offset = _OFFSET.search(value) if value.field_type == "timestamp" else None
    _require(capacity.is_zoned or offset is None or offset[0] == "+00:00")
    text = capacity.spell_out_of_range(value, capacity) if capacity.spell_out_of_range else None
    if text is None:
        raise ValueError
    return text


def _require_digits_of_seconds(text: str, capacity: Capacity) -> None:
    fraction = _FRACTION.search(text)
    most_digits = 6 if capacity.scale is None else capacity.scale
    _require(most_digits >= 0 and (fraction is None or len(fraction[1].rstrip("0")) <= most_digits))


def _interval_text(value: Any, capacity: Capacity) -> str:
    """A bare number does not tell its unit, and the database would take it for seconds."""
    _require(isinstance(value, str | time))
    text = str(value)
    _require(not _BARE_NUMBER.fullmatch(text))
    if capacity.scale is None or capacity.scale >= 0:
        _require_digits_of_seconds(text, capacity)
    else:
        _require(type(value) is str)  # the column would drop the seconds of a time, or all of it
    return text


def _array_text(items: Any, capacity: Capacity, parse: bool) -> str:
    """Returns an array as PostgreSQL reads it. Text is taken to be in that form already."""
    if isinstance(items, str):
        return items
    _require(isinstance(items, list) and dict not in map(type, items))
    if list in map(type, items):
        _require(all(isinstance(row, list) for row in items))
        members = [_array_text(row, capacity, parse) for row in items]
    else:
        members = mapped(
            _array_member, _fitted(items, capacity.item or Capacity(ValueKind.OTHER), parse), "NULL"
        )
    return "{" + ",".join(members) + "}"


def _array_member(value: Any) -> str:
    text = f"\\x{value.hex()}" if isinstance(value, bytes) else as_text(value)
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


def _to_the_microsecond(text: str) -> str:
    """`fromisoformat` drops further digits in silence."""
    fraction = text.replace(",", ".").partition(".")[2]
    _require(not fraction[6 : len(fraction) - len(fraction.lstrip("0123456789"))].strip("0"))
    return text


def _as_bytes(value: Any) -> bytes:
    _require(isinstance(value, str))
    return str.encode(value)


def _strings(values: Values, capacity: Capacity) -> Values:
    _require(capacity.takes_nul or "\0" not in "".join(values))
    _sized(
        list(map(str.encode, values, repeat(capacity.encoding))) if capacity.encoding else values,
        capacity,
    )
    return values


def _sized(values: Values, capacity: Capacity) -> Values:
    _require(capacity.size is None or max(map(len, values)) <= capacity.size)
    return values


def _integers(values: Values, capacity: Capacity) -> Values:
    _require(min(values) in capacity.span and max(values) in capacity.span)
    return values


def _decimals(values: Values, capacity: Capacity) -> Values:
    finite = values
    if not all(map(Decimal.is_finite, values)):
        finite = [each for each in values if each.is_finite()]
        _require(
            capacity.takes_nan
            and (capacity.size is None or not any(map(Decimal.is_infinite, values)))
        )
    traps = [Inexact, InvalidOperation]
    if capacity.size is not None:
        scale = capacity.scale or 0
        list(
            map(
                Context(capacity.size + scale, traps=traps).quantize,
                finite,
                repeat(Decimal(1).scaleb(-scale)),
            )
        )
    if capacity.digits:
        if capacity.has_exact_integers:
            finite = [
                each
                for each in finite
                if each.adjusted() < capacity.digits or not _is_in(each, capacity.span)
            ]
        list(map(Context(capacity.digits, Emin=-120, Emax=120, traps=traps).plus, finite))
    return values


def _is_in(number: Decimal, span: range) -> bool:
    return span.start <= number < span.stop and number == number.to_integral_value()


def _floats(values: Values, capacity: Capacity) -> Values:
    _require(capacity.takes_nan or all(map(math.isfinite, values)))
    if capacity.size == 4:
        for value in filter(math.isfinite, values):
            (single,) = struct.unpack("<f", struct.pack("<f", value))
            _require(value in (single, *(float(f"{single:.{digits}g}") for digits in (6, 7, 8))))
    return values


def _fractions(values: Values, capacity: Capacity) -> None:
    if capacity.scale is not None and capacity.scale < 6:
        # A scale below zero stands for whole minutes.
        step = 10 ** (6 - capacity.scale) if capacity.scale >= 0 else 60 * 10**6
        _require(not any((each.second * 10**6 + each.microsecond) % step for each in values))


def _times(values: Values, capacity: Capacity) -> Values:
    _fractions(values, capacity)
    _require(capacity.is_zoned or not any(each.tzinfo for each in values))
    return values


def _timestamps(values: Values, capacity: Capacity) -> Values:
    """A column with no zone holds UTC."""
    _fractions(values, capacity)
    zone = UTC if capacity.is_zoned else None
    return [each.astimezone(UTC).replace(tzinfo=zone) if each.tzinfo else each for each in values]


_KINDS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Values, Capacity], Values]]] = {
    "string": (str, as_text, _strings),
    "integer": (int, _as_integer, _integers),
    "decimal": (Decimal, _as_decimal, _decimals),
    "float": (float, _as_float, _floats),
    "boolean": (bool, _as_boolean, lambda values, _: values),
    "date": (date, _as_date, lambda values, _: values),
    "time": (time, _as_time, _times),
    "timestamp": (datetime, _as_timestamp, _timestamps),
    "bytes": (bytes, _as_bytes, _sized),
}


def mapped(convert: Callable[[Any], Any], values: Values, null: Any = None) -> Values:
    return [null if each is None else convert(each) for each in values]
