"""Decides whether a record has the values that are searched for, each compared as its type."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from admin_gui.model.search import FieldValue
from admin_gui.sdk.event_format import Line
from admin_gui.sdk.field_types import FIELD_TYPES
from admin_gui.sdk.schema import Schema

NULL = "null"
#: From the Python type of a value to the name of its field's type. Any other is compared as text.
_TYPE_NAMES: dict[type, str] = {
    bool: "boolean",
    int: "decimal",
    Decimal: "decimal",
    float: "float",
    date: "date",
    time: "time",
    datetime: "timestamp",
    bytes: "bytes",
}


class WantedValue:
    """One `FIELD=VALUE`.

    The name is a path such as `INCOME.SALARY`, in any letter case. Unless `is_whole_path`, it may
    also be the last steps of one.
    """

    def __init__(self, written: FieldValue, *, is_whole_path: bool = False) -> None:
        self.name = written.field.casefold()
        self.text = written.value
        self.is_whole_path = is_whole_path
        #: The value as each type that can hold it.
        self.typed: dict[str, Any] = {}
        for type_name, field_type in FIELD_TYPES.items():
            with contextlib.suppress(ValueError, LookupError, ArithmeticError):
                self.typed[type_name] = field_type.convert(self.text)

    @property
    def is_moment(self) -> bool:
        """Whether it is a time, which equals others that have another offset or none."""
        return ":" in self.text and ("timestamp" in self.typed or "time" in self.typed)

    def names(self, path: str) -> bool:
        """Tells whether the field at a path is meant."""
        path = path.casefold()
        if not self.name or path == self.name:
            return True
        return not self.is_whole_path and path.endswith(f".{self.name}")

    def is_in(self, record: Mapping[str, Any]) -> bool:
        """Tells whether a typed record has the value, in any occurrence of the field."""
        return any(self.names(path) and self._equals(value) for path, value in _leaves(record))

    def _equals(self, value: Any) -> bool:
        if value is None:
            return self.text == NULL
        type_name = _TYPE_NAMES.get(type(value), "string")
        wanted = self.typed.get(type_name)
        if wanted is None:
            return False
        if _is_nan(wanted) or _is_nan(value):
            return _is_nan(wanted) and _is_nan(value)
        if isinstance(wanted, datetime | time) and wanted.tzinfo is None:
            value = value.replace(tzinfo=None)
        return bool(value == wanted)


def _is_nan(value: object) -> bool:
    if isinstance(value, Decimal):
        return value.is_nan()
    return isinstance(value, float) and math.isnan(value)


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each single value in a record, with the path of its field."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _leaves(member, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for occurrence in value:
            yield from _leaves(occurrence, path)
    else:
        yield path, value


def has_values(line: Line, schema: Schema, values: Sequence[WantedValue]) -> bool:
    """Tells whether a line's record has all of the values, either after its change or before."""
    if not values:
        return True
    if not line.data:
        return False
    after = schema.decode(line.data)
    if all(value.is_in(after) for value in values):
        return True
    if not line.before:
        return False
    # `before` may name only some fields.
    before = after | (schema.decode(line.before) or {})
    return all(value.is_in(before) for value in values)


def are_key(values: Sequence[WantedValue], key_names: Sequence[str]) -> bool:
    """Tells whether values are for just the fields of a key."""
    return {value.name for value in values} == {name.casefold() for name in key_names}
