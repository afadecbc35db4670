"""Proves whole ranges of keys equal, where records come in the order of an indexed integer key.

That is the usual case, and it spares both sides their way through the spools.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from admin_gui.builtin.database.reading_back.compared_table import ComparedTable, KeyRange
from admin_gui.builtin.database.values.value_conversion import Values


class RangeCheck:
    """Compares one range of keys in all tables. `expected` has the columns by table number."""

    def __init__(
        self,
        tables: Sequence[ComparedTable],
        key_range: KeyRange,
        expected: Mapping[int, list[Values]],
    ) -> None:
        self.key_range = key_range
        self._expected = {table: expected.get(number) for number, table in enumerate(tables)}
        self._stored: dict[ComparedTable, list[Any]] = {}

    def read(self, connection: sa.Connection) -> None:
        """Reads the range from each table. It may run in the background."""
        for table, expected in self._expected.items():
            self._stored[table] = table.rows_to_match(connection, self.key_range, expected)

    def has_passed(self) -> bool:
        """Tells whether what has been read is just what is expected."""
        return all(
            table.matches(self._stored[table], expected)
            for table, expected in self._expected.items()
        )


class KeyRanges:
    """Knows which keys of a file's tables are proved equal, and which are still to be read."""

    def __init__(self, tables: Sequence[ComparedTable]) -> None:
        self._tables = tables
        #: A table that joins later has not been asked about the earlier ranges.
        self._first_tables = list(tables)
        self._highest: int | None = None
        self._differing: list[KeyRange] = []

    def next_check(self, expected: Mapping[int, list[Values]]) -> RangeCheck | None:
        """Returns the check from the last range up to these rows' last key, if there can be one."""
        keys = expected[0][0]
        if not self._can_prove(keys):
            return None
        return RangeCheck(self._tables, KeyRange(self._highest, max(keys)), expected)

    def prove(self, check: RangeCheck) -> bool:
        """Takes in a check that has read its range, and returns whether that is equal."""
        key_range = check.key_range
        self._highest = key_range.last
        if check.has_passed():
            return True
        if self._differing and self._differing[-1].last == key_range.after:
            key_range = key_range._replace(after=self._differing.pop().after)
        self._differing.append(key_range)
        return False

    def _can_prove(self, keys: Values) -> bool:
        if set(map(type, keys)) != {int}:
            return False
        if self._highest is not None and min(keys) <= self._highest:
            return False
        existing = [table for table in self._tables if table.table]
        if not existing:
            return False  # to connect would make an SQLite file that is missing
        return all(table in self._first_tables and table.has_integer_index() for table in existing)

    def unproved(self, table: ComparedTable) -> list[KeyRange]:
        """Returns the ranges of a table that are yet to be compared."""
        if table not in self._first_tables:
            return [KeyRange(None, None)]
        return [*self._differing, KeyRange(self._highest, None)]
