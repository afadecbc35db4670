"""Writes each file's records as the rows of a table in a folder of its own, with a bound on what waits in memory."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from itertools import groupby
from operator import itemgetter
from typing import IO, Any

from admin_gui.builtin.files.names import folder_name
from admin_gui.builtin.files.publishing import Publisher
from admin_gui.builtin.files.table import Format, Sheet, TableBuffer
from admin_gui.builtin.files.value_text import as_text
from admin_gui.sdk import Command, Event, Field, encode_event

#: Of events as JSON, for all tables together.
WAITING_BYTES = 8 * 2**20
MAX_OPEN_FILES = 100
COMMANDS_FOLDER = "_commands"

#: No file has the empty name.
_COMMANDS = ""
_COMMAND_FIELDS = [
    Field(name=name, type="string") for name in ("command", "file", "state", "value")
]


class Tables:
    """`shares` tells whether several origins may come under a file's name."""

    def __init__(
        self, publisher: Publisher, roll_size: int, format: Format, shares: Callable[[str], bool]
    ) -> None:
        self._shares = shares
        self._publisher, self._format, self._split_size = publisher, format, 2 * roll_size
        self._waiting_limit = min(WAITING_BYTES, roll_size // 2)
        self._notes: dict[str, dict[str, Any]] = publisher.notes.setdefault(format.extension, {})
        self._sequence: int = publisher.notes.get("sequence", 0)
        self._tables: dict[str, TableBuffer] = {}
        self._open: dict[TableBuffer, tuple[IO[bytes], Any, Sheet]] = {}
        self.size = self._waiting = 0

    def add(self, item: Event | Command) -> None:
        event = item if isinstance(item, Event) else self._as_row(item)
        table = self._tables.get(event.file_name) or self._new_table(event.file_name)
        if table.declared is not event.fields:
            table.declare(event.fields)
        if event.operation == "create":
            return
        self._sequence += 1
        line = encode_event(event)
        before = event.plain_before()
        more = before and as_text(before), as_text(event.unchanged) if event.unchanged else None
        head: tuple[Any, ...] = (
            event.operation,
            self._sequence,
            event.transaction_id,
            event.time,
            *more,
        )
        if table.has_origin:
            head += (event.origin,)
        table.add(head, event, line)
        self._waiting += len(line)
        if self._waiting >= self._waiting_limit:
            self._write_all()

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
            None,
            command.transaction_id,
            time=command.time,
            fields=_COMMAND_FIELDS,
        )

    def _new_table(self, name: str) -> TableBuffer:
        if name not in self._notes:
            taken = (each["folder"] for each in self._notes.values())
            folder = COMMANDS_FOLDER if name == _COMMANDS else folder_name(name, taken)
            self._notes[name] = {"folder": folder, "kinds": {}, "names": []}
        if name != _COMMANDS and self._shares(name):
            # For good, so that a table's newest file has every column.
            self._notes[name]["has_origin"] = True
        self._tables[name] = TableBuffer(name, self._format, **self._notes[name])
        return self._tables[name]

    def _write_all(self, *, is_last: bool = False) -> None:
        self._waiting = 0
        for table in self._tables.values():
            for schema, alike in groupby(table.take(), itemgetter(0)):
                self._write(table, schema, [chunk for _, chunk in alike])
            if is_last and table in self._open:
                self._end_file(table)

    def _write(self, table: TableBuffer, schema: Any, chunks: list[Any]) -> None:
        if table in self._open:
            file, open_schema, _ = self._open[table]
            if schema != open_schema or file.tell() >= self._split_size:
                self._end_file(table)
        if table not in self._open:
            if len(self._open) >= MAX_OPEN_FILES:
                # The newest, since the tables take turns: ending the oldest would end every file in each round.
                self._end_file(next(reversed(self._open)))
            file = self._publisher.begin(table.folder, self._format.extension)
            self._open[table] = file, schema, self._format.open(file, schema)
        file, _, sheet = self._open[table]
        sheet.write(chunks)
        self.size = max(self.size, file.tell())

    def _end_file(self, table: TableBuffer) -> None:
        file, _, sheet = self._open.pop(table)
        sheet.close()
        self._publisher.end(file)

    def commit(self) -> None:
        """A row names its transaction, so the end of one leaves no mark."""

    def finish(self) -> None:
        self._write_all(is_last=True)
        self._publisher.notes["sequence"], self.size = self._sequence, 0

    def close(self) -> None:
        for _, _, sheet in self._open.values():
            with contextlib.suppress(OSError):
                sheet.close()
