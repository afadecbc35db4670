"""Writes all events as one stream in our own format, cut into files that another adapter can follow."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import IO

from admin_gui.sdk import Command, Commit, Event, encode_event, encode_json
from admin_gui.targets.files.publishing import Publisher

#: What a source takes for the key of a file that has had no `create`.
_USUAL_KEY = ["ISN"]


class JsonLines:
    def __init__(self, publisher: Publisher, roll_size: int, *, describes_each: bool) -> None:
        self._publisher, self._split_size, self._describes_each = publisher, 2 * roll_size, describes_each
        self._file: IO[bytes] | None = None
        self._transaction: str | None = None
        self.size = self._written = 0
        #: By file, a digest of the fields that the stream has described last.
        self._described: dict[str, str] = publisher.notes.setdefault("described", {})
        if describes_each:
            self._described.clear()
        #: The same, for a quick look: the very list of fields, and the key that a reader will assume.
        self._known: dict[str, tuple[object, Sequence[str]]] = {}

    def add(self, item: Event | Command) -> None:
        if self._written >= self._split_size:
            self._end_file()
        self._transaction = item.transaction_id
        if not isinstance(item, Event):
            self._write(encode_event(item))
            return
        known = self._known.get(item.file_name)
        if known is None or known[0] is not item.fields or item.operation == "create":
            known = self._known[item.file_name] = item.fields, self._describe(item)
        self._write(encode_event(item, key=item.key != known[1]))

    def _describe(self, event: Event) -> Sequence[str]:
        """Put a `create` first where the stream lacks it, as in a new folder. Returns the key that is in force."""
        name, is_create = event.file_name, event.operation == "create"
        last = self._described.get(name)
        if event.fields is None and last is None and not is_create:
            return _USUAL_KEY
        digest = hashlib.sha256(encode_json([event.fields or [], event.key])).hexdigest()[:16]
        if digest != last and not is_create:
            where = event.transaction_id, event.subscription, event.database_number, event.file_number
            self._write(encode_event(Event("create", name, None, None, *where, key=event.key, fields=event.fields)))
        self._described[name] = digest
        return event.key

    def _write(self, line: bytes) -> None:
        if self._file is None:
            self._file = self._publisher.begin("", "jsonl")
        count = self._file.write(line + b"\n")
        self._written += count
        self.size += count

    def commit(self) -> None:
        # The events' own id: a new target gets the stored `create`s with theirs, and then a commit with none.
        if self._transaction is not None:
            self._write(encode_event(Commit(self._transaction)))
            self._transaction = None

    def _end_file(self) -> None:
        if self._file:
            self._publisher.end(self._file)
        self._file, self._written = None, 0
        if self._describes_each:
            self._described.clear()
            self._known.clear()

    def finish(self) -> None:
        self._end_file()
        self.size = 0

    def close(self) -> None:
        """The publisher closes the file, and nothing else is held."""
