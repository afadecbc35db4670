"""Spreads nested records over flat sheets: one for the file, and one for each multiple field or periodic group."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from decimal import Decimal
from itertools import chain, repeat
from typing import Any

import msgspec

from admin_gui.sdk import Field, Permanent

#: Field names from the record down, with `EACH` for a step into occurrences. `INDEX` ends that of an index column.
Path = tuple[str | int, ...]
EACH, INDEX = 0, 1
_NO_GROUP: dict[str, Any] = {}
_LISTS: dict[str, Any] = {"date": list[date | None], "time": list[time | None], "timestamp": list[datetime | None]}
_LISTS |= {"bytes": list[bytes | None]}


@dataclass
class Sheet:
    path: Path
    #: For each row, the number of its record.
    records: Sequence[int]
    #: For each row, its occurrence at each level, from 1.
    indexes: dict[Path, list[int]] = field(default_factory=dict)
    columns: dict[Path, list[Any]] = field(default_factory=dict)
    declared: dict[Path, Field] = field(default_factory=dict)


def typed(values: list[Any], declared: Field) -> list[Any]:
    """JSON's values as the field's type. A decimal with no fraction stays an int, which costs less."""
    if declared.type in (None, "string", "integer", "boolean"):
        return values
    try:
        if declared.type == "decimal":
            is_ready = str not in set(map(type, values))
            return values if is_ready else [Decimal(each) if type(each) is str else each for each in values]
        if declared.type == "float":
            return [each if each is None else float(each) for each in values]
        return list(msgspec.convert(values, _LISTS[declared["type"]]))
    except (msgspec.ValidationError, ValueError, TypeError, ArithmeticError):
        raise Permanent(f"The field {declared.name} holds a value that is no {declared.type}.") from None


def names_in(path: Path) -> list[str]:
    return [step for step in path if isinstance(step, str)]


def spread(records: list[dict[str, Any]], fields: Sequence[Field] | None) -> list[Sheet]:
    """The file's own sheet comes first. A field that is a value here and a list or a group there goes to both."""
    sheets = [Sheet((), range(len(records)))]
    _members(sheets, sheets[0], (), records, fields or ())
    return sheets


def _members(sheets: list[Sheet], sheet: Sheet, path: Path, groups: list[Any], fields: Sequence[Field]) -> None:
    members: dict[str, Field | None] = {each.name: each for each in fields}
    if not members.keys() >= set().union(*groups):
        members |= {name: None for name in dict.fromkeys(chain.from_iterable(groups)) if name not in members}
    for name, member in members.items():
        values = list(map(dict.get, groups, repeat(name)))
        _place(sheets, sheet, (*path, name), values, member, bool(member and member.multiple))


def _place(
    sheets: list[Sheet], sheet: Sheet, path: Path, values: list[Any], declared: Field | None, is_multiple: bool
) -> None:
    is_group = declared is not None and declared.fields is not None and not is_multiple
    if declared is not None and not is_group and not is_multiple:
        sheet.columns[path], sheet.declared[path] = typed(values, declared), declared
        return
    kinds = set(map(type, values))
    nested = kinds & {dict, list}
    if kinds - nested - {type(None)} or not (declared or nested):
        sheet.columns[path] = [None if type(each) in nested else each for each in values] if nested else values
    if is_group or dict in kinds:
        groups = values if kinds == {dict} else [each if type(each) is dict else _NO_GROUP for each in values]
        _members(sheets, sheet, path, groups, (declared and declared.fields) or ())
    if is_multiple or list in kinds:
        lists = values if kinds == {list} else [each if type(each) is list else () for each in values]
        sheets.append(child := _occurrences(sheet, path, list(map(len, lists))))
        _place(sheets, child, child.path, list(chain.from_iterable(lists)), declared, False)


def _occurrences(parent: Sheet, path: Path, counts: list[int]) -> Sheet:
    def repeated(values: Sequence[int]) -> list[int]:
        return list(chain.from_iterable(map(repeat, values, counts)))

    numbers = {count: tuple(range(1, count + 1)) for count in set(counts)}
    indexes = {each: repeated(values) for each, values in parent.indexes.items()}
    indexes[*path, INDEX] = list(chain.from_iterable(map(numbers.__getitem__, counts)))
    return Sheet((*path, EACH), repeated(parent.records), indexes)
