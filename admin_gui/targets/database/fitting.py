"""Brings values to a column's type without loss, or says which one does not fit.

Each function takes a whole column, so that the loops run in C.
"""

from __future__ import annotations

import base64
import math
import struct
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from decimal import Context, Decimal, Inexact, InvalidOperation
from itertools import repeat
from typing import Any

from admin_gui.targets.database.rooms import Room

Values = list[Any]
_FAILURES = (ValueError, ArithmeticError, LookupError)


class Misfit(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


def fitted(values: Values, room: Room, *, parse: bool) -> Values:
    """`parse` reads text as the column's type. Without it "007" is no number, so that its column can widen to text."""
    try:
        return _fitted(values, room, parse)
    except _FAILURES:
        for row, value in enumerate(values):
            try:
                _fitted([value], room, parse)
            except _FAILURES:
                raise Misfit(row) from None
        raise


def _fitted(values: Values, room: Room, parse: bool) -> Values:
    kinds = set(map(type, values))
    present = [each for each in values if each is not None] if type(None) in kinds else values
    if not present or room.kind == "other":
        return values
    kind, convert, check = _KINDS[room.kind]
    if kind is Decimal and kinds <= {int, type(None)} and not room.digits:
        _require(room.size is None or max(max(present), -min(present)) < 10 ** max(room.size, 0))
        if (room.scale or 0) >= 0:
            return values
    done = present
    if kinds - {kind, type(None)}:
        _require(parse or kind is str or str not in kinds)
        done = [each if type(each) is kind else convert(each) for each in present]
    done = check(done, room)
    if done is present:
        return values
    rest = iter(done)
    return done if present is values else [each if each is None else next(rest) for each in values]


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


def _as_timestamp(value: Any) -> datetime:
    _require(isinstance(value, str | date))
    return datetime.fromisoformat(_to_the_microsecond(str(value)))


def _as_date(value: Any) -> date:
    moment = _as_timestamp(value)
    _require(moment.time() == time() and not moment.utcoffset())
    return moment.date()


def _as_time(value: Any) -> time:
    _require(isinstance(value, str))
    return time.fromisoformat(_to_the_microsecond(value))


def _to_the_microsecond(text: str) -> str:
    """`fromisoformat` drops further digits in silence."""
    fraction = text.replace(",", ".").partition(".")[2]
    _require(not fraction[6 : len(fraction) - len(fraction.lstrip("0123456789"))].strip("0"))
    return text


def _as_bytes(value: Any) -> bytes:
    _require(isinstance(value, str))
    return str.encode(value)


def _strings(values: Values, room: Room) -> Values:
    _require(room.takes_nul or "\0" not in "".join(values))
    _sized(list(map(str.encode, values, repeat(room.encoding))) if room.encoding else values, room)
    return values


def _sized(values: Values, room: Room) -> Values:
    _require(room.size is None or max(map(len, values)) <= room.size)
    return values


def _integers(values: Values, room: Room) -> Values:
    _require(min(values) in room.span and max(values) in room.span)
    return values


def _decimals(values: Values, room: Room) -> Values:
    finite = values
    if not all(map(Decimal.is_finite, values)):
        finite = [each for each in values if each.is_finite()]
        _require(room.takes_nan and (room.size is None or not any(map(Decimal.is_infinite, values))))
    traps = [Inexact, InvalidOperation]
    if room.size is not None:
        scale = room.scale or 0
        list(map(Context(room.size + scale, traps=traps).quantize, finite, repeat(Decimal(1).scaleb(-scale))))
    if room.digits:
        list(map(Context(room.digits, Emin=-120, Emax=120, traps=traps).plus, finite))
    return values


def _floats(values: Values, room: Room) -> Values:
    _require(room.takes_nan or all(map(math.isfinite, values)))
    if room.size == 4:
        for value in filter(math.isfinite, values):
            (single,) = struct.unpack("<f", struct.pack("<f", value))
            _require(value in (single, *(float(f"{single:.{digits}g}") for digits in (6, 7, 8))))
    return values


def _fractions(values: Values, room: Room) -> None:
    if room.scale is not None and room.scale < 6:
        # A scale below zero stands for whole minutes.
        step = 10 ** (6 - room.scale) if room.scale >= 0 else 60 * 10**6
        _require(not any((each.second * 10**6 + each.microsecond) % step for each in values))


def _times(values: Values, room: Room) -> Values:
    _fractions(values, room)
    _require(room.is_zoned or not any(each.tzinfo for each in values))
    return values


def _timestamps(values: Values, room: Room) -> Values:
    """A column with no zone holds UTC."""
    _fractions(values, room)
    zone = UTC if room.is_zoned else None
    return [each.astimezone(UTC).replace(tzinfo=zone) if each.tzinfo else each for each in values]


_KINDS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Values, Room], Values]]] = {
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
