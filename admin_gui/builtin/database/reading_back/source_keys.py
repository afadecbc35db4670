"""Finds the source's key for one in the tables, which may be padded or of another type."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, NamedTuple

from admin_gui.builtin.database.changes.change_types import DescribedFile
from admin_gui.builtin.database.reading_back.flat_records import KeyText
from admin_gui.builtin.database.values import column_capacity
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.flatten import typed
from admin_gui.builtin.database.values.value_conversion import ColumnRefusesValue, Values, fitted
from admin_gui.sdk import Field, Permanent, encode_json
from admin_gui.sdk.schema import decode_exactly


class RecordNote(NamedTuple):
    """Holds what an expected record's rows do not tell."""

    #: As the source has it.
    key: list[Any]
    #: The fields that the source has only ever sent as unchanged.
    unknown_fields: Sequence[str] = ()


def read_notes(lines: Iterable[bytes]) -> dict[KeyText, RecordNote]:
    """Returns the notes in some lines from `SourceKeys.notes`."""
    return {tuple(key_text): RecordNote(*rest) for key_text, *rest in map(decode_exactly, lines)}


class SourceKeys:
    """Notes the keys of one file's expected records, and converts those of any other record."""

    def __init__(self, file: DescribedFile) -> None:
        self._names = file.key
        self._declared = file.typed_fields()
        #: For each field of the key, a value that the source has sent.
        self._samples: dict[str, Any] = {}

    def note_sample(self, key: list[Any]) -> None:
        """Takes a key that the source has sent, which tells the types that no `create` does."""
        self._samples = dict(zip(self._names, key, strict=True))

    def notes(
        self, sent: list[Values], stored: list[Values], unknown_fields: list[Sequence[str]]
    ) -> list[bytes]:
        """Returns a line for each record, which `read_notes` reads, unless none needs one."""
        if sent == stored and not any(unknown_fields):
            return []
        key_texts = zip(*(map(str, values) for values in stored), strict=True)
        keys = zip(*sent, strict=True)
        return list(map(encode_json, zip(key_texts, keys, unknown_fields, strict=True)))

    def named(self, key: list[Any]) -> dict[str, Any]:
        """Returns the key of an expected record by its fields."""
        pairs = zip(self._names, key, strict=True)
        return {name: _typed(value, self._declared.get(name)) for name, value in pairs}

    def guessed(self, stored_key: list[Any]) -> dict[str, Any]:
        """Returns a key that only the tables have, in the types that the source's keys have."""
        pairs = zip(self._names, stored_key, strict=True)
        return {name: self._like_the_source(name, value) for name, value in pairs}

    def _like_the_source(self, name: str, value: Any) -> Any:
        field = self._declared.get(name)
        sample = self._samples.get(name)
        capacity = column_capacity.needed([sample])
        if field:
            capacity = column_capacity.declared(field)
        if capacity is None or value is None:
            return value
        if capacity.kind is ValueKind.BYTES:
            return _typed(value, field)
        if isinstance(value, float):
            value = Decimal(repr(value))
        with contextlib.suppress(ColumnRefusesValue):
            (value,) = fitted([value], Capacity(capacity.kind, is_zoned=True), parse=True)
        has_zone = isinstance(sample, datetime) and sample.tzinfo
        if has_zone and isinstance(value, datetime) and not value.tzinfo:
            return value.replace(tzinfo=UTC)
        return value


def _typed(value: Any, field: Field | None) -> Any:
    if field is not None:
        with contextlib.suppress(Permanent):
            return typed([value], field)[0]
    return value
