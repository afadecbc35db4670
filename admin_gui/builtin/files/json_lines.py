"""Writes all events as one stream in our own format, in files that another adapter can follow."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from admin_gui.builtin.files.publishing import Publisher
from admin_gui.sdk import Command, Commit, Event, Field, encode_event, encode_json
from admin_gui.sdk.events import USUAL_KEY
from admin_gui.sdk.origins import may_be_same

#: Stands for None among the keys of the stored notes, which are JSON.
_NO_ORIGIN = ""
#: The digest of a `create` that a reader may or may not have. No fields have it.
_UNSURE = "unknown"


@dataclass(slots=True)
class _Description:
    #: The very list that the events have, so that `is` tells whether it has changed.
    fields: Sequence[Field] | None
    #: The key that a reader will assume.
    key: Sequence[str]


class JsonLinesWriter:
    """Writes JSON Lines. With `describes_each`, every file repeats the `create`s that it needs."""

    def __init__(self, publisher: Publisher, roll_size: int, *, describes_each: bool) -> None:
        self.size = 0
        self._publisher = publisher
        self._split_size = 2 * roll_size
        self._describes_each = describes_each
        self._file: IO[bytes] | None = None
        self._bytes_in_file = 0
        self._transaction: str | None = None
        #: By file and origin, a digest of the fields that the stream has described, in order.
        self._described: dict[str, dict[str, str]] = publisher.notes.setdefault("creates", {})
        # Version 1 did not note the origin, so each of its files is described once more.
        for name in publisher.notes.pop("described", ()):
            self._described[name] = {_NO_ORIGIN: _UNSURE}
        #: The same by file and origin, in a form that is quick to compare with each event.
        self._known: defaultdict[str, dict[str | None, _Description]] = defaultdict(dict)
        if describes_each:
            self._describe_all_again()

    def _describe_all_again(self) -> None:
        for name, digests in self._described.items():
            self._described[name] = dict.fromkeys(digests, _UNSURE)
        self._known.clear()

    def add(self, item: Event | Command) -> None:
        """Writes an event or a command, after any `create` that a reader would lack."""
        if self._bytes_in_file >= self._split_size:
            self._end_file()
        self._transaction = item.transaction_id
        if not isinstance(item, Event):
            self._write(encode_event(item))
            return
        known = self._known[item.file_name].get(item.origin)
        if known is None or known.fields is not item.fields or item.operation == "create":
            known = _Description(item.fields, self._describe(item))
            self._known[item.file_name][item.origin] = known
        self._write(encode_event(item, key=item.key != known.key))

    def _describe(self, event: Event) -> Sequence[str]:
        """Writes a `create` if the stream lacks it, and returns the key that is then in force."""
        is_create = event.operation == "create"
        in_force = self._digest_in_force(event)
        if event.fields is None and in_force is None and not is_create:
            return [USUAL_KEY]
        description = encode_json([event.fields or [], event.key])
        digest = hashlib.sha256(description).hexdigest()[:16]
        if is_create:
            self._note_create(event, digest)
        elif digest != in_force:
            self._write(_repeated_create(event))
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
        """Notes a `create`, in the place of those that may be of its origin."""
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
        self._bytes_in_file += count
        self.size += count

    def commit(self) -> None:
        """Writes the commit of the open transaction, if its events have named one."""
        # The events' own id counts: a new target gets the stored `create`s with theirs, and then
        # a commit with none.
        if self._transaction is not None:
            self._write(encode_event(Commit(self._transaction)))
            self._transaction = None

    def _end_file(self) -> None:
        if self._file:
            self._publisher.end(self._file)
        self._file = None
        self._bytes_in_file = 0
        if self._describes_each:
            self._describe_all_again()

    def finish(self) -> None:
        """Ends the open file."""
        self._end_file()
        self.size = 0

    def close(self) -> None:
        """Does nothing: the publisher closes the file, and nothing else is held."""


def _repeated_create(event: Event) -> bytes:
    """Returns the line that describes an event's file. A source that knows as much drops it."""
    create = Event(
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
    return encode_event(create).removesuffix(b"}") + b',"repeated":true}'
