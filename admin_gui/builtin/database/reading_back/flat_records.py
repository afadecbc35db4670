"""Puts the rows of a record together, under the names by which the operator knows its fields.

A flat record has `NAME`, `ADDRESS.CITY` and `INCOME[2].SALARY`, and leaves out what is null.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from admin_gui.builtin.database.reading_back.compared_table import ComparedTable
from admin_gui.builtin.database.values.flatten import EACH, FieldPath

#: A key's values as text, which is the same in each of the file's tables.
KeyText = tuple[str, ...]
#: The name under which a record, or a member of a list, says that it has several rows.
ROW_COUNT = "(rows)"
#: The value of a list's member that has a row and no value.
EMPTY_MEMBER = "(empty)"


@dataclass
class FlatRecord:
    """Holds what the tables have, or should have, under one key."""

    #: As the tables have it.
    key: list[Any]
    values: dict[str, Any] = field(default_factory=dict)
    #: False if there are only rows in child tables.
    has_own_row: bool = False

    def leave_out(self, field_names: Sequence[str]) -> None:
        """Forgets the values of some of the record's fields, with all their members."""
        starts = tuple(name + mark for name in field_names for mark in ".[")
        self.values = {
            name: value
            for name, value in self.values.items()
            if name not in field_names and not name.startswith(starts)
        }


def flat_records(
    lines: Iterable[bytes], tables: Sequence[ComparedTable]
) -> dict[KeyText, FlatRecord]:
    """Returns the records of some rows, each of which begins with the number of its table."""
    records: dict[KeyText, FlatRecord] = {}
    row_counts: Counter[tuple[KeyText, str]] = Counter()
    for number, *cells in map(msgspec.json.decode, lines):
        table = tables[number]
        key_end = len(table.key)
        indexes_end = key_end + len(table.indexes)
        key_text = tuple(map(str, cells[:key_end]))
        record = records.setdefault(key_text, FlatRecord(cells[:key_end]))
        indexes = cells[key_end:indexes_end]
        member = field_name(table.path, indexes)
        values = {
            field_name(path, indexes): value
            for path, value in zip(table.fields, cells[indexes_end:], strict=False)
            if value is not None
        }
        if not table.path:
            record.has_own_row = True
        elif not values:
            values[member] = EMPTY_MEMBER
        row_counts[key_text, member] += 1
        if row_counts[key_text, member] > 1:
            values[f"{member} {ROW_COUNT}".lstrip()] = row_counts[key_text, member]
        record.values |= values
    return records


def field_name(path: FieldPath, indexes: Sequence[Any]) -> str:
    """Names a field, with its place in each list that it lies in."""
    places = iter(indexes)
    name = ""
    for step in path:
        if step == EACH:
            name += f"[{next(places)}]"
        else:
            name += f".{step}"
    return name.removeprefix(".")
