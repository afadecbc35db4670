"""Decides how numbers and zones read in a table's text columns, and keeps that in the ledger.

A column of numbers does not keep whether 2.5 came as 2.50. So where it becomes text, and in a key, each number gets
one spelling, and those that come later get the same.
"""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from admin_gui.builtin.database.dialects.base import SqlColumn, TableRows
from admin_gui.builtin.database.tables.bookkeeping import Claim, ClaimedTable
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values import number_spelling
from admin_gui.builtin.database.values.flatten import INDEX, FieldPath
from admin_gui.sdk import Field


class TextColumns:
    """Works on one table, for one set of rows. `key` has their values of each key column."""

    def __init__(
        self,
        ownership: TableOwnership,
        claim: Claim,
        claimed: ClaimedTable,
        declared: Mapping[FieldPath, Field],
        key: Mapping[FieldPath, list[Any]],
    ) -> None:
        self._ownership = ownership
        self._claim = claim
        self._placed = claimed
        self._declared = declared
        self._key = key

    def is_text_in_parent(self, path: FieldPath) -> bool:
        """Tells whether this is a child table, and the target has made that key column of its parent text."""
        if not self._placed.path:
            return False
        parent, shape = self._ownership.table(self._claim, ())
        name = dict(parent.columns).get(path, "")
        if shape is None or name not in parent.made_columns or name not in shape.columns:
            return False
        return shape.columns[name].capacity.kind == "string"

    def note_new_key(self, path: FieldPath, column: SqlColumn) -> None:
        """Settles the spelling in a key column of a new table. A child table takes that of its parent."""
        if column.capacity.kind != "string":
            return
        scale: int | None = number_spelling.declared_scale(self._declared.get(path)) or 0
        parent = next((table for table in self._claim.tables if not table.path), None)
        if parent and self._placed.path:
            scale = parent.number_scales.get(dict(parent.columns).get(path, ""))
        if scale is not None:
            self._placed.number_scales[column.name] = scale

    def note_zone(self, column: SqlColumn) -> None:
        """Remembers that a column with no zone holds timestamps that came with one."""
        self._placed.zoned_columns.append(column.name)
        self._ownership.bookkeeping.save(self._claim)

    def note_widening(self, path: FieldPath, column: SqlColumn) -> SqlColumn:
        """Settles the spelling in a column that becomes text. Returns the column with a room that tells it."""
        capacity = column.capacity
        if column.name in self._placed.zoned_columns:
            return column._replace(capacity=capacity._replace(is_zoned=True))
        if capacity.kind not in ("integer", "decimal"):
            return column
        keeps_zeros = (
            capacity.scale is None and self._ownership.catalog.dialect.keeps_trailing_zeros
        )
        if path not in self._key and (capacity.kind == "integer" or keeps_zeros):
            return column
        scale = number_spelling.scale_as_text(capacity, self._declared.get(path))
        self._placed.number_scales[column.name] = scale
        self._ownership.bookkeeping.save(self._claim)
        return column._replace(capacity=capacity._replace(scale=scale))

    def spelt(self, path: FieldPath, column: SqlColumn, values: list[Any]) -> list[Any]:
        """Gives the numbers for a text column the spelling that equal ones have in it."""
        scale = self._placed.number_scales.get(column.name)
        if scale is not None:
            return number_spelling.with_numbers_as_text(values, scale)
        if path in self._key and self._may_vary(path, column, values):
            return self._as_stored(path, values)
        return values

    def _may_vary(self, path: FieldPath, column: SqlColumn, values: list[Any]) -> bool:
        """Tells whether a key column may hold these numbers with other zeros at their end."""
        kinds = set(map(type, values))
        if Decimal in kinds:
            return True
        field = self._declared.get(path)
        is_decimal = field is not None and field.type == "decimal"
        return int in kinds and (is_decimal or column.name in self._placed.made_columns)

    def _as_stored(self, path: FieldPath, values: list[Any]) -> list[Any]:
        """Spells a key's numbers as the file's own table has them. Version 1 stored each as it came."""
        catalog = self._ownership.catalog
        if catalog.script is not None or not catalog.dialect.finds_spellings:
            return values
        parent, shape = self._ownership.table(self._claim, ())
        names = dict(parent.columns)
        paths = [each for each in self._key if each[-1] != INDEX]
        if shape is None or any(names.get(each) not in shape.columns for each in paths):
            return values
        columns = [shape.columns[names[each]] for each in paths]
        keys = TableRows(shape, columns, [self._key[each] for each in paths], len(paths))
        stored = catalog.dialect.stored_spellings(
            catalog.database.connection, keys, paths.index(path)
        )
        return [text or value for text, value in zip(stored, values, strict=True)]
