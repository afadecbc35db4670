"""Parquet, with lists for multiple fields and structs for groups. No value is rounded, cut or dropped."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, repeat
from types import NoneType
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from admin_gui.builtin.files import column_kinds
from admin_gui.builtin.files.arrow_json import Parser, Unfit
from admin_gui.builtin.files.column_kinds import EXACT, MAX_MEMBERS, NARROW, WIDE, Kind, joined
from admin_gui.builtin.files.value_text import as_text
from admin_gui.sdk import Field

#: Of a decimal whose scale was not declared, so that files agree although their values differ.
USUAL_SCALE = 18

_TYPES = {
    None: pa.null(),
    "string": pa.string(),
    "integer": pa.int64(),
    "float": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "time": pa.time64("us"),
    "timestamp": pa.timestamp("us", "UTC"),
    "instant": pa.timestamp("us", "UTC"),
    "local": pa.timestamp("us"),
    "bytes": pa.binary(),
}


class Parquet:
    extension = "parquet"

    def declare(self, kinds: dict[str, Kind], name: str, field: Field) -> None:
        kinds[name] = joined(kinds.get(name), column_kinds.declared(field))

    def chunk(
        self, kinds: dict[str, Kind], columns: Mapping[str, Sequence[Any]]
    ) -> tuple[Any, Any]:
        arrays = {}
        for name, values in columns.items():
            is_parsed = isinstance(values, pa.ChunkedArray)
            arrays[name], kinds[name] = (
                (values, kinds[name]) if is_parsed else _array(values, kinds.get(name))
            )
        table = pa.table(arrays)
        return table.schema, table

    def parser(self, fields: Sequence[Field], kinds: Sequence[Kind]) -> Parser | None:
        try:
            return Parser(fields, kinds, [_array((), kind)[0].type for kind in kinds])
        except Unfit:
            return None

    def open(self, file: IO[bytes], schema: Any) -> _Sheet:
        return _Sheet(file, schema)


class _Sheet:
    def __init__(self, file: IO[bytes], schema: Any) -> None:
        self._writer = pq.ParquetWriter(file, schema)

    def write(self, chunks: list[Any]) -> None:
        self._writer.write_table(pa.concat_tables(chunks))

    def close(self) -> None:
        self._writer.close()


def _array(values: Sequence[Any], kind: Kind) -> tuple[Any, Kind]:
    """The values, and the kind as far as they have widened it. Arrow's own guess would drop and round in silence."""
    types = set(map(type, values))
    present = [value for value in values if value is not None] if NoneType in types else values
    types.discard(NoneType)
    if types == {list}:
        kind = joined(kind, ["list", None])
    elif types == {dict}:
        wider = joined(kind, dict.fromkeys(chain.from_iterable(present)))
        # Parquet has no struct without members.
        kind = wider if wider == kind or 0 < len(wider) <= MAX_MEMBERS else "string"
    elif types:
        kind = joined(kind, column_kinds.of_single_values(present, types, kind))
    match kind:
        case ["list", inner]:
            items, inner = _array(list(chain.from_iterable(present)), inner)
            offsets = pa.array(
                list(accumulate(map(len, _filled(values, present, ())), initial=0)), pa.int32()
            )
            return pa.ListArray.from_arrays(offsets, items, mask=_nulls(values, present)), [
                "list",
                inner,
            ]
        case dict():
            groups = _filled(values, present, {})
            made = {
                name: _array(list(map(dict.get, groups, repeat(name))), each)
                for name, each in kind.items()
            }
            array = pa.StructArray.from_arrays(
                [a for a, _ in made.values()], list(made), mask=_nulls(values, present)
            )
            return array, {name: each for name, (_, each) in made.items()}
        case [tag, whole, scale]:
            return pa.array(list(map(_trimmed, values)), _decimal_type(tag, whole, scale)), kind
        case "string" if types - {str}:
            values = [None if value is None else as_text(value) for value in values]
    return pa.array(values, _TYPES[kind]), kind


def _trimmed(number: Any) -> Any:
    """Arrow counts trailing zeros as digits, and misreads a number that has too many."""
    return None if number is None else EXACT.normalize(number) if number else 0


def _filled(values: Sequence[Any], present: Sequence[Any], empty: object) -> Sequence[Any]:
    return values if len(present) == len(values) else [value or empty for value in values]


def _nulls(values: Sequence[Any], present: Sequence[Any]) -> Any:
    return (
        None
        if len(present) == len(values)
        else pa.array([value is None for value in values], pa.bool_())
    )


def _decimal_type(tag: str, whole: int, scale: int) -> Any:
    precision = whole + scale
    if tag != "exactly":
        precision = NARROW if precision <= NARROW else WIDE
        if 0 < scale <= USUAL_SCALE <= precision - whole:
            scale = USUAL_SCALE
    return (pa.decimal128 if precision <= NARROW else pa.decimal256)(precision, scale)
