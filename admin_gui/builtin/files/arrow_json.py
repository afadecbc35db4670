"""The quick way to Parquet: Arrow parses the events, while their records are as declared."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.json

from admin_gui.builtin.files import column_kinds
from admin_gui.builtin.files.column_kinds import NARROW_DIGITS, ColumnKind
from admin_gui.sdk import Field

#: What a record's line may hold besides `data` and `before`.
_OTHER_MEMBERS = {
    **dict.fromkeys(["op", "tx", "file", "subscription", "origin", "time"], pa.string()),
    **dict.fromkeys(["dbid", "fnr"], pa.int64()),
    "unchanged": pa.list_(pa.string()),
}
_PLAIN_TYPES = {
    "string": pa.string(),
    "integer": pa.int64(),
    "float": pa.float64(),
    "boolean": pa.bool_(),
}
#: Arrow does not bound the places by which it shifts a decimal such as 1e-200.
_NEGATIVE_EXPONENT = re.compile(rb'-(?<=\d[eE]-)\d+[\s"\],}]')


class UnparsableColumn(Exception):
    """Arrow cannot parse a column exactly, so the slow way must take over."""


class ArrowParser:
    """Parses events' lines into columns. Making one raises `UnparsableColumn`.

    `kinds` and `arrow_types` are those of the fields' columns, in the fields' order.
    """

    def __init__(
        self, fields: Sequence[Field], kinds: Sequence[ColumnKind], arrow_types: Sequence[Any]
    ) -> None:
        self._names = [field.name for field in fields]
        self._arrow_types = arrow_types
        members = {
            field.name: _type_to_parse(column_kinds.of_field(field), kind)
            for field, kind in zip(fields, kinds, strict=True)
        }
        record = pa.struct(members)
        schema = pa.schema({**_OTHER_MEMBERS, "data": record, "before": record})
        self._options = pa.json.ParseOptions(
            explicit_schema=schema, unexpected_field_behavior="error"
        )

    def __call__(self, lines: list[bytes]) -> Mapping[str, Any] | None:
        """Returns each field's column, or None if a value does not fit its column."""
        text = b"\n".join(lines)
        if _NEGATIVE_EXPONENT.search(text):
            return None
        try:
            as_one_block = pa.json.ReadOptions(use_threads=False, block_size=len(text) + 1)
            events = pa.json.read_json(pa.BufferReader(text), as_one_block, self._options)
            records = events["data"]
            # This finds a decimal that has too many digits.
            records.validate(full=True)
            columns = map(pa.ChunkedArray.cast, records.flatten(), self._arrow_types)
            return dict(zip(self._names, columns, strict=True))
        except pa.ArrowException:
            return None


def _type_to_parse(declared: ColumnKind, kind: ColumnKind) -> Any:
    """Returns the type as which Arrow reads a field's JSON, before it is cast to its column's."""
    match declared, kind:
        case ["list", declared_item], ["list", item_kind]:
            return pa.list_(_type_to_parse(declared_item, item_kind))
        case dict(), dict() if list(declared) == list(kind):
            return pa.struct({name: _type_to_parse(declared[name], kind[name]) for name in kind})
        case ["exactly", whole, scale], _ if declared == kind and whole + scale <= NARROW_DIGITS:
            # In the wide type, no shift by the scale can overflow.
            return pa.decimal256(whole + scale, scale)
        case ("date", "date") | ("timestamp", "instant" | "local"):
            return pa.string()
        case str(), _ if declared == kind and kind in _PLAIN_TYPES:
            return _PLAIN_TYPES[kind]
    raise UnparsableColumn
