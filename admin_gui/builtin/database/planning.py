"""Turns a part into the writes that store it. All DDL happens here, and no row is touched."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime, time
from itertools import chain
from typing import Any

from admin_gui.builtin.database import distinct_keys
from admin_gui.builtin.database.changes import Key, SourceFile
from admin_gui.builtin.database.chosen_columns import ChosenColumns, Selection
from admin_gui.builtin.database.dialects.base import Column, Rows
from admin_gui.builtin.database.flatten import (
    INDEX,
    MAX_UNDECLARED,
    Path,
    Sheet,
    names_in,
    spread,
    too_many_fields,
)
from admin_gui.builtin.database.pending_changes import Part, Record, records_in
from admin_gui.builtin.database.schema_evolution import Tailor, Wanted
from admin_gui.builtin.database.settings import Settings
from admin_gui.builtin.database.table_ownership import Placing
from admin_gui.builtin.database.value_conversion import as_text
from admin_gui.builtin.database.whole_fields import keep_whole
from admin_gui.builtin.database.writes import Action, Write
from admin_gui.sdk import Field, Permanent

#: A list of values for each field of the key.
KeyColumns = list[list[Any]]


class Planner:
    """Plans the writes of one file."""

    def __init__(
        self, placing: Placing, settings: Settings, chosen: ChosenColumns, file: SourceFile
    ) -> None:
        self.placing = placing
        self.file = file
        self.claim = placing.claim(file.id)
        self._is_replica = settings.is_replica
        self._chosen = chosen
        self._key: list[Path] = [(name,) for name in file.key]
        plain = (each for each in file.fields or () if each.type and not each.multiple)
        self._declared: dict[Path, Field] = {(each.name,): each for each in plain}

    def writes(self, part: Part) -> list[Write]:
        """Makes the tables fit the part, and returns its writes."""
        while True:
            widenings = self.placing.catalog.widenings
            writes = list(self._writes(part))
            # Values that were fitted before their column widened are of its former type.
            if widenings == self.placing.catalog.widenings:
                return writes

    def _writes(self, part: Part) -> Iterator[Write]:
        deleted = [key for key, line in part.lines.items() if line is None]
        groups = {frozenset[str](): list(filter(None, part.lines.values()))}
        if part.kept:
            groups = {}
            for key, line in part.lines.items():
                if line is not None:
                    groups.setdefault(part.kept.get(key, frozenset()), []).append(line)
        for kept, lines in groups.items():
            if lines or (self.file.fields and not deleted):
                yield from self._store(records_in(lines), kept)
        if deleted:
            yield from self.deletes(self.file.key_columns(deleted), [*self.children(), ()])

    def _sheets(self, records: list[Record]) -> tuple[list[Sheet], Selection]:
        """Returns all sheets of the records, and which of their fields are chosen."""
        sheets = spread(records, self.file.fields, self.file.id.name)
        sheets = keep_whole(self.placing, self.claim, sheets, records, self.file.fields)
        seen = (path for sheet in sheets for path in (sheet.path, *sheet.columns))
        stored = (path for table in self.claim.tables for path, _ in table.columns)
        return sheets, self._chosen.selection(self.file, chain(seen, stored))

    def _store(self, records: list[Record], kept: frozenset[str]) -> Iterator[Write]:
        sheets, selection = self._sheets(records)
        if selection.places:
            selection = self._chosen.selection(self.file, [(name,) for name in kept])
            self._chosen.check(self.file, selection)
        keys = [sheets[0].columns.get(path) or [None] * len(records) for path in self._key]
        parent, *children = selection.of(sheets)
        is_key_declared = self._declared.keys() >= set(self._key)
        if not records and (self._is_replica or children) and not is_key_declared:
            return  # the key's type is not known before a record comes
        key_values = dict(zip(self._key, keys, strict=True))
        unchosen_key = {
            path: each for path, each in key_values.items() if path not in parent.columns
        }
        values = unchosen_key | parent.columns if self._is_replica else parent.columns
        stores = self._rows(parent, values, keys, selection, kept)
        inserts = []
        self._limit_tables(children)
        for sheet in children:
            if not sheet.records and not is_key_declared:
                self._find_columns(sheet)  # with no row, nothing tells the types of a new table
                continue
            if not self._is_replica:
                self._require_key(sheet, keys)
            values = {
                path: list(map(each.__getitem__, sheet.records))
                for path, each in key_values.items()
            }
            inserts += self._rows(
                sheet, values | sheet.indexes | sheet.columns, keys, selection, frozenset()
            )
        yield from stores
        if self._is_replica and records:
            yield from self.deletes(keys, [path for path in self.children() if path[0] not in kept])
        yield from inserts

    def _limit_tables(self, children: list[Sheet]) -> None:
        """Lists whose names are data would add tables without end, a few with each batch."""
        if len(self.claim.tables) + len(children) <= MAX_UNDECLARED:
            return
        paths = {table.path for table in self.claim.tables}
        new = [sheet for sheet in children if sheet.path not in paths and not sheet.declared]
        if new and len(paths) + len(new) > MAX_UNDECLARED:
            raise too_many_fields(self.file.id.name)

    def _require_key(self, sheet: Sheet, keys: KeyColumns) -> None:
        if not keys or any(each[row] is None for each in keys for row in set(sheet.records)):
            raise Permanent(
                f"{self.file.id.name}: a record has no value for the key {', '.join(self.file.key)}, which ties the "
                f"rows of {names_in(sheet.path)[-1]} to it. Name the fields that identify a record in the source's key."
            )

    def _rows(
        self,
        sheet: Sheet,
        values: dict[Path, list[Any]],
        keys: KeyColumns,
        selection: Selection,
        kept: frozenset[str],
    ) -> list[Write]:
        """Returns the writes that put a sheet's rows into its table."""

        def label(row: int) -> str:
            return self.file.label(each[sheet.records[row]] for each in keys)

        key = [*self._key, *sheet.indexes] if self._is_replica else []
        wanted = Wanted(sheet.path, values, self._declared | sheet.declared, key, label)
        tailor = Tailor(self.placing, self.claim, wanted)
        if not sheet.records:
            return []
        paths = list(key)
        for path in tailor.paths():
            # A field that a whole record lacks is null in it.
            is_written = path in values or selection.place(path) is not None
            if (
                is_written
                and path not in key
                and path[0] not in kept
                and not tailor.column(path).is_generated
            ):
                paths.append(path)
        nulls = [None] * len(sheet.records)
        fitted = [tailor.values(path, values.get(path, nulls)) for path in paths]
        rows = Rows(tailor.shape, list(map(tailor.column, paths)), fitted, len(key))
        if sheet.path or not self._is_replica:
            return [Write(Action.INSERT, rows, label)]
        self._note_key_lengths(tailor, keys)
        return self.upserts(rows, label)

    def upserts(self, rows: Rows, label: Callable[[int], str]) -> list[Write]:
        """Returns the upsert of rows into the file's own table, and the check that each has a row to itself."""
        key = range(rows.keys)
        fixed = [
            index for index in range(rows.keys, len(rows.columns)) if rows.columns[index].is_fixed
        ]
        rest = [index for index in range(rows.keys, len(rows.columns)) if index not in fixed]
        # What no update may set is matched like the key.
        writes = [
            Write(
                Action.UPSERT,
                _with_columns(rows, [*key, *fixed, *rest], rows.keys + len(fixed)),
                label,
            )
        ]
        may_clash = self._may_clash((), rows.columns[: rows.keys])
        if may_clash and not rest:
            # With nothing else to set, MySQL sets the key, and the check below would find the new spelling.
            writes.insert(
                0, Write(Action.CHECK_KEYS, _with_columns(rows, [*key], rows.keys), label)
            )
        if fixed or may_clash:
            writes.append(
                Write(
                    Action.CHECK_STORED_KEYS, _with_columns(rows, [*key, *fixed], rows.keys), label
                )
            )
        return writes

    def _may_clash(self, path: Path, key: list[Column]) -> bool:
        placed, _ = self.placing.table(self.claim, path)
        return distinct_keys.may_clash(self.placing.catalog.vendor, placed, key)

    def _note_key_lengths(self, tailor: Tailor, keys: KeyColumns) -> None:
        for path, values in zip(self._key, keys, strict=True):
            column = tailor.column(path)
            is_foreign = column.name not in tailor.placed.made_columns
            if is_foreign and distinct_keys.note_lengths(
                tailor.placed, tailor.shape, column, values
            ):
                self.placing.ledger.save(self.claim)

    def children(self) -> list[Path]:
        """Returns the paths of the file's child tables: the innermost first, as foreign keys would have it."""
        return sorted((each.path for each in self.claim.tables if each.path), key=len, reverse=True)

    def key_rows(self, path: Path, keys: KeyColumns) -> Rows | None:
        """Returns keys as a table takes them, if that exists."""
        placed, shape = self.placing.table(self.claim, path)
        if shape is None:
            return None
        indexes = [each for each, _ in placed.columns if each[-1] == INDEX]
        values = dict(zip(self._key, keys, strict=True))
        wanted = Wanted(path, values, self._declared, [*self._key, *indexes], self.labeller(keys))
        tailor = Tailor(self.placing, self.claim, wanted)
        fitted = list(map(tailor.values, self._key, keys))
        if not path:
            self._note_key_lengths(tailor, keys)
        return Rows(tailor.shape, list(map(tailor.column, self._key)), fitted, len(keys))

    def labeller(self, keys: KeyColumns) -> Callable[[int], str]:
        """Returns what names the record of each of these keys."""
        return lambda row: self.file.label(each[row] for each in keys)

    def key_checks(self, path: Path, rows: Rows, keys: KeyColumns) -> list[Write]:
        """Returns the check that none of these keys finds another's row, where the table needs one."""
        if self._may_clash(path, rows.columns):
            return [Write(Action.CHECK_KEYS, rows, self.labeller(keys))]
        return []

    def deletes(self, keys: KeyColumns, paths: list[Path]) -> Iterator[Write]:
        """Yields the writes that remove these keys from some of the file's tables."""
        for path in paths:
            if rows := self.key_rows(path, keys):
                yield from self.key_checks(path, rows, keys)
                yield Write(Action.DELETE, rows, self.labeller(keys))

    def has_equal_keys(self, keys: list[Key]) -> bool:
        """Tells whether some keys that differ in spelling have one value in the table, as "2.5" and "2.50" may."""
        if len(keys) < 2 or not self._is_replica:
            return False
        columns = self.file.key_columns(keys)
        if not any(isinstance(values[0], str | datetime | time) for values in columns):
            return False
        rows = self.key_rows((), columns)
        if rows is None:
            return False
        compared = []
        for column, values in zip(rows.columns, rows.values, strict=True):
            if column.room.kind == "other":  # such as a UUID
                values = [as_text(value).casefold().replace("-", "") for value in values]
            compared.append(values)
        return len(set(zip(*compared, strict=True))) < len(keys)

    def has_only_source_columns(self) -> bool:
        """Tells whether the source's records give all that the file's own table holds."""
        placed, shape = self.placing.table(self.claim, ())
        return shape is None or {name for _, name in placed.columns}.issuperset(shape.columns)

    def is_wholly_made(self) -> bool:
        """Tells whether the target made the file's own table with all its columns, or is yet to."""
        placed, shape = self.placing.table(self.claim, ())
        return shape is None or (
            placed.is_made and set(placed.made_columns).issuperset(shape.columns)
        )

    def find_columns_of_replaced(self, part: Part) -> None:
        """Matches to the tables' columns the fields that only replaced records have, so that those become null."""
        if not part.replaced or self.is_wholly_made():
            return
        if self.file.fields and self.has_only_source_columns():
            return
        for records in part.replaced_records():
            sheets, selection = self._sheets(records)
            for sheet in selection.of(sheets):
                self._find_columns(sheet)

    def _find_columns(self, sheet: Sheet) -> None:
        """Matches a sheet's fields to the columns that exist, and makes none."""
        _, shape = self.placing.table(self.claim, sheet.path)
        if shape is not None:
            key = [*self._key, *sheet.indexes] if self._is_replica else []
            no_values: dict[Path, list[Any]] = {path: [] for path in (*key, *sheet.columns)}
            Tailor(
                self.placing, self.claim, Wanted(sheet.path, no_values, {}, key, self.labeller([]))
            )


def _with_columns(rows: Rows, indexes: list[int], keys: int) -> Rows:
    columns = [rows.columns[index] for index in indexes]
    return Rows(rows.table, columns, [rows.values[index] for index in indexes], keys)
