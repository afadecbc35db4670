"""Parquet, with lists for multiple fields and structs for groups. No value is rounded or cut."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, repeat
from types import NoneType
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from admin_gui.builtin.files import column_kinds
from admin_gui.builtin.files.arrow_json import ArrowParser, UnparsableColumn
from admin_gui.builtin.files.column_kinds import (
    EXACT,
    MAX_MEMBERS,
    NARROW_DIGITS,
    WIDE_DIGITS,
    ColumnKind,
    joined,
)
from admin_gui.builtin.files.table_format import Chunk, TableFile
from admin_gui.builtin.files.value_text import as_text
from admin_gui.sdk import Field

#: Of a decimal whose scale was not declared, so that files agree although their values differ.
USUAL_SCALE = 18

_ARROW_TYPES = {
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


class ParquetFormat:
    """The `TableFormat` for Parquet. The rows of its chunks are Arrow tables."""

    extension = "parquet"

    def declare(self, kinds: dict[str, ColumnKind], column: str, field: Field) -> None:
        """Widens a column's kind to hold what a `create` declares."""
        kinds[column] = joined(kinds.get(column), column_kinds.of_field(field))

    def chunk(self, kinds: dict[str, ColumnKind], columns: Mapping[str, Sequence[Any]]) -> Chunk:
        """Makes an Arrow table of the columns, and widens their kinds as the values need."""
        arrays = {}
        for name, values in columns.items():
            if isinstance(values, pa.ChunkedArray):
                # The parser has made it already.
                arrays[name] = values
                continue
            converted = _convert(values, kinds.get(name))
            arrays[name] = converted.array
            kinds[name] = converted.kind
        table = pa.table(arrays)
        return Chunk(table.schema, table)

    def parser(self, fields: Sequence[Field], kinds: Sequence[ColumnKind]) -> ArrowParser | None:
        """Returns Arrow's parser, unless a column has a kind that it cannot parse exactly."""
        arrow_types = [_convert((), kind).array.type for kind in kinds]
        try:
            return ArrowParser(fields, kinds, arrow_types)
        except UnparsableColumn:
            return None

    def open(self, file: IO[bytes], schema: Any) -> TableFile:
        """Begins a file with an Arrow schema."""
        return _ParquetFile(file, schema)


class _ParquetFile:
    def __init__(self, file: IO[bytes], schema: Any) -> None:
        self._writer = pq.ParquetWriter(file, schema)

    def write(self, chunks: Sequence[Chunk]) -> None:
        """Appends the chunks together, so that they share a row group."""
        self._writer.write_table(pa.concat_tables([chunk.rows for chunk in chunks]))

    def close(self) -> None:
        """Writes the footer."""
        self._writer.close()


class _ConvertedColumn(NamedTuple):
    array: Any
    #: The column's kind, as far as the values have widened it.
    kind: ColumnKind


def _convert(values: Sequence[Any], kind: ColumnKind) -> _ConvertedColumn:
    """Makes an Arrow array. Arrow's own guess at its type would drop and round in silence."""
    types = set(map(type, values))
    present = values
    if NoneType in types:
        types.remove(NoneType)
        present = [value for value in values if value is not None]
    kind = _widened(kind, present, types)
    match kind:
        case ["list", item_kind]:
            return _convert_lists(values, present, item_kind)
        case dict():
            return _convert_groups(values, present, kind)
        case [tag, whole, scale]:
            arrow_type = _decimal_type(whole, scale, is_declared=tag == "exactly")
            numbers = list(map(_without_trailing_zeros, values))
            return _ConvertedColumn(pa.array(numbers, arrow_type), kind)
        case "string" if types - {str}:
            values = [None if value is None else as_text(value) for value in values]
    return _ConvertedColumn(pa.array(values, _ARROW_TYPES[kind]), kind)


def _widened(kind: ColumnKind, present: Sequence[Any], types: set[type]) -> ColumnKind:
    """Returns a kind that holds these values too. Their members are looked at later."""
    if not types:
        return kind
    if types == {list}:
        return joined(kind, ["list", None])
    if types == {dict}:
        members = dict.fromkeys(chain.from_iterable(present))
        wider = joined(kind, members)
        # Parquet has no struct without members.
        if wider == kind or 0 < len(wider) <= MAX_MEMBERS:
            return wider
        return "string"
    return joined(kind, column_kinds.of_single_values(present, types, kind))


def _convert_lists(
    values: Sequence[Any], present: Sequence[Any], item_kind: ColumnKind
) -> _ConvertedColumn:
    items = _convert(list(chain.from_iterable(present)), item_kind)
    lengths = map(len, _with_nulls_as((), values, present))
    offsets = pa.array(list(accumulate(lengths, initial=0)), pa.int32())
    array = pa.ListArray.from_arrays(offsets, items.array, mask=_null_mask(values, present))
    return _ConvertedColumn(array, ["list", items.kind])


def _convert_groups(
    values: Sequence[Any], present: Sequence[Any], member_kinds: dict[str, ColumnKind]
) -> _ConvertedColumn:
    groups = _with_nulls_as({}, values, present)
    arrays = []
    wider_kinds = {}
    for name, kind in member_kinds.items():
        member = _convert(list(map(dict.get, groups, repeat(name))), kind)
        arrays.append(member.array)
        wider_kinds[name] = member.kind
    mask = _null_mask(values, present)
    array = pa.StructArray.from_arrays(arrays, list(member_kinds), mask=mask)
    return _ConvertedColumn(array, wider_kinds)


def _without_trailing_zeros(number: Any) -> Any:
    # Arrow counts trailing zeros as digits, and misreads a number that has too many.
    if number is None:
        return None
    if not number:
        return 0
    return EXACT.normalize(number)


def _with_nulls_as(empty: object, values: Sequence[Any], present: Sequence[Any]) -> Sequence[Any]:
    if len(present) == len(values):
        return values
    return [value or empty for value in values]


def _null_mask(values: Sequence[Any], present: Sequence[Any]) -> Any:
    if len(present) == len(values):
        return None
    return pa.array([value is None for value in values], pa.bool_())


def _decimal_type(whole: int, scale: int, *, is_declared: bool) -> Any:
    precision = whole + scale
    is_narrow = precision <= NARROW_DIGITS
    if not is_declared:
        precision = NARROW_DIGITS if is_narrow else WIDE_DIGITS
        if 0 < scale <= USUAL_SCALE <= precision - whole:
            scale = USUAL_SCALE
    if is_narrow:
        return pa.decimal128(precision, scale)
    return pa.decimal256(precision, scale)
