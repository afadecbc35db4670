"""Dates, times and spans of time that a database holds and Python's own types do not."""

from __future__ import annotations

import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from typing import Any

INFINITY = "infinity"
MINUS_INFINITY = "-infinity"

#: The units in which a field of the type `integer` may count a span of time.
NANOSECONDS_IN = {"seconds": 10**9, "milliseconds": 10**6, "microseconds": 10**3, "nanoseconds": 1}

_EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(days=1)
#: The calendar repeats every 400 years, so any year has a twin that Python can hold.
_CYCLE_YEARS = 400
_CYCLE_DAYS = 146_097

_LONG_TIME = re.compile(r"(-?)(\d{2,9}):([0-5]\d):([0-5]\d)(?:\.(\d+))?", re.ASCII)
_FAR_YEAR = re.compile(r"([+-]\d{4,9}|0000|\d{5,9})(-\d\d-\d\d.*)", re.ASCII)


class OutOfRange(str):
    """The text of a date, time or timestamp that its Python type cannot hold.

    It is `infinity` or `-infinity`, a time outside one day such as `30:00:00` or `-00:30:00`,
    or a year outside 1 to 9999 as ISO 8601 writes it: `+10000-01-01`, or `-0043-03-15` for 44 BC.
    """

    #: The type of its field: date, time or timestamp.
    field_type: str

    def __new__(cls, text: str, field_type: str = "timestamp") -> OutOfRange:
        value = super().__new__(cls, text)
        value.field_type = field_type
        return value

    @property
    def is_infinite(self) -> bool:
        """Tells whether it is `infinity` or `-infinity`."""
        return self in (INFINITY, MINUS_INFINITY)

    def isoformat(self) -> str:
        """Returns the text, as the same method of a date or a time does."""
        return str(self)

    def as_timedelta(self) -> timedelta:
        """Returns how far a time is from midnight. Any other value raises `ValueError`."""
        return _read_span(self)


def duration(count: int, field: Mapping[str, Any]) -> timedelta:
    """Returns the span that a value of a field with a `unit` stands for, cut to the microsecond."""
    return timedelta(microseconds=count * NANOSECONDS_IN[field["unit"]] // 1000)


def read_date(text: str) -> date | OutOfRange:
    """Reads a date in ISO 8601. Raises `ValueError`."""
    try:
        return date.fromisoformat(text)
    except ValueError:
        far: date | OutOfRange = _read_far(text, date)
        return far


def read_timestamp(text: str) -> datetime | OutOfRange:
    """Reads a timestamp in ISO 8601. Raises `ValueError`."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        text = text.strip().upper()
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        far: datetime | OutOfRange = _read_far(text, datetime)
        return far


def read_time(text: str) -> time | OutOfRange:
    """Reads a time of day, or hours, minutes and seconds outside one day. Raises `ValueError`."""
    # From Python 3.14 on, `fromisoformat` takes 24:00:00 for the midnight at which the day began.
    if not text.startswith("24"):
        try:
            return time.fromisoformat(text.upper())
        except ValueError:
            pass
    return time_after_midnight(_read_span(text))


def time_after_midnight(span: timedelta) -> time | OutOfRange:
    """Returns the time that is so far from midnight."""
    if timedelta() <= span < _DAY:
        return (_EPOCH + span).time()
    sign = "-" if span < timedelta() else ""
    hours, rest = divmod(abs(span), timedelta(hours=1))
    minutes_and_seconds = (_EPOCH + rest).time().isoformat().removeprefix("00:")
    return OutOfRange(f"{sign}{hours:02}:{minutes_and_seconds}", "time")


def date_after_1970(days: int) -> date | OutOfRange:
    """Returns the date that is so many days from the start of 1970."""
    cycles, days_in_cycle = divmod(days, _CYCLE_DAYS)
    twin = _EPOCH.date() + timedelta(days_in_cycle)
    found: date | OutOfRange = _in_year(twin, twin.year + cycles * _CYCLE_YEARS)
    return found


def timestamp_after_1970(microseconds: int) -> datetime | OutOfRange:
    """Returns the timestamp that is so many microseconds from the start of 1970."""
    try:
        return _EPOCH + timedelta(microseconds=microseconds)
    except OverflowError:
        cycles, microseconds = divmod(microseconds, _CYCLE_DAYS * 86_400 * 10**6)
    twin = _EPOCH + timedelta(microseconds=microseconds)
    far: datetime | OutOfRange = _in_year(twin, twin.year + cycles * _CYCLE_YEARS)
    return far


def _read_span(text: str) -> timedelta:
    match = _LONG_TIME.fullmatch(text)
    if match is None:
        raise ValueError(f"{text!r} is no time")
    sign, hours, minutes, seconds, fraction = match.groups(default="")
    microseconds = int(fraction[:6].ljust(6, "0"))
    span = timedelta(
        hours=int(hours), minutes=int(minutes), seconds=int(seconds), microseconds=microseconds
    )
    if sign:
        return -span
    return span


def _read_far(text: str, python_type: type[date]) -> Any:
    """Reads an infinity, or a date or timestamp whose year has a sign or is outside 1 to 9999."""
    word = text.lower().removeprefix("+")
    if word in (INFINITY, MINUS_INFINITY):
        return OutOfRange(word, _field_type(python_type))
    match = _FAR_YEAR.fullmatch(text)
    if match is None:
        raise ValueError(f"{text!r} is no {_field_type(python_type)}")
    year = int(match[1])
    twin = python_type.fromisoformat(f"{2000 + year % _CYCLE_YEARS}{match[2]}")
    return _in_year(twin, year)


def _in_year(twin: date, year: int) -> Any:
    """Moves a date or timestamp to a year with the same calendar."""
    if date.min.year <= year <= date.max.year:
        return twin.replace(year=year)
    digits = f"{year:+05}" if year else "0000"
    return OutOfRange(digits + twin.isoformat()[4:], _field_type(type(twin)))


def _field_type(python_type: type[date]) -> str:
    return "timestamp" if python_type is datetime else "date"
