"""Decides how numbers and zones read in a table's text columns, and keeps that in the claim.

A column of numbers does not keep whether 2.5 came as 2.50. So where it becomes text, and in a key,
each number gets one spelling, and those that come later get the same.
"""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from admin_gui.builtin.database.dialects.sql_table import SqlColumn, TableRows
from admin_gui.builtin.database.tables import stored_spellings
from admin_gui.builtin.database.tables.claims import Claim, ClaimedTable
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values import number_spelling
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.flatten import INDEX, FieldPath
from admin_gui.sdk import Field

#: Such a column does not keep whether 7.0 came as 7, or a midnight as a date.
_KINDS_THAT_TAKE_OTHERS = (
    ValueKind.INTEGER,
    ValueKind.DECIMAL,
    ValueKind.FLOAT,
    ValueKind.TIMESTAMP,
)


class TextColumns:
    """Spells the values of one set of rows for one table. `key` has those of each key column."""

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
        self._claimed = claimed
        self._declared = declared
        self._key = key

    def is_text_in_parent(self, path: FieldPath) -> bool:
        """Tells whether this is a child table, whose parent has our text column for that field."""
        if not self._claimed.path:
            return False
        parent, table = self._ownership.table(self._claim, ())
        name = dict(parent.columns).get(path, "")
        if table is None or name not in parent.made_columns or name not in table.columns:
            return False
        return table.columns[name].capacity.kind is ValueKind.STRING

    def note_new_key(self, path: FieldPath, column: SqlColumn) -> None:
        """Settles the spelling in a new table's key column. A child table takes its parent's."""
        if column.capacity.kind is not ValueKind.STRING:
            return
        parent = self._claim.table_at(())
        if parent and self._claimed.path:
            parent_column = dict(parent.columns).get(path, "")
            scale = parent.number_scales.get(parent_column)
        else:
            scale = number_spelling.declared_scale(self._declared.get(path)) or 0
        if scale is not None:
            self._claimed.number_scales[column.name] = scale

    def note_zone(self, column: SqlColumn) -> None:
        """Remembers that a column with no zone holds timestamps that came with one."""
        self._claimed.zoned_columns.append(column.name)
        self._ownership.claims.save(self._claim)

    def note_widening(self, path: FieldPath, column: SqlColumn) -> SqlColumn:
        """Settles the spelling in a column that becomes text. The result's capacity tells it."""
        capacity = column.capacity
        if capacity.kind in _KINDS_THAT_TAKE_OTHERS and path not in self._key:
            self._claimed.widened_to_text.append(column.name)
            self._ownership.claims.save(self._claim)
        if column.name in self._claimed.zoned_columns:
            return column._replace(capacity=capacity._replace(is_zoned=True))
        if capacity.kind not in (ValueKind.INTEGER, ValueKind.DECIMAL):
            return column
        dialect = self._ownership.catalog.dialect
        keeps_zeros = capacity.scale is None and dialect.keeps_trailing_zeros
        if path not in self._key and (capacity.kind is ValueKind.INTEGER or keeps_zeros):
            return column
        scale = number_spelling.scale_as_text(capacity, self._declared.get(path))
        self._claimed.number_scales[column.name] = scale
        self._ownership.claims.save(self._claim)
        return column._replace(capacity=capacity._replace(scale=scale))

    def spelt(self, path: FieldPath, column: SqlColumn, values: list[Any]) -> list[Any]:
        """Gives the numbers for a text column the spelling that equal ones have in it."""
        scale = self._claimed.number_scales.get(column.name)
        if scale is not None:
            return number_spelling.with_numbers_as_text(values, scale)
        if path in self._key and self._may_vary(path, column, values):
            return self._as_stored(path, values)
        return values

    def _may_vary(self, path: FieldPath, column: SqlColumn, values: list[Any]) -> bool:
        """Tells whether a key column may hold these numbers with other zeros at their end."""
        value_types = set(map(type, values))
        if Decimal in value_types:
            return True
        if int not in value_types:
            return False
        # JSON's 2 may be the decimal that came as 2.0 before. Only a declaration rules that out.
        field = self._declared.get(path)
        is_decimal = field is None or field.type == ValueKind.DECIMAL
        return is_decimal or column.name in self._claimed.made_columns

    def _as_stored(self, path: FieldPath, values: list[Any]) -> list[Any]:
        """Spells a key's numbers as the file's own table has them.

        That table is someone else's, or one in which version 1 stored each number as it came.
        """
        catalog = self._ownership.catalog
        if catalog.script is not None:
            return values
        parent, table = self._ownership.table(self._claim, ())
        names = dict(parent.columns)
        paths = [key_path for key_path in self._key if key_path[-1] != INDEX]
        if table is None or any(names.get(key_path) not in table.columns for key_path in paths):
            return values
        columns = [table.columns[names[key_path]] for key_path in paths]
        keys = TableRows(table, columns, [self._key[key_path] for key_path in paths], len(paths))
        catalog.spelling_lookups += 1
        return stored_spellings.look_up(catalog.database, keys, paths.index(path))
