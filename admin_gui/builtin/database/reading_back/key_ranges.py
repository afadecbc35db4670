"""Proves whole ranges of keys equal, where records come in the order of an indexed integer key.

That is the usual case, and it spares both sides their way through the spools.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from admin_gui.builtin.database.reading_back.compared_table import ComparedTable, KeyRange
from admin_gui.builtin.database.values.value_conversion import Values


class KeyRanges:
    """Knows which keys of a file's tables are proved equal, and which are still to be read."""

    def __init__(self, tables: Sequence[ComparedTable]) -> None:
        self._tables = tables
        #: A table that joins later has not been asked about the earlier ranges.
        self._first_tables = list(tables)
        self._highest: int | None = None
        self._differing: list[KeyRange] = []

    def prove(self, expected: Mapping[int, list[Values]]) -> bool:
        """Tells whether the tables have just these rows, from the last range up to their last key.

        `expected` has the columns by the table's number.
        """
        keys = expected[0][0]
        if not self._can_prove(keys):
            return False
        key_range = KeyRange(self._highest, max(keys))
        self._highest = key_range.last
        numbered = enumerate(self._tables)
        if all(table.holds(key_range, expected.get(number)) for number, table in numbered):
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
        return all(table in self._first_tables and table.has_integer_index() for table in existing)

    def unproved(self, table: ComparedTable) -> list[KeyRange]:
        """Returns the ranges of a table that are yet to be compared."""
        if table not in self._first_tables:
            return [KeyRange(None, None)]
        return [*self._differing, KeyRange(self._highest, None)]
