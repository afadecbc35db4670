"""Flattens nested records: one table for the file, and one for each list in its records."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, repeat
from typing import Any

import msgspec

from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.value_conversion import mapped
from admin_gui.sdk import Field, Permanent, RecordRejected, temporal

#: The names of fields from the record down, among which these two steps may stand.
FieldPath = tuple[str | int, ...]
#: The step into each member of a list.
EACH = 0
#: The last step of the column that numbers a list's members.
INDEX = 1

#: The most fields that a file may have undeclared. No database here takes more columns.
MAX_UNDECLARED = 2_000
_NO_GROUP: dict[str, Any] = {}
_TYPES_READY_IN_JSON = (None, ValueKind.STRING, ValueKind.INTEGER, ValueKind.BOOLEAN)
_LIST_TYPES: dict[str, Any] = {
    ValueKind.DATE: list[date | None],
    ValueKind.TIME: list[time | None],
    ValueKind.TIMESTAMP: list[datetime | None],
    ValueKind.BYTES: list[bytes | None],
}
#: These are slower, and also read what Python's own types cannot hold, such as `infinity`.
_READERS: dict[str, Callable[[str], Any]] = {
    ValueKind.DATE: temporal.read_date,
    ValueKind.TIME: temporal.read_time,
    ValueKind.TIMESTAMP: temporal.read_timestamp,
}


@dataclass
class FlatTable:
    """Holds the rows that some records have for one table, by column."""

    path: FieldPath
    #: For each row, the number of its record.
    record_numbers: Sequence[int]
    #: For each row, its place in each list that it lies in, from 1.
    indexes: dict[FieldPath, list[int]] = field(default_factory=dict)
    columns: dict[FieldPath, list[Any]] = field(default_factory=dict)
    declared: dict[FieldPath, Field] = field(default_factory=dict)


def names_in(path: FieldPath) -> list[str]:
    """Returns the names of the fields on a path."""
    return [step for step in path if isinstance(step, str)]


def flatten(
    records: list[dict[str, Any]], fields: Sequence[Field] | None, file_name: str
) -> list[FlatTable]:
    """Returns the records as flat tables, of which the file's own comes first.

    A field that is a value in one record and a list or a group in another goes to both places.
    """
    parent = FlatTable((), range(len(records)))
    flattener = _Flattener(file_name, [parent])
    flattener.add_members(parent, (), records, fields or ())
    return flattener.tables


def too_many_fields(file_name: str) -> Permanent:
    """Returns the error for a file that passes `MAX_UNDECLARED`."""
    return Permanent(
        f"{file_name} has more than the limit of {MAX_UNDECLARED:,} fields that no create "
        "declares. Leave some out (omit), or send them as text."
    )


def typed(values: list[Any], declared: Field) -> list[Any]:
    """Turns JSON's values into the field's type. A whole decimal stays an int, which costs less."""
    if declared.type in _TYPES_READY_IN_JSON:
        return values
    try:
        return _converted(values, declared["type"])
    except (msgspec.ValidationError, ValueError, TypeError, AttributeError, ArithmeticError):
        message = f"The field {declared.name} holds a value that is no {declared.type}."
        raise RecordRejected(message) from None


def _converted(values: list[Any], kind: str) -> list[Any]:
    if kind == ValueKind.DECIMAL:
        if str not in set(map(type, values)):
            return values
        return [Decimal(value) if type(value) is str else value for value in values]
    if kind == ValueKind.FLOAT:
        return mapped(float, values)
    try:
        return list(msgspec.convert(values, _LIST_TYPES[kind]))
    except msgspec.ValidationError:
        if kind not in _READERS:
            raise
    return mapped(_READERS[kind], values)


@dataclass
class _Flattener:
    """Walks down the fields of all records at once, a column at a time."""

    file_name: str
    tables: list[FlatTable]
    undeclared_count: int = 0

    def add_members(
        self, table: FlatTable, path: FieldPath, groups: list[Any], fields: Sequence[Field]
    ) -> None:
        """Adds the members of a group, which `groups` has once for each row of the table."""
        members: dict[str, Field | None] = {member.name: member for member in fields}
        undeclared = set().union(*groups).difference(members)
        if undeclared:
            self.undeclared_count += len(undeclared)
            if self.undeclared_count > MAX_UNDECLARED:
                raise too_many_fields(self.file_name)
            for name in dict.fromkeys(chain.from_iterable(groups)):
                members.setdefault(name, None)
        for name, member in members.items():
            values = list(map(dict.get, groups, repeat(name)))
            is_list = bool(member and member.multiple)
            self._add_field(table, (*path, name), values, member, is_list)

    def _add_field(
        self,
        table: FlatTable,
        path: FieldPath,
        values: list[Any],
        declared: Field | None,
        is_list: bool,
    ) -> None:
        is_group = declared is not None and declared.fields is not None and not is_list
        if declared is not None and not is_group and not is_list:
            table.columns[path] = typed(values, declared)
            table.declared[path] = declared
            return
        value_types = set(map(type, values))
        nested_types = value_types & {dict, list}
        has_plain_values = bool(value_types - nested_types - {type(None)})
        if has_plain_values and nested_types:
            table.columns[path] = [None if type(each) in nested_types else each for each in values]
        elif has_plain_values or not (declared or nested_types):
            table.columns[path] = values
        if is_group or dict in value_types:
            groups = _only(dict, values, value_types, _NO_GROUP)
            members = declared.fields if declared else None
            self.add_members(table, path, groups, members or ())
        if is_list or list in value_types:
            lists = _only(list, values, value_types, ())
            child = _child_table(table, path, list(map(len, lists)))
            self.tables.append(child)
            items = list(chain.from_iterable(lists))
            self._add_field(child, child.path, items, declared, is_list=False)


def _only(wanted: type, values: list[Any], value_types: set[type], empty: Any) -> list[Any]:
    """Returns the values with `empty` in the place of each that is not of the wanted type."""
    if value_types == {wanted}:
        return values
    return [value if type(value) is wanted else empty for value in values]


def _child_table(parent: FlatTable, path: FieldPath, lengths: list[int]) -> FlatTable:
    """Returns the table of a list, which has these lengths in the parent's rows."""

    def repeated(values: Sequence[int]) -> list[int]:
        return list(chain.from_iterable(map(repeat, values, lengths)))

    indexes = {index_path: repeated(values) for index_path, values in parent.indexes.items()}
    counting = {length: tuple(range(1, length + 1)) for length in set(lengths)}
    indexes[*path, INDEX] = list(chain.from_iterable(map(counting.__getitem__, lengths)))
    return FlatTable((*path, EACH), repeated(parent.record_numbers), indexes)
