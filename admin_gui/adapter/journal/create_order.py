"""Keeps each record typed by the `create` under which it was read, although targets get both in the order of commits.

Where the two orders can differ, the record's line is given that `create`'s fields as `read_under`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from admin_gui.sdk.event_format import (
    RECORD_OPERATIONS,
    Files,
    Line,
    decode_line,
    encode_json,
    origin_of,
    raw,
)
from admin_gui.sdk.origins import may_be_same
from admin_gui.sdk.schema import Schema

#: In the place of a transaction's id: there is none in which the file's records are sure to be typed right.
_NO_TRANSACTION = ""
#: The key of a file for which no `create` names one. The source's parameter decides that later.
_NO_KEY = "\0"


class Superseded(NamedTuple):
    """A file's schema that a `create` has replaced, while records that were read under it wait for their commit."""

    create: Line
    schema: Schema

    def pinned(self, lines: Iterable[bytes]) -> list[bytes]:
        """Returns the lines, with the file's records pinned to the old schema."""
        return [self._pinned(text, decode_line(text)) for text in lines]

    def _pinned(self, text: bytes, head: Line) -> bytes:
        if head.file == self.create.file and may_be_same(origin_of(head), origin_of(self.create)):
            return _pinned_to(self.schema, text, head)
        return text


def _pinned_to(schema: Schema, text: bytes, head: Line) -> bytes:
    if head.op not in RECORD_OPERATIONS or head.read_under:
        return text
    head.read_under = raw(schema.fields or [])
    if not head.key and list(schema.key) != [_NO_KEY]:
        head.key = tuple(schema.key)
    return encode_json(head)


class CreateOrder:
    """Follows the `create`s of one source as they are read and committed."""

    def __init__(self) -> None:
        self._as_read = Files(key=_NO_KEY)
        #: For each open transaction, the files that it holds a `create` of.
        self._held: dict[str, set[str | None]] = {}
        #: Files whose latest `create` may not be the latest committed one, each with the one transaction, if any,
        #: whose records need no pinning because that `create` is in it.
        self.unsettled: dict[str | None, str] = {}

    def take_create(self, create: Line) -> Superseded | None:
        """Returns the schema that it replaces, if that differs."""
        old = self._as_read.schema_of(create)
        self._as_read.declare(create)
        new = self._as_read.schema_of(create)
        is_changed = (old.fields, old.key) != (new.fields, new.key)
        if any(create.file in files for tx, files in self._held.items() if tx != create.tx):
            self.unsettled[create.file] = _NO_TRANSACTION
        elif create.tx is None:
            self.unsettled.pop(create.file, None)
        elif is_changed or create.file in self.unsettled:
            self.unsettled[create.file] = create.tx
        if create.tx is not None:
            self._held.setdefault(create.tx, set()).add(create.file)
        return Superseded(create, old) if is_changed else None

    def take_committed(self, create: Line) -> None:
        """Takes a `create` that an earlier run has committed."""
        self._as_read.declare(create)

    def take_commit(self, tx: str) -> None:
        for file in self._held.pop(tx, ()):
            if self.unsettled.get(file) == tx:
                del self.unsettled[file]

    def take_discard(self, tx: str) -> None:
        """The `create`s of this transaction will never be committed."""
        for file in self._held.pop(tx, ()):
            self.unsettled[file] = _NO_TRANSACTION

    def pinned(self, text: bytes, head: Line) -> bytes:
        """Returns the line of an unsettled file as it is to be stored."""
        if self.unsettled[head.file] == head.tx:
            return text
        return _pinned_to(self._as_read.schema_of(head), text, head)
