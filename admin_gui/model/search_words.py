"""Reads the values and times of a search as a user types them, and writes them so."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from datetime import date, datetime, time

from admin_gui.model import moments
from admin_gui.model.search import FieldValue
from admin_gui.sdk.errors import AdminError

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_NAME = rf'{_QUOTED}|[^\s="]++'
#: A value without quotes goes on up to the next field's name, so it may have blanks.
_FIELD_VALUE = re.compile(
    rf"\s*+(?:({_NAME})\s*+=)?(?:\s*+({_QUOTED})|(.*?))(?=\s++(?:{_NAME})\s*+=|\s*+\Z)", re.DOTALL
)
_PLAIN_WORD = re.compile(r'[^\s="\\]+')
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d)?")


def read_values(text: str) -> tuple[FieldValue, ...]:
    """Reads such as `NAME=VAN DYK CITY="A=B"`. A value with no name is for any field."""
    text = text.strip()
    values = []
    start = 0
    while start < len(text):
        match = _FIELD_VALUE.match(text, start)
        assert match
        name, quoted, plain = match.groups(default="")
        values.append(FieldValue(_unquoted(name), _unquoted(quoted) or plain.strip()))
        start = match.end()
    return tuple(values)


def values_text(values: Iterable[FieldValue]) -> str:
    """Returns the text that `read_values` reads as these."""
    words = []
    for each in values:
        name = f"{_quoted(each.field)}=" if each.field else ""
        words.append(name + _quoted(each.value))
    return " ".join(words)


def _quoted(word: str) -> str:
    if _PLAIN_WORD.fullmatch(word) and word.isprintable():
        return word
    return json.dumps(word, ensure_ascii=False)


def _unquoted(word: str) -> str:
    if not word.startswith('"'):
        return word
    try:
        return str(json.loads(word, strict=False))
    except ValueError:
        return word[1:-1]  # its backslashes are meant as they are


def read_time(text: str, *, is_end: bool = False) -> float | None:
    """Reads a date, a time of today or both, in this machine's zone unless it has an offset.

    A date alone stands for the start of its day, or with `is_end` for the end. No text is None.
    """
    text = text.strip()
    if not text:
        return None
    try:
        return moments.in_local_zone(_moment(text, is_end=is_end)).timestamp()
    except (ValueError, OverflowError):
        raise AdminError(
            f'"{text:.40}" is no time. Write 2026-06-17, 14:30, or 2026-06-17 14:30:00.'
        ) from None


def _moment(text: str, *, is_end: bool) -> datetime:
    if _TIME_OF_DAY.fullmatch(text):
        hour, minute, second = [*map(int, text.split(":")), 0][:3]
        moment = datetime.combine(date.today(), time(hour, minute, second))
    elif len(text) <= len("2026-06-17"):
        moment = datetime.combine(date.fromisoformat(text), time.max if is_end else time.min)
    else:
        moment = datetime.fromisoformat(text.upper())
    if is_end and not moment.microsecond:
        # Times are shown to the second, and the one that is shown must be found.
        return moment.replace(microsecond=time.max.microsecond)
    return moment
