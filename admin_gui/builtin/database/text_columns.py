"""Decides how numbers and zones read in a table's text columns, and keeps that in the ledger.

A column of numbers does not keep whether 2.5 came as 2.50. So where it becomes text, and in a key, each number gets
one spelling, and those that come later get the same.
"""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from admin_gui.builtin.database import spelling
from admin_gui.builtin.database.bookkeeping_tables import Claim, Placed
from admin_gui.builtin.database.dialects.base import Column, Rows
from admin_gui.builtin.database.flatten import INDEX, Path
from admin_gui.builtin.database.table_ownership import Placing
from admin_gui.sdk import Field


class TextColumns:
    """Works on one table, for one set of rows. `key` has their values of each key column."""

    def __init__(
        self,
        placing: Placing,
        claim: Claim,
        placed: Placed,
        declared: Mapping[Path, Field],
        key: Mapping[Path, list[Any]],
    ) -> None:
        self._placing = placing
        self._claim = claim
        self._placed = placed
        self._declared = declared
        self._key = key

    def is_text_in_parent(self, path: Path) -> bool:
        """Tells whether this is a child table, and the target has made that key column of its parent text."""
        if not self._placed.path:
            return False
        parent, shape = self._placing.table(self._claim, ())
        name = dict(parent.columns).get(path, "")
        if shape is None or name not in parent.made_columns or name not in shape.columns:
            return False
        return shape.columns[name].room.kind == "string"

    def note_new_key(self, path: Path, column: Column) -> None:
        """Settles the spelling in a key column of a new table. A child table takes that of its parent."""
        if column.room.kind != "string":
            return
        scale: int | None = spelling.declared_scale(self._declared.get(path)) or 0
        parent = next((table for table in self._claim.tables if not table.path), None)
        if parent and self._placed.path:
            scale = parent.number_scales.get(dict(parent.columns).get(path, ""))
        if scale is not None:
            self._placed.number_scales[column.name] = scale

    def note_zone(self, column: Column) -> None:
        """Remembers that a column with no zone holds timestamps that came with one."""
        self._placed.zoned_columns.append(column.name)
        self._placing.ledger.save(self._claim)

    def note_widening(self, path: Path, column: Column) -> Column:
        """Settles the spelling in a column that becomes text. Returns the column with a room that tells it."""
        room = column.room
        if column.name in self._placed.zoned_columns:
            return column._replace(room=room._replace(is_zoned=True))
        if room.kind not in ("integer", "decimal"):
            return column
        keeps_zeros = room.scale is None and self._placing.catalog.vendor.keeps_trailing_zeros
        if path not in self._key and (room.kind == "integer" or keeps_zeros):
            return column
        scale = spelling.scale_as_text(room, self._declared.get(path))
        self._placed.number_scales[column.name] = scale
        self._placing.ledger.save(self._claim)
        return column._replace(room=room._replace(scale=scale))

    def spelt(self, path: Path, column: Column, values: list[Any]) -> list[Any]:
        """Gives the numbers for a text column the spelling that equal ones have in it."""
        scale = self._placed.number_scales.get(column.name)
        if scale is not None:
            return spelling.with_numbers_as_text(values, scale)
        if path in self._key and self._may_vary(path, column, values):
            return self._as_stored(path, values)
        return values

    def _may_vary(self, path: Path, column: Column, values: list[Any]) -> bool:
        """Tells whether a key column may hold these numbers with other zeros at their end."""
        kinds = set(map(type, values))
        if Decimal in kinds:
            return True
        field = self._declared.get(path)
        is_decimal = field is not None and field.type == "decimal"
        return int in kinds and (is_decimal or column.name in self._placed.made_columns)

    def _as_stored(self, path: Path, values: list[Any]) -> list[Any]:
        """Spells a key's numbers as the file's own table has them. Version 1 stored each as it came."""
        catalog = self._placing.catalog
        if catalog.script is not None or not catalog.vendor.finds_spellings:
            return values
        parent, shape = self._placing.table(self._claim, ())
        names = dict(parent.columns)
        paths = [each for each in self._key if each[-1] != INDEX]
        if shape is None or any(names.get(each) not in shape.columns for each in paths):
            return values
        columns = [shape.columns[names[each]] for each in paths]
        keys = Rows(shape, columns, [self._key[each] for each in paths], len(paths))
        stored = catalog.vendor.stored_spellings(catalog.link.connection, keys, paths.index(path))
        return [text or value for text, value in zip(stored, values, strict=True)]
