"""Brings values to a column's type without loss, or says which one does not fit.

Most functions take a whole column, so that their loops run in C. Within this module, a value that
does not fit raises one of `_FAILURES`.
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
from typing import Any, NamedTuple

from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.sdk import temporal
from admin_gui.sdk.temporal import OutOfRange

Values = list[Any]
_FAILURES = (ValueError, ArithmeticError, LookupError)
_NULL_TYPE = type(None)
_FRACTION = re.compile(r"\.(\d+)")
_OFFSET = re.compile(r"[+-]\d\d:[\d:]+\Z")
_BARE_NUMBER = re.compile(r"\s*[+-]?[\d.]+\s*")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
#: Python's times have so many digits of a second.
_SECOND_DIGITS = 6


class ColumnRefusesValue(Exception):
    """Names the row whose value a column would cut, round or refuse."""

    def __init__(self, row: int) -> None:
        self.row = row


def mapped(convert: Callable[[Any], Any], values: Values, null: Any = None) -> Values:
    """Converts each value, and puts `null` for None."""
    return [null if value is None else convert(value) for value in values]


def as_text(value: Any) -> str:
    """Returns a value as a text column holds it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Decimal) and abs(value.adjusted()) < 1000:
        return format(value, "f")
    if isinstance(value, datetime) and value.tzinfo:
        return str(value.astimezone(UTC))
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return str(value)


def fitted(values: Values, capacity: Capacity, *, parse: bool) -> Values:
    """Returns the values as a column takes them, or raises `ColumnRefusesValue`.

    `parse` reads text as the column's type. Without it "007" is no number, so that its column can
    widen to text.
    """
    try:
        return _fitted(values, capacity, parse)
    except _FAILURES:
        for row, value in enumerate(values):
            try:
                _fitted([value], capacity, parse)
            except _FAILURES:
                raise ColumnRefusesValue(row) from None
        raise


def fitted_field(
    values: Values, capacity: Capacity, field: Mapping[str, Any] | None, *, parse: bool
) -> Values:
    """Does as `fitted`, and also reads the counts of a field that is declared with a `unit`."""
    member_kind = (capacity.item or capacity).kind
    if field and field.get("unit") and member_kind in (ValueKind.INTERVAL, ValueKind.TIME):
        values = _with_counts_as_times(values, field)
    return fitted(values, capacity, parse=parse)


def fits(values: Values, capacity: Capacity) -> bool:
    """Tells whether a column of the target's making takes all of the values."""
    try:
        _fitted(values, capacity, parse=False)
    except _FAILURES:
        return False
    return True


def _with_counts_as_times(values: Values, field: Mapping[str, Any]) -> Values:
    """Turns the counts of a field with a `unit` into times after midnight, also within lists."""

    def convert(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(convert, value))
        if type(value) is not int:
            return value
        if value * temporal.NANOSECONDS_IN[field["unit"]] % 1000:
            return value  # as a time it would be cut, and as a count it does not fit
        return temporal.time_after_midnight(temporal.duration(value, field))

    return list(map(convert, values))


def _require(condition: object) -> None:
    if not condition:
        raise ValueError


def _fitted(values: Values, capacity: Capacity, parse: bool) -> Values:
    value_types = set(map(type, values))
    present = values
    if _NULL_TYPE in value_types:
        value_types.remove(_NULL_TYPE)
        present = [value for value in values if value is not None]
    if not present or capacity.kind is ValueKind.OTHER:
        return values
    if capacity.kind is ValueKind.INTERVAL:
        return mapped(partial(_interval_text, capacity=capacity), values)
    if capacity.kind is ValueKind.ARRAY:
        return mapped(partial(_array_text, capacity=capacity, parse=parse), values)
    converted = _converted(present, value_types, capacity, parse)
    if converted is present:
        return values
    if present is values:
        return converted
    remaining = iter(converted)
    return [None if value is None else next(remaining) for value in values]


