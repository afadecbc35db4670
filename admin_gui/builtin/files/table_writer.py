"""Writes each file's records as the rows of a table, in a folder of its own."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from itertools import groupby
from operator import attrgetter
from typing import IO, Any, NamedTuple

from admin_gui.builtin.files.names import folder_name
from admin_gui.builtin.files.publishing import Publisher
from admin_gui.builtin.files.table_buffer import TableBuffer
from admin_gui.builtin.files.table_format import Chunk, TableFile, TableFormat
from admin_gui.builtin.files.value_text import as_text
from admin_gui.sdk import Command, Event, Field, encode_event

#: How much may wait in memory for all tables together, counted in the events' JSON.
WAITING_BYTES = 8 * 2**20
MAX_OPEN_FILES = 100
COMMANDS_FOLDER = "_commands"

#: The name of the table of commands. No file has the empty name.
_COMMANDS = ""
_COMMAND_FIELDS = [
    Field(name=name, type="string") for name in ("command", "file", "state", "value")
]


class _OpenFile(NamedTuple):
    stream: IO[bytes]
    schema: Any
    table_file: TableFile


class TableWriter:
    """Writes CSV or Parquet. `shares` tells whether several origins may come under a file name."""

    def __init__(
        self,
        publisher: Publisher,
        roll_size: int,
        table_format: TableFormat,
        shares: Callable[[str], bool],
    ) -> None:
        self.size = 0
        self._publisher = publisher
        self._format = table_format
        self._shares = shares
        self._split_size = 2 * roll_size
        self._waiting_limit = min(WAITING_BYTES, roll_size // 2)
        self._waiting_bytes = 0
        self._sequence: int = publisher.notes.get("sequence", 0)
        #: By file name, the arguments for its `TableBuffer`.
        self._notes: dict[str, Any] = publisher.notes.setdefault(table_format.extension, {})
        self._tables: dict[str, TableBuffer] = {}
        self._open_files: dict[TableBuffer, _OpenFile] = {}

    def add(self, item: Event | Command) -> None:
        """Takes an event or a command as a row of its table."""
        event = item if isinstance(item, Event) else self._as_row(item)
        table = self._tables.get(event.file_name) or self._new_table(event.file_name)
        if table.declared is not event.fields:
            table.declare(event.fields)
        if event.operation == "create":
            return

        self._sequence += 1
        line = encode_event(event)
        before = event.plain_before()
        # In the order of `names.EVENT_COLUMNS`.
        event_values: tuple[Any, ...] = (
            event.operation,
            self._sequence,
            event.transaction_id,
            event.time,
            as_text(before) if before else None,
            as_text(event.unchanged) if event.unchanged else None,
        )
        if table.has_origin:
            event_values += (event.origin,)
        table.add(event_values, event, line)

        self._waiting_bytes += len(line)
        if self._waiting_bytes >= self._waiting_limit:
            self._write_all()

    def commit(self) -> None:
        """Does nothing: a row names its transaction, so the end of one leaves no mark."""

    def finish(self) -> None:
        """Writes all that waits, and ends every file."""
        self._write_all(is_last=True)
        self._publisher.notes["sequence"] = self._sequence
        self.size = 0

    def close(self) -> None:
        """Lets go of unfinished files, which the publisher then deletes."""
        for open_file in self._open_files.values():
            with contextlib.suppress(OSError):
                open_file.table_file.close()

    def _as_row(self, command: Command) -> Event:
        record = {
            "command": command.name,
            "file": command.file_name,
            "state": command.state,
            "value": command.value,
        }
        if command.file_name and self._shares(command.file_name):
            record["origin"] = command.origin
        return Event(
            "command",
            _COMMANDS,
            record,
            transaction_id=command.transaction_id,
            time=command.time,
            fields=_COMMAND_FIELDS,
        )

    def _new_table(self, name: str) -> TableBuffer:
        if name not in self._notes:
            self._notes[name] = {"folder": self._new_folder(name), "kinds": {}, "names": []}
        if name != _COMMANDS and self._shares(name):
            # For good, so that a table's newest file has every column.
            self._notes[name]["has_origin"] = True
        table = TableBuffer(name, self._format, **self._notes[name])
        self._tables[name] = table
        return table

    def _new_folder(self, name: str) -> str:
        if name == _COMMANDS:
            return COMMANDS_FOLDER
        taken = [note["folder"] for note in self._notes.values()]
        return folder_name(name, taken)

    def _write_all(self, *, is_last: bool = False) -> None:
        self._waiting_bytes = 0
        for table in self._tables.values():
            for schema, chunks in groupby(table.take_chunks(), attrgetter("schema")):
                self._write(table, schema, list(chunks))
            if is_last and table in self._open_files:
                self._end_file(table)

    def _write(self, table: TableBuffer, schema: Any, chunks: list[Chunk]) -> None:
        open_file = self._file_for(table, schema)
        open_file.table_file.write(chunks)
        self.size = max(self.size, open_file.stream.tell())

    def _file_for(self, table: TableBuffer, schema: Any) -> _OpenFile:
        """Returns the table's open file if that has this schema and room, and else a new one."""
        current = self._open_files.get(table)
        if current is not None:
            if current.schema == schema and current.stream.tell() < self._split_size:
                return current
            self._end_file(table)
        if len(self._open_files) >= MAX_OPEN_FILES:
            # The tables take turns, so ending the oldest would end every file in each round.
            newest = next(reversed(self._open_files))
            self._end_file(newest)
        stream = self._publisher.begin(table.folder, self._format.extension)
        open_file = _OpenFile(stream, schema, self._format.open(stream, schema))
        self._open_files[table] = open_file
        return open_file

    def _end_file(self, table: TableBuffer) -> None:
        open_file = self._open_files.pop(table)
        open_file.table_file.close()
        self._publisher.end(open_file.stream)
