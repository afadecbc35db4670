"""Turns collapsed changes into the writes that store them. This runs DDL, and touches no row."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime, time
from functools import cached_property
from itertools import chain, islice
from typing import Any

from admin_gui.builtin.database.changes.change_types import (
    DescribedFile,
    Key,
    KeyColumns,
    RecordLabel,
)
from admin_gui.builtin.database.changes.collapsed_changes import CollapsedChanges
from admin_gui.builtin.database.changes.event_lines import Record, keys_in, records_in
from admin_gui.builtin.database.dialects.sql_table import SqlColumn, SqlTable, TableRows
from admin_gui.builtin.database.rows import distinct_keys
from admin_gui.builtin.database.rows.chosen_columns import ChosenColumns, FieldSelection
from admin_gui.builtin.database.rows.row_writes import RowWrite, WriteAction
from admin_gui.builtin.database.rows.whole_fields import keep_whole
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.claims import ClaimedTable
from admin_gui.builtin.database.tables.schema_evolution import TableFitter, WantedRows
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.flatten import (
    INDEX,
    MAX_UNDECLARED,
    FieldPath,
    FlatTable,
    flatten,
    names_in,
    too_many_fields,
    typed,
)
from admin_gui.builtin.database.values.value_conversion import as_text
from admin_gui.sdk import Field, Load, LoadKind, RecordRejected

_NOTHING_KEPT: frozenset[str] = frozenset()
_KEYS_AT_ONCE = 10_000


class WritePlanner:
    """Plans the writes of one file. The path `()` stands for the file's own table."""

    def __init__(
        self,
        ownership: TableOwnership,
        settings: DatabaseSettings,
        chosen: ChosenColumns,
        file: DescribedFile,
        load: Load | None = None,
    ) -> None:
        self.file = file
        #: Set if the records may find rows that are out of date or damaged.
        self._rewriting = load.kind if load and load.kind is not LoadKind.FIRST else None
        self._load = load
        self.claim = ownership.claim(file.id)
        self.database = ownership.catalog.database
        self._ownership = ownership
        self._is_replica = settings.is_replica
        self._chosen = chosen
        self._key: list[FieldPath] = [(name,) for name in file.key]
        self._declared: dict[FieldPath, Field] = {
            (name,): field for name, field in file.typed_fields().items()
        }

    def table(self, path: FieldPath) -> tuple[ClaimedTable, SqlTable | None]:
        """Returns one of the file's tables, as claimed and, if it exists, as it is."""
        return self._ownership.table(self.claim, path)

    def child_paths(self) -> list[FieldPath]:
        """Returns the paths of the child tables: the innermost first, as foreign keys need it."""
        paths = [claimed.path for claimed in self.claim.tables if claimed.path]
        return sorted(paths, key=len, reverse=True)

    # Records

    def writes(self, collapsed: CollapsedChanges) -> list[RowWrite]:
        """Makes the tables fit the changes, and returns their writes."""
        catalog = self._ownership.catalog
        while True:
            widenings = catalog.widenings
            writes = list(self._writes(collapsed))
            # Values that were fitted before their column widened are of its former type.
            if widenings == catalog.widenings:
                return writes

    def _writes(self, collapsed: CollapsedChanges) -> Iterator[RowWrite]:
        deleted = [key for key, line in collapsed.lines.items() if line is None]
        is_declaration = bool(self.file.fields) and not deleted
        for kept, lines in _lines_by_kept_fields(collapsed).items():
            if lines or is_declaration:
                yield from self._record_writes(records_in(lines), kept)
        if deleted:
            yield from self.deletes(self.file.key_columns(deleted), [*self.child_paths(), ()])

    def flatten(self, records: list[Record]) -> tuple[list[FlatTable], FieldSelection]:
        """Returns the records as flat tables, and which of their fields are chosen."""
        fields = self.file.fields
        flat_tables = flatten(records, fields, self.file.id.name)
        if self.file.mapped_fields:
            self._type_converted_fields(flat_tables)
        flat_tables = keep_whole(self._ownership, self.claim, flat_tables, records, fields)
        seen = (path for flat in flat_tables for path in (flat.path, *flat.columns))
        stored = (path for claimed in self.claim.tables for path, _ in claimed.columns)
        return flat_tables, self._chosen.selection(self.file, chain(seen, stored))

    def _type_converted_fields(self, flat_tables: list[FlatTable]) -> None:
        """Gives their types to the converted fields that no `create` declares."""
        for flat in flat_tables:
            for path in flat.columns.keys() - flat.declared.keys():
                field = self.file.converted_field(path)
                if field:
                    flat.columns[path] = typed(flat.columns[path], field)
                    flat.declared[path] = field

    def _record_writes(self, records: list[Record], kept: frozenset[str]) -> Iterator[RowWrite]:
        flat_tables, selection = self.flatten(records)
        if selection.places:
            selection = self._chosen.selection(self.file, [(name,) for name in kept])
            self._chosen.check(self.file, selection)
        nulls = [None] * len(records)
        keys = [flat_tables[0].columns.get(path) or nulls for path in self._key]
        parent, *children = selection.apply_to(flat_tables)
        if not records and (self._is_replica or children) and not self._is_key_declared():
            return  # the key's type is not known before a record comes

        values = parent.columns
        if self._is_replica:
            key_columns = zip(self._key, keys, strict=True)
            unchosen_key = {path: column for path, column in key_columns if path not in values}
            values = unchosen_key | values
        parent_writes = self._table_writes(parent, values, keys, selection, kept)
        self._limit_tables(children)
        child_writes = []
        for child in children:
            child_writes += self._child_writes(child, keys, selection)

        yield from parent_writes
        if self._is_replica and records:
            replaced = [path for path in self.child_paths() if path[0] not in kept]
            yield from self.deletes(keys, replaced)
        yield from child_writes

    def _is_key_declared(self) -> bool:
        return all(path in self._declared for path in self._key)

    def _child_writes(
        self, child: FlatTable, keys: KeyColumns, selection: FieldSelection
    ) -> list[RowWrite]:
        if not child.record_numbers and not self._is_key_declared():
            self.match_columns(child)  # with no row, nothing tells the types of a new table
            return []
        if not self._is_replica:
            self._require_key(child, keys)
        key_values = {
            path: list(map(column.__getitem__, child.record_numbers))
            for path, column in zip(self._key, keys, strict=True)
        }
        values = key_values | child.indexes | child.columns
        return self._table_writes(child, values, keys, selection, _NOTHING_KEPT)

    def _limit_tables(self, children: list[FlatTable]) -> None:
        """Stops for lists whose names are data, which would add a few tables with each batch."""
        if len(self.claim.tables) + len(children) <= MAX_UNDECLARED:
            return
        paths = {claimed.path for claimed in self.claim.tables}
        new = [child for child in children if child.path not in paths and not child.declared]
        if new and len(paths) + len(new) > MAX_UNDECLARED:
            raise too_many_fields(self.file.id.name)

    def _require_key(self, child: FlatTable, keys: KeyColumns) -> None:
        numbers = set(child.record_numbers)
        if keys and all(column[number] is not None for column in keys for number in numbers):
            return
        raise RecordRejected(
            f"{self.file.id.name}: a record has no value for the key {', '.join(self.file.key)}, "
            f"which ties the rows of {names_in(child.path)[-1]} to it. "
            "Name the fields that identify a record in the source's key."
        )

    def _primary_key(self, flat: FlatTable) -> list[FieldPath]:
        if self._is_replica:
            return [*self._key, *flat.indexes]
        return []

    def _table_writes(
        self,
        flat: FlatTable,
        values: dict[FieldPath, list[Any]],
        keys: KeyColumns,
        selection: FieldSelection,
        kept: frozenset[str],
    ) -> list[RowWrite]:
        """Returns the writes that put a flat table's rows into the database's table."""

        def label(row: int) -> RecordLabel:
            return self.file.label(column[flat.record_numbers[row]] for column in keys)

        key = self._primary_key(flat)
        wanted = WantedRows(
            self.file, flat.path, values, self._declared | flat.declared, key, label
        )
        fitter = TableFitter(self._ownership, self.claim, wanted)
        if not flat.record_numbers:
            return []
        fitter.follow_conversions(lambda: self._is_each_row_reloaded)
        if self._rewriting is LoadKind.RELOAD:
            fitter.retype_if_empty()
        paths = list(key)
        for path in fitter.paths():
            if path in key or path[0] in kept or fitter.column(path).is_generated:
                continue
            # A field that a whole record lacks is null in it.
            if path in values or selection.has(path) or self._erases_left_out(fitter, path):
                paths.append(path)
        nulls = [None] * len(flat.record_numbers)
        fitted = [fitter.fit(path, values.get(path, nulls)) for path in paths]
        rows = TableRows(fitter.table, list(map(fitter.column, paths)), fitted, len(key))
        if flat.path or not self._is_replica:
            return [RowWrite(WriteAction.INSERT, rows, label)]
        self._note_key_lengths(fitter, keys)
        return self._deletes_of_repeated(rows, label) + self.upserts(rows, label)

    @cached_property
    def _is_each_row_reloaded(self) -> bool:
        """A table may hold more than the kept records, such as those of a removed source."""
        load = self._load
        if load is None or load.kind is not LoadKind.RELOAD or not self._is_replica:
            return False
        _, table = self.table(())
        if table is None or self._ownership.is_shared(self.claim):
            return False
        dialect = self.database.dialect
        connection = self.database.connection
        reloaded = 0
        keys = keys_in(load.events_of(self.file.id.name), self.file)
        while some := list(islice(keys, _KEYS_AT_ONCE)):
            rows = self.key_rows((), self.file.key_columns(some))
            assert rows is not None
            reloaded += distinct_keys.count_found(dialect, connection, rows)
        return reloaded >= dialect.count_rows(connection, table)

    def _erases_left_out(self, fitter: TableFitter, path: FieldPath) -> bool:
        """Tells whether to write null for a field that was once written, and is now left out."""
        if self._rewriting is None or not self._is_replica:
            return False
        column = fitter.column(path)
        if not column.is_nullable or column.is_fixed:
            return False
        # Since the last reload, someone else may have taken over a column that is not ours.
        return self._rewriting is LoadKind.RELOAD or column.name in fitter.claimed.made_columns

    def _deletes_of_repeated(
        self, rows: TableRows, label: Callable[[int], RecordLabel]
    ) -> list[RowWrite]:
        """Returns the write after which no key has two rows, where a repair may find such."""
        key_names = {column.name for column in rows.key_columns}
        is_key_unique = bool(rows.table.key) and key_names.issuperset(rows.table.key)
        # Only Repair has asked about them, and in a shared table they may be another writer's.
        if self._rewriting is not LoadKind.REPAIR or is_key_unique:
            return []
        if self._ownership.is_shared(self.claim):
            return []
        keys = _with_columns(rows, list(range(rows.keys)), rows.keys)
        return [RowWrite(WriteAction.DELETE_REPEATED, keys, label)]

    def upserts(self, rows: TableRows, label: Callable[[int], RecordLabel]) -> list[RowWrite]:
        """Returns an upsert into the file's own table, and checks that each key has its own row."""
        key = list(range(rows.keys))
        others = range(rows.keys, len(rows.columns))
        fixed = [index for index in others if rows.columns[index].is_fixed]
        settable = [index for index in others if index not in fixed]
        may_clash = self._may_clash((), rows.columns[: rows.keys])
        writes = []
        if may_clash and not settable:
            # With nothing else to set MySQL sets the key, which would hide a clash afterwards.
            key_rows = _with_columns(rows, key, len(key))
            writes.append(RowWrite(WriteAction.CHECK_KEYS, key_rows, label))
        # What no update may set is matched like the key.
        matched = key + fixed
        upserted = _with_columns(rows, matched + settable, len(matched))
        writes.append(RowWrite(WriteAction.UPSERT, upserted, label))
        if fixed or may_clash:
            checked = _with_columns(rows, matched, len(key))
            writes.append(RowWrite(WriteAction.CHECK_STORED_KEYS, checked, label))
        return writes

    # Keys

    def key_rows(self, path: FieldPath, keys: KeyColumns) -> TableRows | None:
        """Returns keys as a table takes them, if that table exists."""
        claimed, table = self.table(path)
        if table is None:
            return None
        indexes = [index for index, _ in claimed.columns if index[-1] == INDEX]
        values = dict(zip(self._key, keys, strict=True))
        primary_key = [*self._key, *indexes]
        wanted = WantedRows(
            self.file, path, values, self._declared, primary_key, self._labeller(keys)
        )
        fitter = TableFitter(self._ownership, self.claim, wanted)
        fitter.follow_conversions(lambda: self._is_each_row_reloaded)
        fitted = list(map(fitter.fit, self._key, keys))
        if not path:
            self._note_key_lengths(fitter, keys)
        return TableRows(fitter.table, list(map(fitter.column, self._key)), fitted, len(keys))

    def key_checks(self, path: FieldPath, rows: TableRows, keys: KeyColumns) -> list[RowWrite]:
        """Returns the check that no key finds another's row, where the table needs one."""
        if self._may_clash(path, rows.columns):
            return [RowWrite(WriteAction.CHECK_KEYS, rows, self._labeller(keys))]
        return []

    def deletes(self, keys: KeyColumns, paths: list[FieldPath]) -> Iterator[RowWrite]:
        """Yields the writes that remove these keys from some of the file's tables."""
        for path in paths:
            rows = self.key_rows(path, keys)
            if rows:
                yield from self.key_checks(path, rows, keys)
                yield RowWrite(WriteAction.DELETE, rows, self._labeller(keys))

    def has_equal_keys(self, keys: list[Key]) -> bool:
        """Tells whether some keys have one value in the table, as "2.5" and "2.50" may."""
        if len(keys) < 2 or not self._is_replica:
            return False
        key_columns = self.file.key_columns(keys)
        if not any(isinstance(values[0], str | datetime | time) for values in key_columns):
            return False
        rows = self.key_rows((), key_columns)
        if rows is None:
            return False
        compared = []
        for column, values in zip(rows.columns, rows.values, strict=True):
            if column.capacity.kind is ValueKind.OTHER:  # such as a UUID
                values = [as_text(value).casefold().replace("-", "") for value in values]
            compared.append(values)
        return len(set(zip(*compared, strict=True))) < len(keys)

    def _may_clash(self, path: FieldPath, key: list[SqlColumn]) -> bool:
        claimed, _ = self.table(path)
        return distinct_keys.may_clash(self.database.dialect, claimed, key)

    def _note_key_lengths(self, fitter: TableFitter, keys: KeyColumns) -> None:
        for path, values in zip(self._key, keys, strict=True):
            column = fitter.column(path)
            if column.name in fitter.claimed.made_columns:
                continue
            if distinct_keys.note_lengths(fitter.claimed, fitter.table, column, values):
                self._ownership.claims.save(self.claim)

    def _labeller(self, keys: KeyColumns) -> Callable[[int], RecordLabel]:
        """Returns what names the record of each of these keys."""
        return lambda row: self.file.label(column[row] for column in keys)

    # Tables that the target did not make

    def has_only_source_columns(self) -> bool:
        """Tells whether the source's records give all that the file's own table holds."""
        claimed, table = self.table(())
        if table is None:
            return True
        return {name for _, name in claimed.columns}.issuperset(table.columns)

    def is_wholly_made(self) -> bool:
        """Tells whether the target made the file's own table with all its columns, or is yet to."""
        claimed, table = self.table(())
        if table is None:
            return True
        return claimed.is_made and set(claimed.made_columns).issuperset(table.columns)

    def match_columns_of_replaced(self, collapsed: CollapsedChanges) -> None:
        """Finds the columns of fields that only replaced records have, so that they become null."""
        if not collapsed.replaced or self.is_wholly_made():
            return
        if self.file.fields and self.has_only_source_columns():
            return
        for records in collapsed.replaced_records():
            flat_tables, selection = self.flatten(records)
            for flat in selection.apply_to(flat_tables):
                self.match_columns(flat)

    def match_columns(self, flat: FlatTable) -> ClaimedTable:
        """Matches a flat table's fields to the columns that exist, and makes none."""
        claimed, table = self.table(flat.path)
        if table is None:
            return claimed
        key = self._primary_key(flat)
        no_values: dict[FieldPath, list[Any]] = {path: [] for path in (*key, *flat.columns)}
        wanted = WantedRows(self.file, flat.path, no_values, {}, key, self._labeller([]))
        return TableFitter(self._ownership, self.claim, wanted).claimed


def _lines_by_kept_fields(collapsed: CollapsedChanges) -> dict[frozenset[str], list[bytes]]:
    if not collapsed.kept:
        return {_NOTHING_KEPT: list(filter(None, collapsed.lines.values()))}
    groups: dict[frozenset[str], list[bytes]] = {}
    for key, line in collapsed.lines.items():
        if line is not None:
            kept = collapsed.kept.get(key, _NOTHING_KEPT)
            groups.setdefault(kept, []).append(line)
    return groups


def _with_columns(rows: TableRows, indexes: list[int], key_count: int) -> TableRows:
    columns = [rows.columns[index] for index in indexes]
    values = [rows.values[index] for index in indexes]
    return TableRows(rows.table, columns, values, key_count)
