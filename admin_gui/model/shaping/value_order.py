"""Compares two values of a condition, also of different types.

Between numbers and text the rules are SQLite's: a value takes the type of the field beside it.
"""

from __future__ import annotations

import base64
import re
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from typing import Any

from admin_gui.sdk import temporal
from admin_gui.sdk.errors import InvalidValue
from admin_gui.sdk.field_types import decimal_text

_NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,9})?\s*", re.ASCII)


def order(left: Any, right: Any, *, left_is_field: bool, right_is_field: bool) -> int | None:
    """Returns -1, 0 or 1 as the left value is less, equal or greater. None is SQL's unknown.

    Raises `InvalidValue` where the two cannot be compared. Its message holds neither value.
    """
    left = _plain(left)
    right = _plain(right)
    if left is None or right is None:
        return None
    if _is_temporal(left) or _is_temporal(right):
        return _order_in_time(left, right)
    if isinstance(left, str) == isinstance(right, str):
        return _sign(left, right)
    if isinstance(left, str):
        return -_number_against_text(right, left, right_is_field, left_is_field)
    return _number_against_text(left, right, left_is_field, right_is_field)


def like(value: Any, pattern: Any, escape: str = "") -> bool | None:
    """Tells whether a value's text fits a pattern of LIKE. Letter case counts."""
    value = _plain(value)
    pattern = _plain(pattern)
    if value is None or pattern is None:
        return None
    return _pattern(_text(pattern), escape).fullmatch(_text(value)) is not None


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        value = Decimal(repr(value))
    if isinstance(value, Decimal) and value.is_nan():
        return None
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, dict):
        raise InvalidValue("A group cannot be compared. Name one of its fields.")
    return value


def _text(value: Any) -> str:
    if isinstance(value, Decimal):
        return decimal_text(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool):
        return str(int(value))
    return str(value)


def _sign(left: Any, right: Any) -> int:
    return int(left > right) - int(left < right)


def _number_against_text(number: Any, text: str, number_is_field: bool, text_is_field: bool) -> int:
    """Orders a number and a text in the field's type. Failing that, any number is the lesser."""
    if number_is_field:
        if _NUMBER.fullmatch(text):
            return _sign(number, Decimal(text))
    elif text_is_field:
        return _sign(_text(number), text)
    return -1


def _is_temporal(value: Any) -> bool:
    return isinstance(value, date | time | temporal.OutOfRange)


def _order_in_time(left: Any, right: Any) -> int:
    try:
        left = _in_type_of(left, right)
        right = _in_type_of(right, left)
        return _sign(_moment(left), _moment(right))
    except (TypeError, ValueError, OverflowError):
        raise InvalidValue(
            "A date or a time can only be compared with one, such as '2026-06-17' or '12:03:18'."
        ) from None


def _in_type_of(value: Any, other: Any) -> Any:
    """Reads a text as a time or a timestamp, whichever the other value is."""
    if type(value) is not str:
        return value
    if isinstance(other, time) or getattr(other, "field_type", "") == "time":
        return temporal.read_time(value)
    return temporal.read_timestamp(value)


def _moment(value: Any) -> tuple[int, Any]:
    """Returns what sorts dates and times. One without a zone counts as UTC."""
    if isinstance(value, temporal.OutOfRange):
        return (-1 if value.startswith(("-", "0000")) else 1), str(value)
    if type(value) is date:
        value = datetime.combine(value, time())
    if not isinstance(value, datetime | time):
        raise TypeError
    return 0, value.replace(tzinfo=value.tzinfo or UTC)


@lru_cache(maxsize=1024)
def _pattern(pattern: str, escape: str) -> re.Pattern[str]:
    pieces = [""]
    characters = iter(pattern)
    for character in characters:
        if character == escape:
            escaped = next(characters, None)
            pieces[-1] += "(?!)" if escaped is None else re.escape(escaped)
        elif character == "%":
            pieces.append("")
        else:
            pieces[-1] += "." if character == "_" else re.escape(character)
    first, *others = pieces
    # Each inner piece takes its first place for good, so that no pattern takes exponential time.
    inner = "".join(f"(?>.*?{piece})" for piece in others[:-1])
    last = f".*{others[-1]}" if others else ""
    return re.compile(first + inner + last, re.DOTALL)