def _converted(values: Values, value_types: set[type], capacity: Capacity, parse: bool) -> Values:
    """Converts values that are not null. It returns the same list if they need no change."""
    value_type, convert, check = _CONVERSIONS[capacity.kind]
    if value_type is Decimal and value_types == {int} and not capacity.digits:
        if capacity.size is not None:
            _require(max(max(values), -min(values)) < 10 ** max(capacity.size, 0))
        if (capacity.scale or 0) >= 0:
            return values
    if value_types == {value_type}:
        return check(values, capacity)
    _require(parse or _keep_their_meaning(value_types, capacity))
    values = [value if type(value) is value_type else convert(value) for value in values]
    if OutOfRange not in map(type, values):
        return check(values, capacity)
    checked = []
    for value in values:
        if type(value) is OutOfRange:
            checked.append(_out_of_range_text(value, capacity))
        else:
            checked += check([value], capacity)
    return checked


def _keep_their_meaning(value_types: set[type], capacity: Capacity) -> bool:
    """Tells whether text would still read as text, a boolean as such, and a number as a number."""
    if capacity.kind is ValueKind.STRING:
        return True
    if capacity.kind is ValueKind.BOOLEAN or str in value_types:
        return False
    # A decimal of one digit is the boolean of a database that has none.
    is_one_digit = capacity.kind is ValueKind.DECIMAL and capacity.size == 1
    return is_one_digit or bool not in value_types


# One value of another type


def _as_decimal(value: Any) -> Decimal:
    if isinstance(value, float):
        return Decimal(repr(value))
    _require(isinstance(value, int | str | Decimal))
    return Decimal(value)


def _as_integer(value: Any) -> int:
    number = _as_decimal(value)
    _require(number.adjusted() < 100 and number == number.to_integral_value())
    return int(number)


def _as_float(value: Any) -> float:
    number = _as_decimal(value)
    _require(Decimal(repr(float(number))) == number)
    return float(number)


def _as_boolean(value: Any) -> bool:
    return _BOOLEANS[as_text(value).lower()]


def _as_bytes(value: Any) -> bytes:
    _require(isinstance(value, str))
    return str.encode(value)


def _as_timestamp(value: Any) -> datetime | OutOfRange:
    _require(isinstance(value, str | date))
    text = str(value)
    _require_whole_microseconds(text)
    return temporal.read_timestamp(text)


def _as_date(value: Any) -> date | OutOfRange:
    moment = _as_timestamp(value)
    if isinstance(moment, OutOfRange):
        return temporal.read_date(moment.removesuffix("+00:00").removesuffix("T00:00:00"))
    _require(moment.time() == time() and not moment.utcoffset())
    return moment.date()


def _as_time(value: Any) -> time | OutOfRange:
    _require(isinstance(value, str))
    _require_whole_microseconds(value)
    return temporal.read_time(value)


def _require_whole_microseconds(text: str) -> None:
    # `fromisoformat` drops further digits in silence.
    _require(_second_digits(text.replace(",", ".")) <= _SECOND_DIGITS)


def _second_digits(text: str) -> int:
    """Returns how many digits of a second a time needs."""
    fraction = _FRACTION.search(text)
    if fraction is None:
        return 0
    return len(fraction[1].rstrip("0"))


# Values that go to the database as text


def _out_of_range_text(value: OutOfRange, capacity: Capacity) -> str:
    _require_second_digits(value, capacity)
    if value.field_type == ValueKind.TIMESTAMP and not capacity.is_zoned:
        offset = _OFFSET.search(value)
        _require(offset is None or offset[0] == "+00:00")
    spell = capacity.spell_out_of_range
    text = spell(value, capacity) if spell else None
    if text is None:
        raise ValueError
    return text


def _require_second_digits(text: str, capacity: Capacity) -> None:
    most_digits = _SECOND_DIGITS if capacity.scale is None else capacity.scale
    _require(_second_digits(text) <= most_digits)


def _interval_text(value: Any, capacity: Capacity) -> str:
    _require(isinstance(value, str | time))
    text = str(value)
    # A bare number does not tell its unit, and the database would take it for seconds.
    _require(not _BARE_NUMBER.fullmatch(text))
    if capacity.scale is None or capacity.scale >= 0:
        _require_second_digits(text, capacity)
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
        item_capacity = capacity.item or Capacity(ValueKind.OTHER)
        members = mapped(_array_member, _fitted(items, item_capacity, parse), "NULL")
    return "{" + ",".join(members) + "}"


def _array_member(value: Any) -> str:
    text = f"\\x{value.hex()}" if isinstance(value, bytes) else as_text(value)
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


# A column of values of the right type


