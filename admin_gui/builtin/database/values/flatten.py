"""Spreads nested records over flat sheets: one for the file, and one for each multiple field or periodic group."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, repeat
from typing import Any

import msgspec

from admin_gui.sdk import Field, Permanent, temporal

#: Field names from the record down, with `EACH` for a step into occurrences. `INDEX` ends that of an index column.
FieldPath = tuple[str | int, ...]
EACH, INDEX = 0, 1
_NO_GROUP: dict[str, Any] = {}
_LISTS: dict[str, Any] = {
    "date": list[date | None],
    "time": list[time | None],
    "timestamp": list[datetime | None],
}
_LISTS |= {"bytes": list[bytes | None]}
#: These also read what Python's own types cannot hold, such as `infinity`.
_READERS: dict[str, Callable[[str], Any]] = {
    "date": temporal.read_date,
    "time": temporal.read_time,
    "timestamp": temporal.read_timestamp,
}
#: The most fields that a file may have without declaring them. No database here has room for more columns.
MAX_UNDECLARED = 2_000


@dataclass
class FlatTable:
    path: FieldPath
    #: For each row, the number of its record.
    records: Sequence[int]
    #: For each row, its occurrence at each level, from 1.
    indexes: dict[FieldPath, list[int]] = field(default_factory=dict)
    columns: dict[FieldPath, list[Any]] = field(default_factory=dict)
    declared: dict[FieldPath, Field] = field(default_factory=dict)


def typed(values: list[Any], declared: Field) -> list[Any]:
    """JSON's values as the field's type. A decimal with no fraction stays an int, which costs less."""
    if declared.type in (None, "string", "integer", "boolean"):
        return values
    try:
        if declared.type == "decimal":
            is_ready = str not in set(map(type, values))
            return (
                values
                if is_ready
                else [Decimal(each) if type(each) is str else each for each in values]
            )
        if declared.type == "float":
            return [each if each is None else float(each) for each in values]
        return _converted(values, declared["type"])
    except (msgspec.ValidationError, ValueError, TypeError, AttributeError, ArithmeticError):
        raise Permanent(
            f"The field {declared.name} holds a value that is no {declared.type}."
        ) from None


def _converted(values: list[Any], kind: str) -> list[Any]:
    try:
        return list(msgspec.convert(values, _LISTS[kind]))
    except msgspec.ValidationError:
        if kind not in _READERS:
            raise
    return [None if each is None else _READERS[kind](each) for each in values]


def names_in(path: FieldPath) -> list[str]:
    return [step for step in path if isinstance(step, str)]


def spread(
    records: list[dict[str, Any]], fields: Sequence[Field] | None, file_name: str
) -> list[FlatTable]:
    """The file's own sheet comes first. A field that is a value here and a list or a group there goes to both."""
    flat = FlatTable((), range(len(records)))
    spreader = _Spreader(file_name, [flat])
    spreader.members(flat, (), records, fields or ())
    return spreader.flat_tables


def too_many_fields(file_name: str) -> Permanent:
    """Returns the error for a file that passes `MAX_UNDECLARED`."""
    return Permanent(
        f"{file_name} has more than the limit of {MAX_UNDECLARED:,} fields that no create declares. "
        "Leave some out (omit), or send them as text."
    )


@dataclass
class _Spreader:
    file_name: str
    flat_tables: list[FlatTable]
    undeclared_count: int = 0

    def members(
        self, flat: FlatTable, path: FieldPath, groups: list[Any], fields: Sequence[Field]
    ) -> None:
        members: dict[str, Field | None] = {each.name: each for each in fields}
        if undeclared := set().union(*groups).difference(members):
            self.undeclared_count += len(undeclared)
            if self.undeclared_count > MAX_UNDECLARED:
                raise too_many_fields(self.file_name)
            members |= {
                name: None
                for name in dict.fromkeys(chain.from_iterable(groups))
                if name in undeclared
            }
        for name, member in members.items():
            values = list(map(dict.get, groups, repeat(name)))
            self._place(flat, (*path, name), values, member, bool(member and member.multiple))

    def _place(
        self,
        flat: FlatTable,
        path: FieldPath,
        values: list[Any],
        declared: Field | None,
        is_multiple: bool,
    ) -> None:
        is_group = declared is not None and declared.fields is not None and not is_multiple
        if declared is not None and not is_group and not is_multiple:
            flat.columns[path] = typed(values, declared)
            flat.declared[path] = declared
            return
        kinds = set(map(type, values))
        nested = kinds & {dict, list}
        if kinds - nested - {type(None)} or not (declared or nested):
            flat.columns[path] = (
                [None if type(each) in nested else each for each in values] if nested else values
            )
        if is_group or dict in kinds:
            groups = (
                values
                if kinds == {dict}
                else [each if type(each) is dict else _NO_GROUP for each in values]
            )
            self.members(flat, path, groups, (declared and declared.fields) or ())
        if is_multiple or list in kinds:
            lists = (
                values
                if kinds == {list}
                else [each if type(each) is list else () for each in values]
            )
            child = _occurrences(flat, path, list(map(len, lists)))
            self.flat_tables.append(child)
            self._place(child, child.path, list(chain.from_iterable(lists)), declared, False)


def _occurrences(parent: FlatTable, path: FieldPath, counts: list[int]) -> FlatTable:
    def repeated(values: Sequence[int]) -> list[int]:
        return list(chain.from_iterable(map(repeat, values, counts)))

    numbers = {count: tuple(range(1, count + 1)) for count in set(counts)}
    indexes = {each: repeated(values) for each, values in parent.indexes.items()}
    indexes[*path, INDEX] = list(chain.from_iterable(map(numbers.__getitem__, counts)))
    return FlatTable((*path, EACH), repeated(parent.records), indexes)
