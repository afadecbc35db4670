"""Makes the key of a record's message: its key fields in JSON, however they were spelt."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import msgspec

from admin_gui.sdk import Event, encode_json


class MessageKeys:
    """Makes the keys for the events of one file that have the same `key` and `fields`."""

    def __init__(self, event: Event, extra: dict[str, Any]) -> None:
        """Takes one such event, and members that every key is to end with."""
        self._names = event.key
        self._fields = event.fields
        self._ending = b""
        if extra:
            self._ending = b"," + encode_json(extra)[1:]
        self._decode = _key_decoder(event)

    def suits(self, event: Event) -> bool:
        """Tells whether an event has the `key` and `fields` for which this was made."""
        if event.key != self._names:
            return False
        return event.fields is self._fields or event.fields == self._fields

    def of(self, event: Event, line: bytes) -> tuple[bytes | None, bytes | None]:
        """Returns the keys of `data` and of `before`, with None where a key field is missing."""
        if self._decode:
            try:
                found = self._decode(line)
            except msgspec.ValidationError:
                pass
            else:
                if found.before is None:
                    return self._encoded(found.data), None
                return self._encoded(found.data), self._encoded(found.before)
        return self._from(event.plain_data()), self._from(event.plain_before() or {})

    def _from(self, record: dict[str, Any]) -> bytes | None:
        if not self._names or not all(name in record for name in self._names):
            return None
        return self._encoded({name: _plainest(record[name]) for name in self._names})

    def _encoded(self, key: object) -> bytes:
        if self._ending:
            return encode_json(key)[:-1] + self._ending
        return encode_json(key)


def _key_decoder(event: Event) -> Callable[[bytes], Any] | None:
    """Returns a function that decodes only the key fields of a line, if they need no conversion."""
    types = {field.name: field.type for field in event.fields or ()}
    key_types = {types.get(name, "string") for name in event.key}
    if not key_types or not key_types <= {"string", "integer"}:
        return None
    renamed = {f"f{number}": name for number, name in enumerate(event.key)}
    key_fields = [(each, int | str) for each in renamed]
    try:
        key: Any = msgspec.defstruct("Key", key_fields, rename=renamed, gc=False)
        line = msgspec.defstruct("Line", [("data", key), ("before", key | None, None)], gc=False)
        return msgspec.json.Decoder(line).decode
    except ValueError:  # a name that msgspec cannot match
        return None


def _plainest(value: object) -> object:
    """Drops a decimal's last zeros, as 1.50 and 1.5 are one key. `normalize` would round."""
    if not isinstance(value, Decimal) or not value.is_finite() or abs(value.adjusted()) > 4000:
        return value
    text = format(value, "f")
    if "." in text:
        text = text.rstrip("0").rstrip(".")
    return Decimal(text)
