"""The changes that a batch asks of the tables. A record stays JSON until it is written."""

from __future__ import annotations

import enum
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import msgspec

from admin_gui.builtin.database.values.flatten import FieldPath, names_in
from admin_gui.builtin.database.values.value_conversion import as_text
from admin_gui.sdk import Field
from admin_gui.sdk.mapped_field import MappedField

#: The value of the key's field, or a tuple if the key has several.
Key = Any
#: Several keys, as a list of values for each field of the key.
KeyColumns = list[list[Any]]


class FileId(NamedTuple):
    """Tells one file from every other. The source is empty during Try."""

    source: str
    origin: str | None
    name: str


class RecordLabel(NamedTuple):
    """Names a record. As text it is such as `EMPLOYEES, ISN 593`."""

    file_name: str
    key: dict[str, Any]

    def __str__(self) -> str:
        pairs = self.key.items()
        named = [f"{name} {as_text(value):.80}" for name, value in pairs if value is not None]
        return ", ".join([self.file_name, *named])


class DescribedFile(msgspec.Struct):
    """Describes a file as it was when a change of it was read."""

    id: FileId
    fields: Sequence[Field] | None
    key: Sequence[str]
    mapped_fields: Mapping[str, MappedField] = {}

    def mapped_field(self, path: FieldPath) -> MappedField | None:
        """Returns what the mapping has made of a field, if it has changed it."""
        if not self.mapped_fields:
            return None
        return self.mapped_fields.get(".".join(names_in(path)).casefold())

    def converted_field(self, path: FieldPath) -> Field | None:
        """Returns a declaration for a converted field, whose type is known without a `create`."""
        mapped = self.mapped_field(path)
        if mapped is None or not mapped.conversion:
            return None
        return Field(name=names_in(path)[-1], type=mapped.type)

    def typed_fields(self) -> dict[str, Field]:
        """Returns the plain fields at the top that are declared, or converted and in the key."""
        converted = filter(None, (self.converted_field((name,)) for name in self.key))
        fields = [*converted, *(self.fields or ())]
        return {field.name: field for field in fields if field.type and not field.multiple}

    def key_of(self, record: dict[str, Any] | None) -> Key:
        """Returns a record's key, or None unless the record has all of it."""
        if not record or not self.key:
            return None
        values = tuple(map(record.get, self.key))
        if any(value is None or isinstance(value, list | dict) for value in values):
            return None
        if len(values) == 1:
            return values[0]
        return values

    def key_columns(self, keys: list[Key]) -> KeyColumns:
        """Returns a list of values for each field of the key."""
        if len(self.key) == 1:
            return [keys]
        return [[key[index] for key in keys] for index in range(len(self.key))]

    def label(self, key_values: Iterable[Any]) -> RecordLabel:
        """Names the record whose key's fields have these values."""
        return RecordLabel(self.id.name, dict(zip(self.key, key_values, strict=False)))

    def label_of_key(self, key: Key) -> RecordLabel:
        """Names the record that has a key."""
        return self.label(values[0] for values in self.key_columns([key]))


class Pairing(msgspec.Struct, gc=False):
    """Says that an insert may be the second half of a change of key, with no transaction.

    That is how Debezium reports one: a delete, and then an insert with the same time.
    """

    #: In seconds since 1970.
    time: float
    #: The line of that delete. None if the target was started between the two.
    delete_line: bytes | None


class CarryId(msgspec.Struct, gc=False):
    """Identifies a change that carries unchanged fields to a new key, in case it comes again."""

    #: A digest of its transaction's id, and of its place among that transaction's such changes.
    place: str
    #: A digest of the transaction's such changes, up to this one.
    content: str
    is_first_of_transaction: bool
    has_time: bool
    has_transaction_id: bool


class Departure(msgspec.Struct, gc=False):
    """Describes a record that leaves a key to which the same transaction has moved a record.

    The key may have had a record before that move, and then either of the two may be meant.
    """

    #: The `number` of that move.
    earlier_move: int
    #: The record that leaves, as far as the source has told.
    before: dict[str, Any]
    differs_from_moved: bool


class Declare(msgspec.Struct, gc=False):
    """Makes a file's tables, even if no record follows."""

    file: DescribedFile


class Store(msgspec.Struct, gc=False):
    """Writes a record under its key. In insert mode the key is None."""

    file: DescribedFile
    key: Key
    line: bytes
    #: The fields that keep their stored values.
    unchanged: Sequence[str] = ()
    pairing: Pairing | None = None


class Delete(msgspec.Struct, gc=False):
    """Removes a record."""

    file: DescribedFile
    key: Key
    line: bytes
    #: In seconds since 1970. Only set for a delete outside any transaction.
    time: float | None = None
    departure: Departure | None = None
    #: Whether it may be of a record that a paired insert of this batch has overwritten.
    may_be_of_overwritten: bool = False
    #: Whether a `Reinsert` follows, or may follow in the next batch.
    is_remembered: bool = False


class Move(msgspec.Struct, gc=False):
    """Writes a record that had another key."""

    file: DescribedFile
    key: Key
    line: bytes
    unchanged: Sequence[str]
    old_key: Key
    #: Counts the moves since the target was started.
    number: int
    departure: Departure | None = None
    #: Whether a record may leave the new key again within this transaction.
    is_followed: bool = False
    #: Set if it leaves fields unchanged.
    carry_id: CarryId | None = None


class Reinsert(msgspec.Struct, gc=False):
    """Writes a new record, with unchanged fields from the record that was deleted just before."""

    file: DescribedFile
    key: Key
    line: bytes
    unchanged: Sequence[str]
    carry_id: CarryId
    follows_delete: bool = False
    pairing: Pairing | None = None


RecordChange = Declare | Store | Delete | Move | Reinsert
#: A change that depends on what the tables hold, and so is made on its own.
SingleChange = Delete | Move | Reinsert


class ClearingKind(enum.StrEnum):
    """The commands that clear a file."""

    REFRESH = "refresh"
    DROP = "drop"

    @property
    def verb(self) -> str:
        """Says what the command does to a table."""
        return "remove" if self is ClearingKind.DROP else "empty"


class Clearing(NamedTuple):
    """Empties or removes a file's tables. The file has no name if the command gave only numbers."""

    file: FileId
    kind: ClearingKind


#: What the writer gets of a batch at a time.
Portion = list[RecordChange] | Clearing
