"""Decodes the records and keys in an event's line of JSON, and compares them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any, TypedDict

import msgspec

from admin_gui.builtin.database.changes.change_types import DescribedFile, Key
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.builtin.database.values.flatten import typed
from admin_gui.sdk import Event, encode_event, encode_json

Record = dict[str, Any]
#: Decodes a line into an object with `data` and `before`.
LineDecoder = Callable[[bytes], Any]
_TYPES_READY_IN_JSON = (ValueKind.STRING, ValueKind.INTEGER)
#: An escaped NUL. The group keeps an escaped backslash from being taken for the start of one.
_NUL = re.compile(rb"(\\\\)|\\u0000")


def _decoder(record_type: Any) -> LineDecoder:
    members: list[Any] = [("data", record_type), ("before", record_type | None, None)]
    line_type = msgspec.defstruct("Line", members, gc=False)
    return msgspec.json.Decoder(line_type, float_hook=Decimal).decode


_decode = _decoder(Record)


def without_nul(line: bytes) -> bytes:
    """Returns a line with no NUL character in its texts."""
    return _NUL.sub(rb"\1", line)


def record_in(line: bytes) -> Record:
    """Decodes the `data` of a line."""
    record: Record = _decode(line).data
    return record


def records_in(lines: Iterable[bytes]) -> list[Record]:
    """Decodes the `data` of each line."""
    return [decoded.data for decoded in map(_decode, lines)]


def deleted_record_in(line: bytes) -> Record:
    """Decodes the record that a delete removes, as far as the source has told."""
    decoded = _decode(line)
    record: Record = decoded.before or decoded.data
    return record


def keys_in(events: Iterable[Event], file: DescribedFile) -> Iterator[Key]:
    """Yields the key of each event that has one."""
    decode_keys = key_decoder(file)
    for event in events:
        key = file.key_of(decode_keys(encode_event(event)).data)
        if key is not None:
            yield key


def key_decoder(file: DescribedFile) -> LineDecoder:
    """Returns what decodes no more of a line than the keys, which is several times quicker."""
    # msgspec matches no name that JSON escapes.
    if any(b"\\" in encode_json(name) for name in file.key):
        decode = _decode
    else:
        make_type: Any = TypedDict
        decode = _decoder(make_type("Key", dict.fromkeys(file.key, Any), total=False))
    fields_to_convert = [
        field
        for field in file.typed_fields().values()
        if field.name in file.key and field.type not in _TYPES_READY_IN_JSON
    ]
    if not fields_to_convert:
        return decode

    def decode_and_convert(line: bytes) -> Any:
        decoded = decode(line)
        for record in filter(None, (decoded.data, decoded.before)):
            for field in fields_to_convert:
                record[field.name] = typed([record.get(field.name)], field)[0]
        return decoded

    return decode_and_convert
