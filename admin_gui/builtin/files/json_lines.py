"""Writes all events as one stream in our own format, cut into files that another adapter can follow."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from typing import IO

from admin_gui.builtin.files.publishing import Publisher
from admin_gui.sdk import Command, Commit, Event, encode_event, encode_json
from admin_gui.sdk.origins import may_be_same

#: What a source takes for the key of a file that has had no `create`.
_USUAL_KEY = ["ISN"]
#: Stands for None among the keys of the stored notes, which are JSON.
_NO_ORIGIN = ""


class JsonLines:
    def __init__(self, publisher: Publisher, roll_size: int, *, describes_each: bool) -> None:
        self._publisher, self._split_size, self._describes_each = (
            publisher,
            2 * roll_size,
            describes_each,
        )
        self._file: IO[bytes] | None = None
        self._transaction: str | None = None
        self.size = self._written = 0
        #: By file and origin, a digest of the fields that the stream has described, the latest last.
        self._described: dict[str, dict[str, str]] = publisher.notes.setdefault("creates", {})
        # Version 1 did not note which origin it had described, so each of its files is described once more.
        for name in publisher.notes.pop("described", ()):
            self._described[name] = {_NO_ORIGIN: "unknown"}
        if describes_each:
            self._described.clear()
        #: The same, for a quick look: the very list of fields, and the key that a reader will assume.
        self._known: defaultdict[str, dict[str | None, tuple[object, Sequence[str]]]] = defaultdict(
            dict
        )

    def add(self, item: Event | Command) -> None:
        if self._written >= self._split_size:
            self._end_file()
        self._transaction = item.transaction_id
        if not isinstance(item, Event):
            self._write(encode_event(item))
            return
        known = self._known[item.file_name].get(item.origin)
        if known is None or known[0] is not item.fields or item.operation == "create":
            known = (item.fields, self._describe(item))
            self._known[item.file_name][item.origin] = known
        self._write(encode_event(item, key=item.key != known[1]))

    def _describe(self, event: Event) -> Sequence[str]:
        """Put a `create` first where the stream lacks it, as in a new folder. Returns the key that is in force."""
        is_create = event.operation == "create"
        last = self._digest_in_force(event)
        if event.fields is None and last is None and not is_create:
            return _USUAL_KEY
        digest = hashlib.sha256(encode_json([event.fields or [], event.key])).hexdigest()[:16]
        if is_create:
            self._note_create(event, digest)
        elif digest != last:
            self._write(encode_event(_create_for(event)))
            self._note_create(event, digest)
        return event.key

    def _digest_in_force(self, event: Event) -> str | None:
        """Returns the digest of the `create` under which a reader would take this event."""
        digests = self._described.get(event.file_name, {})
        if event.origin in digests:
            return digests[event.origin]
        for origin, digest in reversed(digests.items()):
            if may_be_same(origin or None, event.origin):
                return digest
        return None

    def _note_create(self, event: Event, digest: str) -> None:
        """A `create` takes the place of those that may be of its origin."""
        earlier = self._described.get(event.file_name, {})
        digests = {
            origin: kept
            for origin, kept in earlier.items()
            if not may_be_same(origin or None, event.origin)
        }
        digests[event.origin or _NO_ORIGIN] = digest
        self._described[event.file_name] = digests
        self._known[event.file_name].clear()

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


def _create_for(event: Event) -> Event:
    return Event(
        "create",
        event.file_name,
        transaction_id=event.transaction_id,
        subscription=event.subscription,
        database_number=event.database_number,
        file_number=event.file_number,
        key=event.key,
        fields=event.fields,
        origin=event.origin,
    )
