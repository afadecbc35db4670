"""The kind of a Parquet column: the narrowest that holds exactly all that was declared for it and seen in it.

A kind only ever widens, and text holds anything. It is plain JSON, since it is stored with the position:

    None                          no value yet
    "integer", "date", ...        a field type of a `create`; "timestamp" is one of which no value was seen yet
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

Kind: TypeAlias = Any

#: The digits of Arrow's two decimal types. Many readers know only the first.
NARROW, WIDE = 38, 76
#: An object with more members than this is a map rather than a group, and is written as JSON.
MAX_MEMBERS = 1_000

_PLAIN = {str: "string", bool: "boolean", float: "float", date: "date", bytes: "bytes"}
_INT64 = ["decimal", 19, 0]
EXACT = Context(prec=WIDE, traps=[Inexact])


def declared(field: Field) -> Kind:
    kind: Kind = field.type
    if field.fields is not None:
        kind = {each.name: declared(each) for each in field.fields} or None
    elif kind == "decimal":
        precision, scale = field.precision or NARROW, field.scale or 0
        is_sized = (field.precision or field.scale is not None) and 0 <= scale <= precision <= WIDE
        kind = ["exactly", precision - scale, scale] if is_sized else ["decimal", 0, 1]
    return ["list", kind] if field.multiple else kind


def joined(old: Kind, new: Kind) -> Kind:
    match old, new:
        case _ if old is None or new is None or old == new:
            return new if old is None else old
        case ("timestamp", "instant" | "local") | ("instant" | "local", "timestamp"):
            return new if old == "timestamp" else old
        case ["list", one], ["list", other]:
            return ["list", joined(one, other)]
        case dict(), dict():
            return {name: joined(old.get(name), new.get(name)) for name in old | new}
        case "integer", [_, _, _]:
            return joined(_INT64, new)
        case [_, _, _], "integer":
            return joined(old, _INT64)
        case [_, whole, scale], [_, other_whole, other_scale]:
            if other_whole <= whole and other_scale <= scale:
                return old
            whole, scale = max(whole, other_whole), max(scale, other_scale)
            return ["decimal", whole, scale] if whole + scale <= WIDE else "string"
    return "string"


def count_columns(kind: Kind) -> int:
    """Counts the columns that a kind takes in a file: one for each member of a group, at any depth."""
    match kind:
        case dict():
            return sum(map(count_columns, kind.values()))
        case ["list", item]:
            return count_columns(item)
    return 1


def of_single_values(values: Sequence[Any], types: set[type], known: Kind) -> Kind:
    """The kind that values need, none of which is null. `known` is the column's so far."""
    if (
        types == {int}
        and not isinstance(known, list)
        and min(values) >= -(2**63)
        and max(values) < 2**63
    ):
        return "integer"
    if types <= {int, Decimal}:
        return _of_numbers(
            list(map(Decimal, set(values))),
            has_fractions=Decimal in types and known in (None, "integer"),
        )
    if types == {datetime} or types == {time}:
        are_local = {value.tzinfo is None for value in values}
        if are_local == {True}:
            return "time" if time in types else "local"
        return "instant" if are_local == {False} and datetime in types else "string"
    return _PLAIN.get(next(iter(types)), "string") if len(types) == 1 else "string"


def _of_numbers(numbers: list[Decimal], *, has_fractions: bool) -> Kind:
    if not all(map(Decimal.is_finite, numbers)):
        return "string"
    numbers = list(filter(None, numbers))
    whole = max(0, max(map(Decimal.adjusted, numbers), default=-1) + 1)
    try:
        places = -min(
            (int(EXACT.normalize(number).as_tuple().exponent) for number in numbers), default=0
        )
    except Inexact:
        return "string"
    # A column that starts with 1.0 will hold 1.5 too.
    scale = max(int(has_fractions), places)
    return ["decimal", whole, scale] if whole + scale <= WIDE else "string"
