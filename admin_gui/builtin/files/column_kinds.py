"""The kind of a Parquet column: the narrowest that holds all that was declared or seen in it.

A kind only ever widens, and text holds anything. It is plain JSON, since it is stored with the
position:

    None                          no value yet
    "integer", "date", ...        a field type of a `create`
    "timestamp"                   a timestamp of which no value was seen yet
    "instant", "local"            timestamps with an offset, and with none
    ["decimal", whole, scale]     needs so many digits before and after the point
    ["exactly", whole, scale]     the same, as declared, while no value has needed more
    ["list", kind], {name: kind}  a multiple field, and a group
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Context, Decimal, Inexact
from typing import Any, TypeAlias

from admin_gui.sdk import Field

ColumnKind: TypeAlias = Any

#: The digits of Arrow's two decimal types. Many readers know only the narrow one.
NARROW_DIGITS = 38
WIDE_DIGITS = 76
#: An object with more members than this is a map rather than a group, and is written as JSON.
MAX_MEMBERS = 1_000
#: Raises where it would have to round.
EXACT = Context(prec=WIDE_DIGITS, traps=[Inexact])

_PLAIN_KINDS = {str: "string", bool: "boolean", float: "float", date: "date", bytes: "bytes"}
_INT64_AS_DECIMAL = ["decimal", 19, 0]
_INT64 = range(-(2**63), 2**63)


def of_field(field: Field) -> ColumnKind:
    """Returns the kind that a `create` declares."""
    kind: ColumnKind = field.type
    if field.fields is not None:
        kind = {member.name: of_field(member) for member in field.fields} or None
    elif field.type == "decimal":
        kind = _of_decimal_field(field)
    if field.multiple:
        return ["list", kind]
    return kind


def _of_decimal_field(field: Field) -> ColumnKind:
    is_sized = bool(field.precision) or field.scale is not None
    precision = field.precision or NARROW_DIGITS
    scale = field.scale or 0
    if is_sized and 0 <= scale <= precision <= WIDE_DIGITS:
        return ["exactly", precision - scale, scale]
    return ["decimal", 0, 1]


def joined(old: ColumnKind, new: ColumnKind) -> ColumnKind:
    """Returns the narrowest kind that holds the values of both."""
    if old is None:
        return new
    if new is None or old == new:
        return old
    match old, new:
        case "timestamp", "instant" | "local":
            return new
        case "instant" | "local", "timestamp":
            return old
        case ["list", old_item], ["list", new_item]:
            return ["list", joined(old_item, new_item)]
        case dict(), dict():
            return {name: joined(old.get(name), new.get(name)) for name in old | new}
        case "integer", [_, _, _]:
            return joined(_INT64_AS_DECIMAL, new)
        case [_, _, _], "integer":
            return joined(old, _INT64_AS_DECIMAL)
        case [_, old_whole, old_scale], [_, new_whole, new_scale]:
            if new_whole <= old_whole and new_scale <= old_scale:
                return old
            return _decimal_or_text(max(old_whole, new_whole), max(old_scale, new_scale))
    return "string"


def count_columns(kind: ColumnKind) -> int:
    """Counts the columns that a kind takes in a file: one for each member of a group."""
    match kind:
        case dict():
            return sum(map(count_columns, kind.values()))
        case ["list", item]:
            return count_columns(item)
    return 1


def of_single_values(values: Sequence[Any], types: set[type], known: ColumnKind) -> ColumnKind:
    """Returns the kind that values need, none of which is null. `known` is the column's so far."""
    is_decimal_already = isinstance(known, list)
    if types == {int} and not is_decimal_already and _fit_int64(values):
        return "integer"
    if types <= {int, Decimal}:
        # A column that starts with 1.0 will hold 1.5 too.
        expects_fractions = Decimal in types and known in (None, "integer")
        distinct = list(map(Decimal, set(values)))
        return _of_numbers(distinct, least_scale=int(expects_fractions))
    if types == {datetime} or types == {time}:
        return _of_times(values, types)
    if len(types) == 1:
        [only_type] = types
        return _PLAIN_KINDS.get(only_type, "string")
    return "string"


def _fit_int64(values: Sequence[int]) -> bool:
    return min(values) in _INT64 and max(values) in _INT64


def _of_times(values: Sequence[Any], types: set[type]) -> ColumnKind:
    have_offset = {value.tzinfo is not None for value in values}
    if have_offset == {False}:
        return "time" if time in types else "local"
    if have_offset == {True} and datetime in types:
        return "instant"
    return "string"


def _of_numbers(numbers: list[Decimal], least_scale: int) -> ColumnKind:
    if not all(map(Decimal.is_finite, numbers)):
        return "string"
    # A zero needs no digits, whatever its exponent.
    not_zero = list(filter(None, numbers))
    try:
        exponents = [int(EXACT.normalize(number).as_tuple().exponent) for number in not_zero]
    except Inexact:
        return "string"
    highest_power = max(map(Decimal.adjusted, not_zero), default=-1)
    whole = max(0, highest_power + 1)
    scale = max(least_scale, -min(exponents, default=0))
    return _decimal_or_text(whole, scale)


def _decimal_or_text(whole: int, scale: int) -> ColumnKind:
    if whole + scale > WIDE_DIGITS:
        return "string"
    return ["decimal", whole, scale]
