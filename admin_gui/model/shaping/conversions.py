"""What a mapping's `as` may say, and what each conversion makes of a value."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import MAX_PREC, Context, Decimal
from enum import StrEnum
from typing import Any, NamedTuple

from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.field_types import FIELD_TYPES, whole_number

MAX_SCALE = 38
MAX_COLUMNS = 200
#: Natural counts its days from the year 0, and Python from the year 1.
_NATURAL_DAYS_AHEAD = 364
_TENTHS_IN_DAY = 864_000
_EPOCH_ORDINAL = date(1970, 1, 1).toordinal()


class ConversionKind(StrEnum):
    """The word before the colon."""

    NATURAL_DATE = "natural-date"
    NATURAL_TIME = "natural-time"
    YYYYMMDD = "yyyymmdd"
    DAYS = "days"
    SCALE = "scale"
    COLUMNS = "columns"
    MASK = "mask"


#: As the operator writes them.
SPELLINGS = ("natural-date", "natural-time", "yyyymmdd", "days", "scale:N", "columns:N", "mask")
_LIMITS = {ConversionKind.SCALE: MAX_SCALE, ConversionKind.COLUMNS: MAX_COLUMNS}
_ONE_TO_ONE = (ConversionKind.DAYS, ConversionKind.SCALE, ConversionKind.MASK)
_RESULT_TYPES = {
    ConversionKind.NATURAL_DATE: "date",
    ConversionKind.NATURAL_TIME: "timestamp",
    ConversionKind.YYYYMMDD: "date",
    ConversionKind.DAYS: "date",
    ConversionKind.SCALE: "decimal",
    ConversionKind.MASK: "string",
}


class Conversion(NamedTuple):
    """One value of the column `as`."""

    kind: ConversionKind
    #: The N of `scale:N` and `columns:N`.
    number: int = 0

    def __str__(self) -> str:
        return f"{self.kind}:{self.number}" if self.number else str(self.kind)

    @property
    def is_one_to_one(self) -> bool:
        """Whether a key can take it. Where zero is no date, a record would lose its key."""
        return self.kind in _ONE_TO_ONE

    @property
    def result_type(self) -> str:
        """The type of the values that it gives. `columns:N` gives none of its own."""
        return _RESULT_TYPES[self.kind]


def read_conversion(text: str) -> Conversion:
    """Returns the conversion that a text names, or raises `InvalidValue`."""
    word, colon, digits = (part.strip() for part in text.lower().partition(":"))
    kind = next((each for each in ConversionKind if each == word), None)
    if kind is None or (colon and kind not in _LIMITS):
        raise InvalidValue(f'"{text}" is no conversion. Use one of: {", ".join(SPELLINGS)}.')
    if kind not in _LIMITS:
        return Conversion(kind)
    if not re.fullmatch("[0-9]{1,9}", digits) or not 1 <= int(digits) <= _LIMITS[kind]:
        raise InvalidValue(f"{kind} needs a number from 1 to {_LIMITS[kind]}, such as {kind}:2.")
    return Conversion(kind, int(digits))


def value_converter(conversion: Conversion) -> Callable[[Any], Any]:
    """Returns the function of a date's conversion, or of `scale:N`.

    It raises `ValueError`, `TypeError` or `ArithmeticError` for a value that does not fit.
    """
    if conversion.kind is ConversionKind.SCALE:
        return _scaler(conversion.number)
    return _DATE_CONVERTERS[conversion.kind]


def _date_number(value: Any) -> int:
    """Returns a date's number. Adabas leaves an empty text blank, as it leaves a number zero."""
    if type(value) is int:
        return value
    if isinstance(value, str) and not value.strip():
        return 0
    return whole_number(value)


def _natural_date(value: Any) -> date | None:
    days = _date_number(value)
    if not days:
        return None
    return date.fromordinal(days - _NATURAL_DAYS_AHEAD)


def _natural_time(value: Any) -> datetime | None:
    count = _date_number(value)
    if not count:
        return None
    days, tenths = divmod(count, _TENTHS_IN_DAY)
    return datetime.fromordinal(days - _NATURAL_DAYS_AHEAD) + timedelta(milliseconds=tenths * 100)


def _yyyymmdd(value: Any) -> date | None:
    digits = _date_number(value)
    if not digits:
        return None
    return date(digits // 10_000, digits // 100 % 100, digits % 100)


def _days(value: Any) -> date:
    return date.fromordinal(whole_number(value) + _EPOCH_ORDINAL)


def _scaler(places: int) -> Callable[[Any], Decimal]:
    # The usual context would round a long number.
    multiply_exactly = Context(prec=MAX_PREC).multiply
    unit = Decimal(1).scaleb(-places)

    def scaled(value: Any) -> Decimal:
        if type(value) is int:
            return multiply_exactly(value, unit)
        if isinstance(value, float):
            value = repr(value)
        sign, digits, exponent = FIELD_TYPES["decimal"].convert(value).as_tuple()
        return Decimal((sign, digits, exponent - places))

    return scaled


_DATE_CONVERTERS: dict[ConversionKind, Callable[[Any], Any]] = {
    ConversionKind.NATURAL_DATE: _natural_date,
    ConversionKind.NATURAL_TIME: _natural_time,
    ConversionKind.YYYYMMDD: _yyyymmdd,
    ConversionKind.DAYS: _days,
}
