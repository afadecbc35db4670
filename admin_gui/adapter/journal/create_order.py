"""Keeps each record typed by the `create` under which it was read.

Targets get records and `create`s in the order of their commits, which may differ from the order of
reading. Where it can, the record is *pinned*: its line gets that `create`'s fields as `read_under`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from admin_gui.sdk.event_format import (
    RECORD_OPERATIONS,
    FileSchemas,
    Line,
    decode_line,
    encode_json,
    origin_of,
    raw,
)
from admin_gui.sdk.origins import may_be_same
from admin_gui.sdk.schema import Schema

#: In the place of a transaction's id: in none are the file's records sure to be typed right.
_NO_TRANSACTION = ""
#: The key of a file for which no `create` names one. The source's parameter decides that later.
_NO_KEY = "\0"


class ReplacedSchema(NamedTuple):
    """A schema that a `create` has replaced, while records that were read under it are open."""

    create: Line
    schema: Schema

    def pinned(self, texts: Iterable[bytes]) -> list[bytes]:
        """Returns the lines, with the file's records pinned to the old schema."""
        return [self._pinned(text) for text in texts]

    def _pinned(self, text: bytes) -> bytes:
        line = decode_line(text)
        if line.file == self.create.file and may_be_same(origin_of(line), origin_of(self.create)):
            return _pinned_to(self.schema, text, line)
        return text


def _pinned_to(schema: Schema, text: bytes, line: Line) -> bytes:
    if line.op not in RECORD_OPERATIONS or line.read_under:
        return text
    line.read_under = raw(schema.fields or [])
    if not line.key and list(schema.key) != [_NO_KEY]:
        line.key = tuple(schema.key)
    return encode_json(line)


class CreateOrder:
    """Follows the `create`s of one source as they are read and committed."""

    def __init__(self) -> None:
        self._as_read = FileSchemas(key=_NO_KEY)
        #: For each open transaction, the files that it holds a `create` of.
        self._open_creates: dict[str, set[str | None]] = {}
        #: The files whose latest `create` may not be the latest committed one. Each has the one
        #: transaction, if any, whose records need no pinning because that `create` is in it.
        self.unsettled: dict[str | None, str] = {}

    def take_create(self, create: Line) -> ReplacedSchema | None:
        """Takes a `create` as it is read. Returns the schema that it replaces, if that differs."""
        old = self._as_read.schema_of(create)
        self._as_read.declare(create)
        new = self._as_read.schema_of(create)
        is_changed = old.fields != new.fields or old.key != new.key
        if self._has_rival(create):
            self.unsettled[create.file] = _NO_TRANSACTION
        elif create.tx is None:
            self.unsettled.pop(create.file, None)
        elif is_changed or create.file in self.unsettled:
            self.unsettled[create.file] = create.tx
        if create.tx is not None:
            self._open_creates.setdefault(create.tx, set()).add(create.file)
        return ReplacedSchema(create, old) if is_changed else None

    def _has_rival(self, create: Line) -> bool:
        """Tells whether another open transaction holds a `create` of the same file."""
        return any(
            create.file in files for tx, files in self._open_creates.items() if tx != create.tx
        )

    def take_committed(self, create: Line) -> None:
        """Takes a `create` that an earlier run has committed."""
        self._as_read.declare(create)

    def take_commit(self, tx: str) -> None:
        """Notes that the `create`s of a transaction are committed."""
        for file in self._open_creates.pop(tx, ()):
            if self.unsettled.get(file) == tx:
                del self.unsettled[file]

    def take_discard(self, tx: str) -> None:
        """Notes that the `create`s of a transaction will never be committed."""
        for file in self._open_creates.pop(tx, ()):
            self.unsettled[file] = _NO_TRANSACTION

    def pinned(self, text: bytes, line: Line) -> bytes:
        """Returns the line of an unsettled file as it is to be stored."""
        if self.unsettled[line.file] == line.tx:
            return text
        return _pinned_to(self._as_read.schema_of(line), text, line)
