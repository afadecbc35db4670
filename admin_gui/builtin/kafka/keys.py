"""The key of a record's Kafka message: a JSON object of its key fields, the same however the values were spelt."""

from __future__ import annotations

import contextlib
from decimal import Decimal
from typing import Any

import msgspec

from admin_gui.sdk import Event, encode_json


class Keys:
    """For the events of one file that have the same `key` and `fields`."""

    def __init__(self, event: Event, extra: dict[str, Any]) -> None:
        self.names, self.fields = event.key, event.fields
        self._ending = b"," + encode_json(extra)[1:] if extra else b""
        self._decode: Any = None
        # Whole numbers and texts need no conversion, so the rest of the record need not be decoded.
        types = {field.name: field.type for field in event.fields or ()}
        if self.names and all(
            types.get(name, "string") in ("string", "integer") for name in self.names
        ):
            renamed = {f"f{number}": name for number, name in enumerate(self.names)}
            with contextlib.suppress(ValueError):  # a name that msgspec cannot match
                key: Any = msgspec.defstruct(
                    "Key", [(each, int | str) for each in renamed], rename=renamed, gc=False
                )
                line = msgspec.defstruct(
                    "Line", [("data", key), ("before", key | None, None)], gc=False
                )
                self._decode = msgspec.json.Decoder(line).decode

    def of(self, event: Event, line: bytes) -> tuple[bytes | None, bytes | None]:
        """The keys of `data` and of `before`. None where a key field is missing."""
        if self._decode:
            try:
                found = self._decode(line)
            except msgspec.ValidationError:
                pass
            else:
                return self._encoded(found.data), found.before and self._encoded(found.before)
        return self._from(event.plain_data()), self._from(event.plain_before() or {})

    def _from(self, record: dict[str, Any]) -> bytes | None:
        if not self.names or not all(name in record for name in self.names):
            return None
        return self._encoded({name: _plainest(record[name]) for name in self.names})

    def _encoded(self, key: object) -> bytes:
        return encode_json(key)[:-1] + self._ending if self._ending else encode_json(key)


def _plainest(value: object) -> object:
    """1.50 and 1.5 are one key. `Decimal.normalize` would round."""
    if not isinstance(value, Decimal) or not value.is_finite() or abs(value.adjusted()) > 4000:
        return value
    text = format(value, "f")
    return Decimal(text.rstrip("0").rstrip(".") if "." in text else text)
