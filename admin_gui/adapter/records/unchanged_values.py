"""Fills in the values that an event marks as unchanged, for a target that never had the record."""

from __future__ import annotations

from pathlib import Path

from admin_gui.adapter.journal.schemas import last_create_before, schemas_at
from admin_gui.adapter.journal.store import Journal
from admin_gui.adapter.records import folding, pages
from admin_gui.adapter.records.keys import KeyReader, key_reader
from admin_gui.adapter.records.layouts import Layouts, can_be_read_under
from admin_gui.adapter.records.record_values import with_unchanged_values
from admin_gui.adapter.records.states import FileState
from admin_gui.adapter.records.store import RecordsDamaged, RecordStore, checked
from admin_gui.sdk.event_format import FileSchemas, Line, decode_line, raw
from admin_gui.sdk.schema import Schema


class UnchangedValues:
    """Completes events from the kept records, for one thread. It opens nothing until it is used."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._store = RecordStore(folder)
        self._journal: Journal | None = None
        self._folded = 0
        self._files: dict[tuple[int, str | None], list[FileState]] = {}
        #: By source, its schemas and the number of the latest `create` that they have.
        self._schemas: dict[int, tuple[FileSchemas, int | None]] = {}
        self._key_readers: dict[tuple[Schema, tuple[str, ...]], KeyReader] = {}
        self._fits: dict[tuple[Schema, int], bool] = {}

    def close(self) -> None:
        """Closes what it has opened."""
        self._store.close()
        if self._journal:
            self._journal.sql.close()

    def completed(self, source_id: int, number: int, line: Line) -> Line:
        """Returns the event that has a number, with the values that it leaves unchanged.

        Those that the adapter has never had stay named in `unchanged`.
        """
        try:
            return self._completed(source_id, number, line)
        except RecordsDamaged:
            self._folded = 0
            return self._completed(source_id, number, line)

    def _completed(self, source_id: int, number: int, line: Line) -> Line:
        self._journal = self._journal or Journal(self._folder)
        if number >= self._folded:
            self._fold(self._journal, number + 1)
        with self._journal.errors():
            schema = self._schemas_at(self._journal, source_id, number).schema_of(line)
        with self._store.transaction("DEFERRED"):
            for file in self._files.get((source_id, line.file), ()):
                row = self._row_left_by(file, number, line, schema)
                if row:
                    return self._with_values(line, row, schema)
        return line

    def _fold(self, journal: Journal, position: int) -> None:
        folding.fold_with(journal, self._store, position)
        self._files = {}
        self._fits = {}
        with self._store.transaction("DEFERRED"):
            self._folded = min(source.folded for source in self._store.state().sources.values())
            for file in self._store.files():
                self._files.setdefault((file.source, file.name), []).append(file)

    def _schemas_at(self, journal: Journal, source_id: int, number: int) -> FileSchemas:
        latest = last_create_before(journal, number)
        if source_id not in self._schemas or self._schemas[source_id][1] != latest:
            schemas = schemas_at(journal, journal.source_with_id(source_id), number)
            self._schemas[source_id] = (schemas, latest)
            self._key_readers = {}
            self._fits = {}
        return self._schemas[source_id][0]

    def _row_left_by(
        self, file: FileState, number: int, line: Line, schema: Schema
    ) -> pages.Row | None:
        """Returns the version that an event has left, if it has gone into this file."""
        if not file.key or not file.stands_at(number + 1):
            return None
        if (schema, file.key) not in self._key_readers:
            self._key_readers[schema, file.key] = key_reader(file.key, schema.fields)
        key = self._key_readers[schema, file.key](line.data)
        if key is None:
            return None
        row = pages.read_row(self._store, file, number + 1, key)
        if row and row.position == number:
            return row
        return None

    def _with_values(self, line: Line, row: pages.Row, schema: Schema) -> Line:
        completed = with_unchanged_values(line, decode_line(checked(row.line, row.checksum)))
        if not self._fits.get((schema, row.layout)):
            stored = Layouts(self._store).fields_of(row.layout)
            self._fits[schema, row.layout] = can_be_read_under(stored, schema.fields)
            if not self._fits[schema, row.layout]:
                completed.read_under = raw(stored)
                completed.key = completed.key or tuple(schema.key)
        return completed
