"""Turns a part into the writes that store it. All DDL happens here, and no row is touched."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime, time
from itertools import chain
from typing import Any

from admin_gui.builtin.database.changes.change_types import Key, SourceFile
from admin_gui.builtin.database.changes.collapsed_changes import (
    CollapsedChanges,
    Record,
    records_in,
)
from admin_gui.builtin.database.dialects.base import SqlColumn, TableRows
from admin_gui.builtin.database.rows import distinct_keys
from admin_gui.builtin.database.rows.chosen_columns import ChosenColumns, FieldSelection
from admin_gui.builtin.database.rows.row_writes import RowWrite, WriteAction
from admin_gui.builtin.database.rows.whole_fields import keep_whole
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.schema_evolution import TableFitter, WantedRows
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values.flatten import (
    INDEX,
    MAX_UNDECLARED,
    FieldPath,
    FlatTable,
    names_in,
    spread,
    too_many_fields,
)
from admin_gui.builtin.database.values.value_conversion import as_text
from admin_gui.sdk import Field, Permanent

#: A list of values for each field of the key.
KeyColumns = list[list[Any]]


class WritePlanner:
    """Plans the writes of one file."""

    def __init__(
        self,
        ownership: TableOwnership,
        settings: DatabaseSettings,
        chosen: ChosenColumns,
        file: SourceFile,
    ) -> None:
        self.ownership = ownership
        self.file = file
        self.claim = ownership.claim(file.id)
        self._is_replica = settings.is_replica
        self._chosen = chosen
        self._key: list[FieldPath] = [(name,) for name in file.key]
        plain = (each for each in file.fields or () if each.type and not each.multiple)
        self._declared: dict[FieldPath, Field] = {(each.name,): each for each in plain}

    def writes(self, part: CollapsedChanges) -> list[RowWrite]:
        """Makes the tables fit the part, and returns its writes."""
        while True:
            widenings = self.ownership.catalog.widenings
            writes = list(self._writes(part))
            # Values that were fitted before their column widened are of its former type.
            if widenings == self.ownership.catalog.widenings:
                return writes

    def _writes(self, part: CollapsedChanges) -> Iterator[RowWrite]:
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

    def _flat_tables(self, records: list[Record]) -> tuple[list[FlatTable], FieldSelection]:
        """Returns all sheets of the records, and which of their fields are chosen."""
        flat_tables = spread(records, self.file.fields, self.file.id.name)
        flat_tables = keep_whole(self.ownership, self.claim, flat_tables, records, self.file.fields)
        seen = (path for flat in flat_tables for path in (flat.path, *flat.columns))
        stored = (path for table in self.claim.tables for path, _ in table.columns)
        return flat_tables, self._chosen.selection(self.file, chain(seen, stored))

    def _store(self, records: list[Record], kept: frozenset[str]) -> Iterator[RowWrite]:
        flat_tables, selection = self._flat_tables(records)
        if selection.places:
            selection = self._chosen.selection(self.file, [(name,) for name in kept])
            self._chosen.check(self.file, selection)
        keys = [flat_tables[0].columns.get(path) or [None] * len(records) for path in self._key]
        parent, *children = selection.of(flat_tables)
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
        for flat in children:
            if not flat.records and not is_key_declared:
                self._find_columns(flat)  # with no row, nothing tells the types of a new table
                continue
            if not self._is_replica:
                self._require_key(flat, keys)
            values = {
                path: list(map(each.__getitem__, flat.records)) for path, each in key_values.items()
            }
            inserts += self._rows(
                flat, values | flat.indexes | flat.columns, keys, selection, frozenset()
            )
        yield from stores
        if self._is_replica and records:
            yield from self.deletes(keys, [path for path in self.children() if path[0] not in kept])
        yield from inserts

    def _limit_tables(self, children: list[FlatTable]) -> None:
        """Lists whose names are data would add tables without end, a few with each batch."""
        if len(self.claim.tables) + len(children) <= MAX_UNDECLARED:
            return
        paths = {table.path for table in self.claim.tables}
        new = [flat for flat in children if flat.path not in paths and not flat.declared]
        if new and len(paths) + len(new) > MAX_UNDECLARED:
            raise too_many_fields(self.file.id.name)

    def _require_key(self, flat: FlatTable, keys: KeyColumns) -> None:
        if not keys or any(each[row] is None for each in keys for row in set(flat.records)):
            raise Permanent(
                f"{self.file.id.name}: a record has no value for the key {', '.join(self.file.key)}, which ties the "
                f"rows of {names_in(flat.path)[-1]} to it. Name the fields that identify a record in the source's key."
            )

    def _rows(
        self,
        flat: FlatTable,
        values: dict[FieldPath, list[Any]],
        keys: KeyColumns,
        selection: FieldSelection,
        kept: frozenset[str],
    ) -> list[RowWrite]:
        """Returns the writes that put a sheet's rows into its table."""

        def label(row: int) -> str:
            return self.file.label(each[flat.records[row]] for each in keys)

        key = [*self._key, *flat.indexes] if self._is_replica else []
        wanted = WantedRows(flat.path, values, self._declared | flat.declared, key, label)
        fitter = TableFitter(self.ownership, self.claim, wanted)
        if not flat.records:
            return []
        paths = list(key)
        for path in fitter.paths():
            # A field that a whole record lacks is null in it.
            is_written = path in values or selection.place(path) is not None
            if (
                is_written
                and path not in key
                and path[0] not in kept
                and not fitter.column(path).is_generated
            ):
                paths.append(path)
        nulls = [None] * len(flat.records)
        fitted = [fitter.values(path, values.get(path, nulls)) for path in paths]
        rows = TableRows(fitter.shape, list(map(fitter.column, paths)), fitted, len(key))
        if flat.path or not self._is_replica:
            return [RowWrite(WriteAction.INSERT, rows, label)]
        self._note_key_lengths(fitter, keys)
        return self.upserts(rows, label)

    def upserts(self, rows: TableRows, label: Callable[[int], str]) -> list[RowWrite]:
        """Returns the upsert of rows into the file's own table, and the check that each has a row to itself."""
        key = range(rows.keys)
        fixed = [
            index for index in range(rows.keys, len(rows.columns)) if rows.columns[index].is_fixed
        ]
        rest = [index for index in range(rows.keys, len(rows.columns)) if index not in fixed]
        # What no update may set is matched like the key.
        writes = [
            RowWrite(
                WriteAction.UPSERT,
                _with_columns(rows, [*key, *fixed, *rest], rows.keys + len(fixed)),
                label,
            )
        ]
        may_clash = self._may_clash((), rows.columns[: rows.keys])
        if may_clash and not rest:
            # With nothing else to set, MySQL sets the key, and the check below would find the new spelling.
            writes.insert(
                0, RowWrite(WriteAction.CHECK_KEYS, _with_columns(rows, [*key], rows.keys), label)
            )
        if fixed or may_clash:
            writes.append(
                RowWrite(
                    WriteAction.CHECK_STORED_KEYS,
                    _with_columns(rows, [*key, *fixed], rows.keys),
                    label,
                )
            )
        return writes

    def _may_clash(self, path: FieldPath, key: list[SqlColumn]) -> bool:
        claimed, _ = self.ownership.table(self.claim, path)
        return distinct_keys.may_clash(self.ownership.catalog.dialect, claimed, key)

    def _note_key_lengths(self, fitter: TableFitter, keys: KeyColumns) -> None:
        for path, values in zip(self._key, keys, strict=True):
            column = fitter.column(path)
            is_foreign = column.name not in fitter.claimed.made_columns
            if is_foreign and distinct_keys.note_lengths(
                fitter.claimed, fitter.shape, column, values
            ):
                self.ownership.bookkeeping.save(self.claim)

    def children(self) -> list[FieldPath]:
        """Returns the paths of the file's child tables: the innermost first, as foreign keys would have it."""
        return sorted((each.path for each in self.claim.tables if each.path), key=len, reverse=True)

    def key_rows(self, path: FieldPath, keys: KeyColumns) -> TableRows | None:
        """Returns keys as a table takes them, if that exists."""
        claimed, shape = self.ownership.table(self.claim, path)
        if shape is None:
            return None
        indexes = [each for each, _ in claimed.columns if each[-1] == INDEX]
        values = dict(zip(self._key, keys, strict=True))
        wanted = WantedRows(
            path, values, self._declared, [*self._key, *indexes], self.labeller(keys)
        )
        fitter = TableFitter(self.ownership, self.claim, wanted)
        fitted = list(map(fitter.values, self._key, keys))
        if not path:
            self._note_key_lengths(fitter, keys)
        return TableRows(fitter.shape, list(map(fitter.column, self._key)), fitted, len(keys))

    def labeller(self, keys: KeyColumns) -> Callable[[int], str]:
        """Returns what names the record of each of these keys."""
        return lambda row: self.file.label(each[row] for each in keys)

    def key_checks(self, path: FieldPath, rows: TableRows, keys: KeyColumns) -> list[RowWrite]:
        """Returns the check that none of these keys finds another's row, where the table needs one."""
        if self._may_clash(path, rows.columns):
            return [RowWrite(WriteAction.CHECK_KEYS, rows, self.labeller(keys))]
        return []

    def deletes(self, keys: KeyColumns, paths: list[FieldPath]) -> Iterator[RowWrite]:
        """Yields the writes that remove these keys from some of the file's tables."""
        for path in paths:
            if rows := self.key_rows(path, keys):
                yield from self.key_checks(path, rows, keys)
                yield RowWrite(WriteAction.DELETE, rows, self.labeller(keys))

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
            if column.capacity.kind == "other":  # such as a UUID
                values = [as_text(value).casefold().replace("-", "") for value in values]
            compared.append(values)
        return len(set(zip(*compared, strict=True))) < len(keys)

    def has_only_source_columns(self) -> bool:
        """Tells whether the source's records give all that the file's own table holds."""
        claimed, shape = self.ownership.table(self.claim, ())
        return shape is None or {name for _, name in claimed.columns}.issuperset(shape.columns)

    def is_wholly_made(self) -> bool:
        """Tells whether the target made the file's own table with all its columns, or is yet to."""
        claimed, shape = self.ownership.table(self.claim, ())
        return shape is None or (
            claimed.is_made and set(claimed.made_columns).issuperset(shape.columns)
        )

    def find_columns_of_replaced(self, part: CollapsedChanges) -> None:
        """Matches to the tables' columns the fields that only replaced records have, so that those become null."""
        if not part.replaced or self.is_wholly_made():
            return
        if self.file.fields and self.has_only_source_columns():
            return
        for records in part.replaced_records():
            flat_tables, selection = self._flat_tables(records)
            for flat in selection.of(flat_tables):
                self._find_columns(flat)

    def _find_columns(self, flat: FlatTable) -> None:
        """Matches a sheet's fields to the columns that exist, and makes none."""
        _, shape = self.ownership.table(self.claim, flat.path)
        if shape is not None:
            key = [*self._key, *flat.indexes] if self._is_replica else []
            no_values: dict[FieldPath, list[Any]] = {path: [] for path in (*key, *flat.columns)}
            TableFitter(
                self.ownership,
                self.claim,
                WantedRows(flat.path, no_values, {}, key, self.labeller([])),
            )


def _with_columns(rows: TableRows, indexes: list[int], keys: int) -> TableRows:
    columns = [rows.columns[index] for index in indexes]
    return TableRows(rows.table, columns, [rows.values[index] for index in indexes], keys)
