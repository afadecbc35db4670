"""The quick way to Parquet: Arrow parses the events itself, while their records are just as they were declared."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.json

from admin_gui.builtin.files import column_kinds
from admin_gui.builtin.files.column_kinds import NARROW, Kind
from admin_gui.sdk import Field

_AROUND_THE_RECORD = {
    **dict.fromkeys(["op", "tx", "file", "subscription", "origin", "time"], pa.string()),
    **dict.fromkeys(["dbid", "fnr"], pa.int64()),
    "unchanged": pa.list_(pa.string()),
}
_AS_PARSED = {
    "string": pa.string(),
    "integer": pa.int64(),
    "float": pa.float64(),
    "boolean": pa.bool_(),
}
#: Arrow does not bound the places by which it shifts a decimal such as 1e-200.
_has_negative_exponent = re.compile(rb'-(?<=\d[eE]-)\d+[\s"\],}]').search


class Unfit(Exception):
    """The slow way must take over."""


class Parser:
    """`kinds` and `types` are those of the fields' columns, in the fields' order. Raises `Unfit`."""

    def __init__(
        self, fields: Sequence[Field], kinds: Sequence[Kind], types: Sequence[Any]
    ) -> None:
        self._names, self._types = [each.name for each in fields], types
        parsed = map(_parsed_as, map(column_kinds.declared, fields), kinds)
        record = pa.struct(zip(self._names, parsed, strict=True))
        schema = pa.schema({**_AROUND_THE_RECORD, "data": record, "before": record})
        self._options = pa.json.ParseOptions(
            explicit_schema=schema, unexpected_field_behavior="error"
        )

    def __call__(self, lines: list[bytes]) -> Mapping[str, Any] | None:
        """Each field's column, or None if a value does not fit it."""
        text = b"\n".join(lines)
        if _has_negative_exponent(text):
            return None
        try:
            whole = pa.json.ReadOptions(use_threads=False, block_size=len(text) + 1)
            records = pa.json.read_json(pa.BufferReader(text), whole, self._options)["data"]
            records.validate(full=True)  # that no decimal has too many digits
            return dict(
                zip(
                    self._names,
                    map(pa.ChunkedArray.cast, records.flatten(), self._types),
                    strict=True,
                )
            )
        except pa.ArrowException:
            return None


def _parsed_as(declared: Kind, kind: Kind) -> Any:
    match declared, kind:
        case ["list", item], ["list", item_kind]:
            return pa.list_(_parsed_as(item, item_kind))
        case dict(), dict() if list(declared) == list(kind):
            return pa.struct({name: _parsed_as(declared[name], kind[name]) for name in kind})
        case ["exactly", whole, scale], _ if declared == kind and whole + scale <= NARROW:
            return pa.decimal256(
                whole + scale, scale
            )  # in which no shift by the scale can overflow
        case ("date", "date") | ("timestamp", "instant" | "local"):
            return pa.string()
        case str(), _ if declared == kind and kind in _AS_PARSED:
            return _AS_PARSED[kind]
    raise Unfit
