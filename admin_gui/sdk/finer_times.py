"""Finds the times that are finer than a microsecond, which no target can be given whole."""

from __future__ import annotations

import enum
import re
from collections.abc import Iterator, Sequence
from typing import Any

from admin_gui.sdk.field import Field

_TIME_TYPES = ("time", "timestamp")
#: Searches a text for a digit beyond the microseconds that is not zero.
is_finer = re.compile(r"[.,]\d{6}0*[1-9]").search
#: The same for a record's canonical JSON. It may also find a text that only looks like a time.
may_hold_finer = re.compile(rb"\.(?<=:\d\d\.)\d{6}0*[1-9]").search


class FinerTimes(enum.Enum):
    """What a source does with a time that is finer than a microsecond."""

    STOP = "stop"
    #: It goes on as it did under version 1, with a warning at the first.
    WARN = "warn"
    CUT = "cut"


def fields_with_times(fields: Sequence[Field]) -> list[Field]:
    """Returns the fields that are times or timestamps, and the groups that hold any."""
    return [
        field
        for field in fields
        if field.type in _TIME_TYPES or fields_with_times(field.fields or ())
    ]


def finer_values(record: Any, fields: Sequence[Field], path: str = "") -> Iterator[tuple[str, str]]:
    """Yields the full name and the text of each such time in a record that is not yet typed."""
    if not isinstance(record, dict):
        return
    for field in fields:
        found = record.get(field.name)
        values = found if isinstance(found, list) else [found]
        for value in values:
            if field.fields:
                yield from finer_values(value, field.fields, f"{path}{field.name}.")
            elif field.type in _TIME_TYPES and isinstance(value, str) and is_finer(value):
                yield path + field.name, value
