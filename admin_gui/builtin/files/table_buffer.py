"""Gathers one file's records as rows, and turns them into chunks for CSV or Parquet."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from itertools import chain, repeat
from operator import itemgetter
from typing import Any, cast

from admin_gui.builtin.files.column_kinds import count_columns
from admin_gui.builtin.files.names import EVENT_COLUMNS, ORIGIN_COLUMN, column_namer
from admin_gui.builtin.files.table_format import Chunk, ParseLines, TableFormat
from admin_gui.sdk import Event, Field, Permanent, encode_event, read_events

#: The members of groups count too, where they are columns of their own.
MAX_COLUMNS = 10_000
#: Records become a chunk while they are still in the processor's cache.
CHUNK_RECORDS = 500
#: Lines take less room than records.
CHUNK_LINES = 4_000

#: The other event columns hold text.
_EVENT_COLUMN_TYPES = {"_sequence": "integer", "_time": "timestamp"}


class TableBuffer:
    """Holds the rows of one table until they are written.

    `kinds` has the columns' kinds, and `names` the fields in the order in which they were first
    seen. Both are stored with the position, and so are kept up to date in place.
    """

    def __init__(
        self,
        file_name: str,
        table_format: TableFormat,
        folder: str,
        kinds: dict[str, Any],
        names: list[str],
        has_origin: bool = False,
    ) -> None:
        self.folder = folder
        self.has_origin = has_origin
        #: The fields of the `create` that is in force.
        self.declared: Sequence[Field] | None = None
        self._file_name = file_name
        self._format = table_format
        self._kinds = kinds
        self._names = names

        self._event_columns = list(EVENT_COLUMNS)
        if has_origin:
            self._event_columns.append(ORIGIN_COLUMN)
        self._column_name = column_namer(self._event_columns)
        for name in self._event_columns:
            field = Field(name=name, type=_EVENT_COLUMN_TYPES.get(name, "string"))
            table_format.declare(kinds, name, field)

        self._parse: ParseLines | None = None
        #: For each waiting row, the values of the event columns.
        self._event_values: list[tuple[Any, ...]] = []
        #: For each waiting row, its line if there is a parser, and otherwise its record.
        self._rows: list[Any] = []
        self._chunks: list[Chunk] = []

    def declare(self, fields: Sequence[Field] | None) -> None:
        """Takes the fields under which the next rows come."""
        if self._parse:
            # The waiting lines can be read only under the fields with which they came.
            self._make_chunk()
        self.declared = fields
        self._parse = None
        for field in fields or ():
            column = self._column_name(field.name)
            if column not in self._kinds:
                self._names.append(field.name)
            self._format.declare(self._kinds, column, field)

    def add(self, event_values: tuple[Any, ...], event: Event, line: bytes) -> None:
        """Takes one row: the values of the event columns, and the event with its line."""
        self._event_values.append(event_values)
        if self._parse:
            self._rows.append(line)
            limit = CHUNK_LINES
        else:
            self._rows.append(event.plain_data())
            limit = CHUNK_RECORDS
        if len(self._rows) >= limit:
            self._make_chunk()

    def take_chunks(self) -> list[Chunk]:
        """Returns all rows so far, and forgets them."""
        self._make_chunk()
        chunks = self._chunks
        self._chunks = []
        return chunks

    def _make_chunk(self) -> None:
        rows = self._rows
        if not rows:
            return
        self._rows = []
        if self._parse is None:
            self._add_chunk_of_records(rows)
            self._parse = self._new_parser()
            return
        parsed = self._parse(rows)
        if parsed:
            self._add_chunk([parsed[name] for name in self._names])
        else:
            self._add_chunk_of_records(self._decoded(rows))
            # The parser has given up, and probably would on the next chunk too.
            self._parse = None

    def _add_chunk_of_records(self, records: list[dict[str, Any]]) -> None:
        self._add_chunk(self._as_columns(records))
        self._refuse_too_many(count_columns(self._kinds) - len(self._event_columns))

    def _add_chunk(self, field_columns: list[Sequence[Any]]) -> None:
        event_columns = zip(*self._event_values, strict=True)
        self._event_values = []
        names = [*self._event_columns, *map(self._column_name, self._names)]
        columns = dict(zip(names, [*event_columns, *field_columns], strict=True))
        self._chunks.append(self._format.chunk(self._kinds, columns))

    def _new_parser(self) -> ParseLines | None:
        # The table of commands has no file name, and no lines that could be read again.
        if not self._file_name:
            return None
        if not self.declared or len(self.declared) != len(self._names):
            return None
        kinds = [self._kinds[self._column_name(field.name)] for field in self.declared]
        return self._format.parser(self.declared, kinds)

    def _decoded(self, lines: list[bytes]) -> list[dict[str, Any]]:
        create = encode_event(Event("create", self._file_name, fields=self.declared))
        _, *events = read_events([create, *lines])
        return [cast("Event", event).plain_data() for event in events]

    def _as_columns(self, records: list[dict[str, Any]]) -> list[Sequence[Any]]:
        """Returns a column for each field so far, and notes the fields that are new."""
        names = self._names
        if len(names) > 1 and set(map(len, records)) == {len(names)}:
            # The quick way, which works if each record has just the known fields.
            with contextlib.suppress(KeyError):
                rows = map(itemgetter(*names), records)
                return list(zip(*rows, strict=True))

        present = dict.fromkeys(chain(*records))
        names[:] = dict.fromkeys(chain(names, present))
        self._refuse_too_many(len(names))
        nulls = (None,) * len(records)
        columns: list[Sequence[Any]] = []
        for name in names:
            if name in present:
                columns.append(tuple(map(dict.get, records, repeat(name))))
            else:
                columns.append(nulls)
        return columns

    def _refuse_too_many(self, column_count: int) -> None:
        if column_count > MAX_COLUMNS:
            raise Permanent(
                f"{self._file_name} has more fields than the limit of {MAX_COLUMNS:,}. "
                "Write it as JSON Lines."
            )
