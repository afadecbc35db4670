"""Compares the tables of one file with its records.

Both sides become rows of comparable values. Those that `key_ranges` cannot prove equal are sorted
into parts on disk, which needs no index and no order. Only the parts that differ are put together
as records.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import msgspec

from admin_gui.builtin.database.changes import event_lines
from admin_gui.builtin.database.changes.change_types import DescribedFile
from admin_gui.builtin.database.changes.collapsed_changes import SLICE_BYTES
from admin_gui.builtin.database.changes.event_lines import Record
from admin_gui.builtin.database.reading_back.compared_table import ComparedTable
from admin_gui.builtin.database.reading_back.flat_records import flat_records
from admin_gui.builtin.database.reading_back.key_ranges import KeyRanges, RangeCheck
from admin_gui.builtin.database.reading_back.row_spool import PART_COUNT, RowSpool, parts_of
from admin_gui.builtin.database.reading_back.source_keys import RecordNote, SourceKeys, read_notes
from admin_gui.builtin.database.rows.chosen_columns import ChosenColumns
from admin_gui.builtin.database.rows.planning import WritePlanner
from admin_gui.builtin.database.settings import DatabaseSettings
from admin_gui.builtin.database.tables.table_ownership import TableOwnership
from admin_gui.builtin.database.values.flatten import FieldPath, FlatTable
from admin_gui.builtin.database.values.value_conversion import Values
from admin_gui.sdk import AbstractTarget, AdminError, Event, Field, Permanent
from admin_gui.sdk.event_format import record_json
from admin_gui.sdk.schema import decode_exactly

#: A record as it should be and as it is. None stands for no record.
Difference = tuple[Record | None, Record | None]
#: Rows are read so many at a time, until the records have shown how large they are.
_FIRST_ROWS_AT_ONCE = 500
#: Then they are read for about so many slices of records at a time.
_SLICES_AT_ONCE = 4
_encode = msgspec.json.Encoder().encode
#: The number of the file's own table.
_OWN_TABLE = 0
#: A record as JSON, and the fields that it has as unchanged.
_SentRecord = tuple[msgspec.Raw, Sequence[str]]


class _ExpectedRows(NamedTuple):
    """Holds what one table should have of some records."""

    table_number: int
    columns: list[Values]
    #: These two have an entry for each record, not for each row.
    sent_key: list[Values]
    unknown_fields: list[Sequence[str]]


class FileComparer:
    """Compares one file once. The catalog of `ownership` must be one that runs no DDL."""

    def __init__(
        self,
        ownership: TableOwnership,
        settings: DatabaseSettings,
        target: AbstractTarget,
        file: DescribedFile,
    ) -> None:
        self._ownership = ownership
        self._database = ownership.catalog.database
        self._settings = settings
        self._chosen = ChosenColumns(settings.columns, target)
        self._file = file
        self._folder: Path = target.environment_folder
        self._still_working: Callable[[], None] = target.still_working
        self._source_keys = SourceKeys(file)
        self._rows_at_once = _FIRST_ROWS_AT_ONCE
        self._tables: list[ComparedTable] = []
        self._table_numbers: dict[FieldPath, int] = {}
        self._add_known_tables()
        self._key_ranges = KeyRanges(self._tables)

    def _planner(self, fields: Sequence[Field] | None) -> WritePlanner:
        file = DescribedFile(self._file.id, fields, self._file.key, self._file.mapped_fields)
        return WritePlanner(self._ownership, self._settings, self._chosen, file)

    def _add_known_tables(self) -> None:
        with self._database.reading():
            planner = self._planner(self._file.fields)
            for path in [(), *planner.child_paths()]:
                self._table_number(planner, path)
            list(self._expected_tables(planner, []))

    def _table_number(self, planner: WritePlanner, path: FieldPath) -> int:
        if path not in self._table_numbers:
            _, selection = planner.flatten([])
            self._table_numbers[path] = len(self._tables)
            self._tables.append(ComparedTable(planner, path, selection))
        return self._table_numbers[path]

    def differences(self, records: Iterable[Event]) -> Iterator[Difference]:
        """Yields each record that the tables do not have as these events do."""
        expected = RowSpool(self._folder)
        stored = RowSpool(self._folder)
        notes = RowSpool(self._folder)
        try:
            self._spool_expected(records, expected, notes)
            self._spool_stored(stored)
            for number in range(PART_COUNT):
                expected_rows = expected.part(number)
                stored_rows = stored.part(number)
                if not _are_same_rows(expected_rows, stored_rows):
                    yield from self._differences_in(expected_rows, stored_rows, notes.part(number))
                self._still_working()
        finally:
            for spool in (expected, stored, notes):
                spool.close()

    def as_stored(self, event: Event) -> Record:
        """Returns a record as `differences` gives it where the tables have it whole."""
        (piece,) = self._slices([event])
        lines = []
        for rows in self._expected_rows(event.fields, piece):
            lines += _encoded_rows(rows.table_number, rows.columns)
        record, *_ = flat_records(lines, self._tables).values()
        return self._source_keys.guessed(record.key) | record.values

    # What the tables should hold

    def _spool_expected(self, records: Iterable[Event], spool: RowSpool, notes: RowSpool) -> None:
        for fields, events in itertools.groupby(records, attrgetter("fields")):
            pieces = self._slices(events)
            piece = next(pieces, None)
            while piece:
                all_rows = self._expected_rows(fields, piece)
                check = self._check_of(all_rows)
                with self._reading_in_background(check):
                    piece = next(pieces, None)
                if check is None or not self._key_ranges.prove(check):
                    for rows in all_rows:
                        self._spool_rows(rows, spool, notes)
                self._still_working()

    def _check_of(self, all_rows: list[_ExpectedRows]) -> RangeCheck | None:
        by_table = {rows.table_number: rows.columns for rows in all_rows}
        if len(by_table) < len(all_rows):
            return None
        return self._key_ranges.next_check(by_table)

    @contextlib.contextmanager
    def _reading_in_background(self, check: RangeCheck | None) -> Iterator[None]:
        """Has the server find a check's rows while the block runs."""
        with self._database.reading():
            if check:
                self._database.run_in_background(check.read)
            try:
                yield
            finally:
                self._database.wait()

    def _spool_rows(self, rows: _ExpectedRows, spool: RowSpool, notes: RowSpool) -> None:
        key = rows.columns[: len(self._file.key)]
        parts = parts_of(key)
        spool.add(parts, _encoded_rows(rows.table_number, rows.columns))
        if rows.table_number != _OWN_TABLE:
            return
        lines = self._source_keys.notes(rows.sent_key, key, rows.unknown_fields)
        if lines:
            notes.add(parts, lines)

    def _slices(self, events: Iterable[Event]) -> Iterator[list[_SentRecord]]:
        piece = []
        size = 0
        for event in events:
            record = record_json(event)
            if self._settings.strips_nul:
                record = msgspec.Raw(event_lines.without_nul(bytes(record)))
            piece.append((record, event.unchanged))
            size += len(record)
            if size >= SLICE_BYTES:
                self._rows_at_once = len(piece) * _SLICES_AT_ONCE
                yield piece
                piece = []
                size = 0
        if piece:
            yield piece

    def _expected_rows(
        self, fields: Sequence[Field] | None, piece: list[_SentRecord]
    ) -> list[_ExpectedRows]:
        with self._database.reading():
            try:
                return list(self._expected_tables(self._planner(fields), piece))
            except Permanent:
                if fields is None:
                    raise
        # A record from before its file's latest `create` may not be of the types that that gives.
        if len(piece) == 1:
            return self._expected_rows(None, piece)
        middle = len(piece) // 2
        first_half = self._expected_rows(fields, piece[:middle])
        return first_half + self._expected_rows(fields, piece[middle:])

    def _expected_tables(
        self, planner: WritePlanner, piece: list[_SentRecord]
    ) -> Iterator[_ExpectedRows]:
        records = [decode_exactly(record) for record, _ in piece]
        unknown_fields = [unchanged for _, unchanged in piece]
        flat_tables, selection = planner.flatten(records)
        parent = flat_tables[0]
        key_paths: list[FieldPath] = [(name,) for name in self._file.key]
        key = {path: parent.columns.get(path) or [None] * len(records) for path in key_paths}
        key_fields = {path: parent.declared[path] for path in key if path in parent.declared}
        if records:
            self._source_keys.note_sample([values[0] for values in key.values()])
        for flat in selection.apply_to(flat_tables):
            number = self._table_number(planner, flat.path)
            declared: dict[FieldPath, Field] = key_fields | flat.declared
            columns = self._tables[number].expected(_values_of(flat, key), declared)
            yield _ExpectedRows(number, columns, list(key.values()), unknown_fields)

    # What they hold

    def _spool_stored(self, spool: RowSpool) -> None:
        key_length = len(self._file.key)
        for number, table in enumerate(self._tables):
            chunks = table.stored(self._key_ranges.unproved(table), self._rows_at_once)
            # A cancelled reading must end before its connection is given back.
            with self._database.reading(), contextlib.closing(chunks):
                for columns in chunks:
                    spool.add(parts_of(columns[:key_length]), _encoded_rows(number, columns))
                    self._still_working()
                self._require_unaltered(table)

    def _require_unaltered(self, compared: ComparedTable) -> None:
        if compared.table is None:
            return
        name = compared.table.name
        if not compared.has_types_of(self._ownership.catalog.read(name).columns):
            raise AdminError(f"The table {name} was altered while it was compared. Verify again.")

    # Where they differ

    def _differences_in(
        self, expected_rows: list[bytes], stored_rows: list[bytes], note_lines: list[bytes]
    ) -> Iterator[Difference]:
        notes = read_notes(note_lines)
        expected = flat_records(dict.fromkeys(expected_rows), self._tables)
        stored = flat_records(stored_rows, self._tables)
        for key_text, wanted in expected.items():
            found = stored.pop(key_text, None)
            note = notes.get(key_text) or RecordNote(wanted.key)
            if found and note.unknown_fields:
                found.leave_out(note.unknown_fields)
            if found and found.values == wanted.values and found.has_own_row == wanted.has_own_row:
                continue
            key = self._source_keys.named(note.key)
            # Child rows that are left do not make a record.
            if found is None or (wanted.has_own_row and not found.has_own_row):
                yield key | wanted.values, None
            else:
                yield key | wanted.values, key | found.values
        for found in stored.values():
            yield None, self._source_keys.guessed(found.key) | found.values


def _values_of(flat: FlatTable, key: dict[FieldPath, Values]) -> dict[FieldPath, Values]:
    """Returns the columns of a flat table, with the key of each row's record."""
    if flat.path:
        rows = flat.record_numbers
        key = {path: list(map(values.__getitem__, rows)) for path, values in key.items()}
    return flat.columns | key | flat.indexes


def _encoded_rows(table_number: int, columns: list[Values]) -> list[bytes]:
    return list(map(_encode, zip(itertools.repeat(table_number), *columns)))


def _are_same_rows(expected: list[bytes], stored: list[bytes]) -> bool:
    expected_rows = set(expected)
    return len(expected_rows) == len(stored) and expected_rows == set(stored)
