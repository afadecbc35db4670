"""Turns a stored record into JSON and back, with each of the driver's values in its own type."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any

from admin_gui.builtin.database.rows.stored_records import StoredColumn, StoredRecord
from admin_gui.builtin.database.values.column_capacity import ValueKind
from admin_gui.sdk import Permanent

#: How to read the types that JSON lacks. Any other comes back as text, which the database reads.
_READERS: dict[str, Callable[[str], Any]] = {
    "bytes": base64.b64decode,
    "Decimal": Decimal,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "datetime": datetime.fromisoformat,
}


def encode(record: StoredRecord) -> str:
    """Returns a record's rows as JSON in ASCII, which every database stores as it is."""
    columns = [
        [path, name, column.kind, column.values]
        for path, table in record.tables.items()
        for name, column in table.items()
    ]
    return json.dumps(columns, default=_with_type)


def decode(text: str) -> StoredRecord:
    """Returns the record that `encode` was given, but for its key."""
    record = StoredRecord((), {(): {}})
    try:
        for path, name, kind, values in json.loads(text, object_hook=_from_typed):
            table = record.tables.setdefault(tuple(path), {})
            table[name] = StoredColumn(ValueKind(kind), values)
    except (ValueError, TypeError, KeyError, ArithmeticError) as error:
        raise Permanent(
            f"The target's copy of a record cannot be read ({error}). "
            "Set the transaction aside, and have the source send the whole record."
        ) from None
    return record


def _with_type(value: Any) -> dict[str, str]:
    if isinstance(value, bytes | bytearray | memoryview):
        return {"type": "bytes", "text": base64.b64encode(value).decode()}
    return {"type": type(value).__name__, "text": str(value)}


def _from_typed(typed: dict[str, str]) -> Any:
    read = _READERS.get(typed["type"], str)
    return read(typed["text"])
