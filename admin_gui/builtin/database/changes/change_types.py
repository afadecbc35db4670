"""What a batch asks of the tables, in the source's order. A record stays JSON until it is written."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from admin_gui.builtin.database.values.value_conversion import as_text
from admin_gui.sdk import Field

#: The value of the key's field, or a tuple if the key has several.
Key = Any


class FileId(NamedTuple):
    """Tells one file from every other. The source is empty during Try."""

    source: str
    origin: str | None
    name: str


class SourceFile(msgspec.Struct):
    """A file as it was described when a change of it was read."""

    id: FileId
    fields: Sequence[Field] | None
    key: Sequence[str]

    def key_of(self, record: dict[str, Any] | None) -> Key:
        """Returns None unless the record has all of the key."""
        values = tuple(map((record or {}).get, self.key))
        if not values or any(each is None or isinstance(each, list | dict) for each in values):
            return None
        return values if len(values) > 1 else values[0]

    def key_columns(self, keys: list[Key]) -> list[list[Any]]:
        """Returns a list of values for each field of the key."""
        if len(self.key) == 1:
            return [keys]
        return [[each[index] for each in keys] for index in range(len(self.key))]

    def label(self, key_values: Iterable[Any]) -> str:
        """Names a record, such as `EMPLOYEES, ISN 593`."""
        pairs = zip(self.key, key_values, strict=False)
        named = [f"{name} {as_text(value):.80}" for name, value in pairs if value is not None]
        return ", ".join([self.id.name, *named])


class Declare(msgspec.Struct, gc=False):
    """Makes a file's tables, even if no record follows."""

    file: SourceFile


class Store(msgspec.Struct, gc=False):
    """Writes a record under its key. In insert mode the key is None."""

    file: SourceFile
    key: Key
    line: bytes
    #: The fields that keep their stored values.
    unchanged: Sequence[str] = ()


class Departure(msgspec.Struct, gc=False):
    """What is known of a record that leaves a key to which the same transaction has moved a record.

    The key may have had a record before that move, and then either of the two may be meant.
    """

    #: The `number` of that move.
    earlier_move: int
    #: The record that leaves, as far as the source has told.
    before: dict[str, Any]
    differs_from_moved: bool


class Delete(msgspec.Struct, gc=False):
    """Removes a record."""

    file: SourceFile
    key: Key
    departure: Departure | None = None
    #: Whether a `Reinsert` follows, or may follow in the next batch.
    is_remembered: bool = False


class Move(msgspec.Struct, gc=False):
    """Writes a record that had another key."""

    file: SourceFile
    key: Key
    line: bytes
    unchanged: Sequence[str]
    old_key: Key
    #: Counts the moves of a target's life.
    number: int
    departure: Departure | None = None
    #: Whether a record may leave the new key again within this transaction.
    is_followed: bool = False
    #: The digest of its transaction, if it leaves fields unchanged.
    transaction: str = ""


class Reinsert(msgspec.Struct, gc=False):
    """Writes a new record whose unchanged fields are those of the record that was deleted just before.

    That is how Debezium reports a change of key.
    """

    file: SourceFile
    key: Key
    line: bytes
    unchanged: Sequence[str]
    follows_delete: bool
    transaction: str = ""


class RepeatCheck(msgspec.Struct, gc=False):
    """Begins a transaction that carries unchanged fields to new keys, which must not be done twice."""

    transaction: str
    new_keys: list[tuple[SourceFile, Key]]


RecordChange = Declare | Store | Delete | Move | Reinsert | RepeatCheck


class ClearingKind(enum.StrEnum):
    """The commands that clear a file."""

    REFRESH = "refresh"
    DROP = "drop"


class Clearing(NamedTuple):
    """Empties or removes a file's tables. The file's name is empty if the command gave only its numbers."""

    file: FileId
    kind: ClearingKind
