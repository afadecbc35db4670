"""Writes each file's records as the rows of a table in a folder of its own, a bounded chunk at a time."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import IO, Any, Protocol

from admin_gui.sdk import Command, Event, Field, Permanent, encode_event
from admin_gui.targets.files.names import EVENT_COLUMNS, column_name, folder_name
from admin_gui.targets.files.publishing import Publisher
from admin_gui.targets.files.value_text import as_text

#: Of events as JSON, for all tables together.
CHUNK_BYTES = 4 * 2**20
MAX_OPEN_FILES = 100
MAX_COLUMNS = 10_000
COMMANDS_FOLDER = "_commands"

_TYPES = {"_sequence": "integer", "_time": "timestamp"}
_EVENT_FIELDS = [Field(name=name, type=_TYPES.get(name, "string")) for name in EVENT_COLUMNS]
_COMMAND_FIELDS = [Field(name=name, type="string") for name in ("command", "file", "state", "value")]


class Sheet(Protocol):
    """An open file, which takes chunks of one schema."""

    def write(self, chunk: Any) -> None: ...
    def close(self) -> None: ...


class Format(Protocol):
    """`kinds` has an entry for each column that the table has ever had, as JSON. What it holds is up to the format."""

    extension: str

    def declare(self, kinds: dict[str, Any], name: str, field: Field) -> None: ...
    def chunk(self, kinds: dict[str, Any], columns: Mapping[str, Sequence[Any]]) -> tuple[Any, Any]:
        """The schema and the chunk."""

    def open(self, file: IO[bytes], schema: Any) -> Sheet: ...


@dataclass(eq=False)
class _Table:
    title: str
    folder: str
    kinds: dict[str, Any]
    #: The fields of its records, in the order in which they were first seen.
    names: list[str]
    declared: Sequence[Field] | None = None
    heads: list[tuple[Any, ...]] = field(default_factory=list)
    records: list[dict[str, Any]] = field(default_factory=list)


class Tables:
    def __init__(self, publisher: Publisher, roll_size: int, format: Format) -> None:
        self._publisher, self._format, self._split_size = publisher, format, 2 * roll_size
        self._chunk_bytes = min(CHUNK_BYTES, roll_size // 2)
        self._notes: dict[str, dict[str, Any]] = publisher.notes.setdefault(format.extension, {})
        self._sequence: int = publisher.notes.get("sequence", 0)
        #: By file name. The commands are under None.
        self._tables: dict[str | None, _Table] = {}
        self._open: dict[_Table, tuple[IO[bytes], Any, Sheet]] = {}
        self.size = self._waiting = 0

    def add(self, item: Event | Command) -> None:
        if isinstance(item, Event):
            table = self._table(item.file_name, item.fields)
            if item.operation == "create":
                return
            operation, record, before = item.operation, item.plain_data(), item.plain_before()
            more = before and as_text(before), as_text(item.unchanged) if item.unchanged else None
        else:
            table, operation, more = self._table(None, _COMMAND_FIELDS), "command", (None, None)
            record = {"command": item.name, "file": item.file_name, "state": item.state, "value": item.value}
        self._sequence += 1
        table.heads.append((operation, self._sequence, item.transaction_id, item.time, *more))
        table.records.append(record)
        self._waiting += len(encode_event(item))
        if self._waiting >= self._chunk_bytes:
            self._write_all()

    def _table(self, name: str | None, fields: Sequence[Field] | None) -> _Table:
        table = self._tables.get(name) or self._new_table(name)
        if fields is not table.declared:
            table.declared = fields
            for each in fields or ():
                if column_name(each.name) not in table.kinds:
                    table.names.append(each.name)
                self._format.declare(table.kinds, column_name(each.name), each)
        return table

    def _new_table(self, name: str | None) -> _Table:
        notes: dict[str, Any]
        if name is None:
            notes = {"folder": COMMANDS_FOLDER, "kinds": {}, "names": []}
        elif not (notes := self._notes.get(name, {})):
            folder = folder_name(name, (each["folder"] for each in self._notes.values()))
            notes = self._notes[name] = {"folder": folder, "kinds": {}, "names": []}
        table = self._tables[name] = _Table(name or COMMANDS_FOLDER, **notes)
        for each in _EVENT_FIELDS:
            self._format.declare(table.kinds, each.name, each)
        return table

    def _write_all(self, *, is_last: bool = False) -> None:
        self._waiting = 0
        for table in self._tables.values():
            if table.records:
                self._write(table)
            if is_last and table in self._open:
                self._end_file(table)

    def _write(self, table: _Table) -> None:
        schema, chunk = self._format.chunk(table.kinds, _take_columns(table))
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
        sheet.write(chunk)
        self.size = max(self.size, file.tell())

    def _end_file(self, table: _Table) -> None:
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


def _take_columns(table: _Table) -> dict[str, Sequence[Any]]:
    heads, records, table.heads, table.records = table.heads, table.records, [], []
    table.names[:] = dict.fromkeys(chain(table.names, *records))
    if len(table.names) > MAX_COLUMNS:
        raise Permanent(f"{table.title} has more fields than the limit of {MAX_COLUMNS:,}. Write it as JSON Lines.")
    columns: dict[str, Sequence[Any]] = dict(zip(EVENT_COLUMNS, zip(*heads, strict=True), strict=True))
    return columns | {column_name(name): [record.get(name) for record in records] for name in table.names}