def _checked_strings(values: Values, capacity: Capacity) -> Values:
    _require(capacity.takes_nul or "\0" not in "".join(values))
    measured = values
    if capacity.encoding:
        measured = list(map(str.encode, values, repeat(capacity.encoding)))
    _checked_lengths(measured, capacity)
    return values


def _checked_lengths(values: Values, capacity: Capacity) -> Values:
    _require(capacity.size is None or max(map(len, values)) <= capacity.size)
    return values


def _checked_integers(values: Values, capacity: Capacity) -> Values:
    _require(min(values) in capacity.span and max(values) in capacity.span)
    return values


def _checked_decimals(values: Values, capacity: Capacity) -> Values:
    finite = values
    if not all(map(Decimal.is_finite, values)):
        _require(capacity.takes_nan)
        _require(capacity.size is None or not any(map(Decimal.is_infinite, values)))
        finite = [value for value in values if value.is_finite()]
    # These contexts raise for a number that they would have to round.
    traps = [Inexact, InvalidOperation]
    if capacity.size is not None:
        scale = capacity.scale or 0
        fixed_point = Context(capacity.size + scale, traps=traps)
        last_place = Decimal(1).scaleb(-scale)
        list(map(fixed_point.quantize, finite, repeat(last_place)))
    if capacity.digits:
        if capacity.has_exact_integers:
            finite = [value for value in finite if not _is_long_integer(value, capacity)]
        floating_point = Context(capacity.digits, Emin=-120, Emax=120, traps=traps)
        list(map(floating_point.plus, finite))
    return values


def _is_long_integer(number: Decimal, capacity: Capacity) -> bool:
    """Tells whether a number has too many digits, and is held as an integer all the same."""
    if number.adjusted() < (capacity.digits or 0):
        return False
    is_in_span = capacity.span.start <= number < capacity.span.stop
    return is_in_span and number == number.to_integral_value()


def _checked_floats(values: Values, capacity: Capacity) -> Values:
    _require(capacity.takes_nan or all(map(math.isfinite, values)))
    if capacity.size == 4:
        _require(all(map(_is_single_precision, filter(math.isfinite, values))))
    return values


def _is_single_precision(value: float) -> bool:
    """Tells whether a float of four bytes holds a value, or prints as it."""
    single = struct.unpack("<f", struct.pack("<f", value))[0]
    return value == single or any(value == float(f"{single:.{digits}g}") for digits in (6, 7, 8))


def _require_fractions_fit(values: Values, capacity: Capacity) -> None:
    if capacity.scale is None or capacity.scale >= _SECOND_DIGITS:
        return
    step = 10 ** (_SECOND_DIGITS - capacity.scale)
    if capacity.scale < 0:
        step = 60 * 10**6  # such a scale stands for whole minutes
    _require(not any((value.second * 10**6 + value.microsecond) % step for value in values))


def _checked_times(values: Values, capacity: Capacity) -> Values:
    _require_fractions_fit(values, capacity)
    _require(capacity.is_zoned or not any(value.tzinfo for value in values))
    return values


def _checked_timestamps(values: Values, capacity: Capacity) -> Values:
    """Also brings them to UTC, which is what a column with no zone holds."""
    _require_fractions_fit(values, capacity)
    zone = UTC if capacity.is_zoned else None
    return [each.astimezone(UTC).replace(tzinfo=zone) if each.tzinfo else each for each in values]


def _unchecked(values: Values, capacity: Capacity) -> Values:
    return values


class _Conversion(NamedTuple):
    """Says how values get into one kind of column."""

    value_type: type
    convert: Callable[[Any], Any]
    check: Callable[[Values, Capacity], Values]


_CONVERSIONS = {
    ValueKind.STRING: _Conversion(str, as_text, _checked_strings),
    ValueKind.INTEGER: _Conversion(int, _as_integer, _checked_integers),
    ValueKind.DECIMAL: _Conversion(Decimal, _as_decimal, _checked_decimals),
    ValueKind.FLOAT: _Conversion(float, _as_float, _checked_floats),
    ValueKind.BOOLEAN: _Conversion(bool, _as_boolean, _unchecked),
    ValueKind.DATE: _Conversion(date, _as_date, _unchecked),
    ValueKind.TIME: _Conversion(time, _as_time, _checked_times),
    ValueKind.TIMESTAMP: _Conversion(datetime, _as_timestamp, _checked_timestamps),
    ValueKind.BYTES: _Conversion(bytes, _as_bytes, _checked_lengths),
}
