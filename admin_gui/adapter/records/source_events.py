"""Hands each event of one source to its file, under the `create` that it was read under."""

from __future__ import annotations

from typing import NamedTuple

from admin_gui.adapter.journal.members import Member
from admin_gui.adapter.journal.store import Block, Journal
from admin_gui.adapter.records.file_changes import FileChanges
from admin_gui.adapter.records.keys import KeyReader, key_reader
from admin_gui.adapter.records.open_files import OpenFiles
from admin_gui.sdk.event_format import FileSchemas, Line, command_name, decode_line, decode_lines
from admin_gui.sdk.events import CLEARING_COMMANDS, LOSS_COMMAND


class _Route(NamedTuple):
    """How the records with the same file, subscription, origin and key fields are folded."""

    changes: FileChanges
    layout: int
    read_key: KeyReader


class SourceEvents:
    """Folds the blocks of one source, from a position on."""

    def __init__(self, journal: Journal, source: Member, position: int, files: OpenFiles) -> None:
        self._source_id = source.id
        self._files = files
        self._schemas = FileSchemas(source.name, source.key)
        #: The earlier `create`s of the files that have not come up yet. Declaring one takes time.
        self._undeclared: dict[str | None, list[Line]] = {}
        for text in journal.creates(source, position):
            create = decode_line(text)
            self._undeclared.setdefault(create.file, []).append(create)
        self._routes: dict[tuple[object, ...], _Route] = {}
        #: The files in which the open transaction may have changed a key.
        self._in_transaction: set[FileChanges] = set()

    def fold(self, block: Block) -> int:
        """Folds a block, and returns the position after it."""
        position = block.first
        routes = self._routes
        for line in decode_lines(block.data):
            operation = line.op
            if operation == "commit":
                self._end_transaction()
                continue
            if operation == "create":
                self._declare(line, position)
            elif operation == "command":
                self._command(line, position)
            else:
                pinned = bytes(line.read_under) if line.read_under else None
                origin = (line.origin, line.dbid, line.fnr)
                where = (line.file, line.subscription, origin, line.key, pinned)
                if where not in routes:
                    routes[where] = self._route_of(line, position)
                changes, layout, read_key = routes[where]
                changes.apply(line, position, layout, read_key)
                if line.before or line.unchanged:
                    self._in_transaction.add(changes)
            position += 1
        return position

    def _end_transaction(self) -> None:
        while self._in_transaction:
            self._in_transaction.pop().end_transaction()

    def _declare_earlier(self, file: str | None) -> None:
        for create in self._undeclared.pop(file, ()):
            self._schemas.declare(create)

    def _route_of(self, line: Line, position: int) -> _Route:
        self._declare_earlier(line.file)
        schema = self._schemas.schema_of(line)
        found = self._files.file_of(self._source_id, line, position)
        changes = self._files.with_key(found, tuple(line.key or schema.key), position)
        if changes is not found:
            self._routes.clear()
        layout = self._files.layouts.id_of(schema.fields)
        return _Route(changes, layout, key_reader(changes.file.key, schema.fields))

    def _declare(self, create: Line, position: int) -> None:
        self._declare_earlier(create.file)
        earlier_key = list(self._schemas.schema_of(create).key)
        self._schemas.declare(create)
        self._routes.clear()
        for changes in self._files.declare(self._source_id, create, position):
            if changes.file.key and create.key and list(create.key) != earlier_key:
                self._files.with_key(changes, create.key, position)

    def _command(self, command: Line, position: int) -> None:
        name = command_name(command)
        if name in CLEARING_COMMANDS:
            self._files.clear(self._source_id, command, position, is_drop=name == "drop")
            self._routes.clear()
        elif name == LOSS_COMMAND:
            self._files.note_loss(self._source_id, command, position)
