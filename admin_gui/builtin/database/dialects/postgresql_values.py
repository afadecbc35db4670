"""Spells values for PostgreSQL: in COPY, beyond Python's range, and in a column that turns text."""

from __future__ import annotations

import re
from typing import Any

from admin_gui.builtin.database.dialects.sql_table import SqlColumn, TableRows
from admin_gui.builtin.database.values.column_capacity import Capacity, ValueKind
from admin_gui.builtin.database.values.value_conversion import as_text, mapped
from admin_gui.sdk.temporal import OutOfRange

_FAR_YEAR = re.compile(r"([+-]?\d+)(.*)")
#: Year 0 is 1 BC.
_YEARS = {ValueKind.DATE: range(-4712, 5_874_898), ValueKind.TIMESTAMP: range(-4712, 294_277)}
_END_OF_DAY = "24:00:00"
_COPY_NULL = "\\N"
_COPY_ESCAPES = {"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"}
_COPY_TRANSLATION = str.maketrans(_COPY_ESCAPES)
_KINDS_SENT_AS_TEXT = (ValueKind.STRING, ValueKind.OTHER, ValueKind.ARRAY, ValueKind.INTERVAL)


def copy_text(rows: TableRows) -> bytes:
    """Returns rows in the text format of COPY."""
    # One format operation for all rows is much faster than a join for each.
    width = len(rows.columns)
    cells: list[Any] = [None] * (width * rows.size)
    for place, column in enumerate(rows.columns):
        cells[place::width] = _copy_cells(column, rows.values[place])
    line = "\t".join(["%s"] * width) + "\n"
    template = line * rows.size
    return (template % tuple(cells)).encode()


def _copy_cells(column: SqlColumn, values: list[Any]) -> list[Any]:
    """Returns values whose `str` is what COPY reads."""
    kind = column.capacity.kind
    if kind is ValueKind.BYTES:
        return mapped(lambda value: "\\\\x" + value.hex(), values, _COPY_NULL)
    if kind is ValueKind.OTHER:
        values = mapped(as_text, values)
    if kind in _KINDS_SENT_AS_TEXT:
        # One search through all the texts spares most columns the escaping of each.
        all_text = "".join(filter(None, values))
        if any(character in all_text for character in _COPY_ESCAPES):
            return mapped(lambda value: value.translate(_COPY_TRANSLATION), values, _COPY_NULL)
    if not column.is_nullable:
        return values
    return [_COPY_NULL if value is None else value for value in values]


def spell_out_of_range(value: OutOfRange, capacity: Capacity) -> str | None:
    """Returns the server's text for this value, or None if the column cannot hold it."""
    if value.is_infinite:
        return str(value)
    if capacity.kind is ValueKind.TIME and value == _END_OF_DAY:
        return _END_OF_DAY
    if capacity.kind is ValueKind.TIME:
        return None
    found = _FAR_YEAR.fullmatch(value)
    if found is None or int(found[1]) not in _YEARS[capacity.kind]:
        return None
    year = int(found[1])
    rest = found[2]
    if year > 0:
        return f"{year}{rest}"
    return f"{1 - year:04}{rest} BC"


def text_expression(name: str, capacity: Capacity) -> str:
    """Returns SQL that spells the values of a column as `as_text` does."""
    if capacity.kind is ValueKind.FLOAT:
        return _float_text(name)
    if capacity.kind is ValueKind.DECIMAL and capacity.scale is not None:
        return _decimal_text(name, capacity.scale)
    if capacity.kind is ValueKind.BYTES:
        return f"replace(encode({name}, 'base64'), chr(10), '')"
    if capacity.kind is ValueKind.TIME:
        return _time_text(name, capacity.is_zoned)
    if capacity.kind in (ValueKind.DATE, ValueKind.TIMESTAMP):
        return _date_text(name, capacity)
    return f"{name}::text"


def _decimal_text(name: str, scale: int) -> str:
    fraction = f"rtrim(split_part({name}::text, '.', 2), '0')"
    padded = f"rpad({fraction}, greatest({scale}, length({fraction})), '0')"
    finite = f"rtrim(split_part({name}::text, '.', 1) || '.' || {padded}, '.')"
    return f"CASE WHEN {name}::text ~ '[0-9]' THEN {finite} ELSE {name}::text END"


def _float_text(name: str) -> str:
    """Returns SQL that spells a float as Python does.

    Python writes `.0`, begins with exponents one place later, and finds shorter digits for some
    large numbers.
    """
    not_finite = f"replace(lower({name}::text), 'infinity', 'inf')"
    fixed = f"regexp_replace({name}::text::numeric::text, '^(-?[0-9]+)$', '\\1.0')"
    cases = [
        f"WHEN {name} IN ('NaN', 'Infinity', '-Infinity') THEN {not_finite}",
        f"WHEN {name} = 0 THEN {name}::text || '.0'",
        f"WHEN abs({name}) < 1e-4 OR abs({name}) > 1e300 THEN {name}::text",
        f"WHEN abs({name}) < 1e16 THEN {fixed}",
    ]
    for digits in (14, 15):
        rounded = f"ltrim(to_char({name}, '9.{'9' * digits}EEEE'))"
        cases.append(
            f"WHEN {rounded}::float8 = {name} THEN regexp_replace({rounded}, '[.]?0*e', 'e')"
        )
    return f"CASE {' '.join(cases)} ELSE {name}::text END"


def _clock_text(value: str) -> str:
    return f"replace(to_char({value}, 'HH24:MI:SS.US'), '.000000', '')"


def _time_text(name: str, is_zoned: bool) -> str:
    clock = _clock_text(f"{name}::time")
    if not is_zoned:
        return clock
    return f"{clock} || regexp_replace(substring({name}::text FROM '[+-].*'), '^...$', '\\&:00')"


def _date_text(name: str, capacity: Capacity) -> str:
    """Returns SQL that spells a date or timestamp, and a far year as `OutOfRange` has it."""
    year = f"extract(year FROM {name})::integer"
    is_near = f"{year} BETWEEN 1 AND 9999"
    signed_year = f"to_char({year} + ({year} < 0)::integer, 'FMS9990000')"
    far_year = f"CASE {year} WHEN -1 THEN '0000' ELSE {signed_year} END"
    parts = [
        f"CASE WHEN {is_near} THEN to_char({year}, 'FM0000') ELSE {far_year} END",
        f"to_char(extract(month FROM {name}), '\"-\"FM00')",
        f"to_char(extract(day FROM {name}), '\"-\"FM00')",
    ]
    if capacity.kind is ValueKind.TIMESTAMP:
        parts.append(f"CASE WHEN {is_near} THEN ' ' ELSE 'T' END")
        parts.append(_clock_text(name))
    if capacity.is_zoned:
        parts.append("'+00:00'")
    return f"CASE WHEN isfinite({name}) THEN {' || '.join(parts)} ELSE {name}::text END"
