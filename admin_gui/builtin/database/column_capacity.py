"""What a column has room for, in terms that hold for every database, and what room values need."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from functools import reduce
from typing import Any, NamedTuple

from admin_gui.sdk import Field
from admin_gui.sdk.temporal import OutOfRange

BIGINT = range(-(2**63), 2**63)
#: A decimal column whose size is not declared gets at least so many digits before the point.
SPARE_DIGITS = 20


class Room(NamedTuple):
    #: A field's type, `interval`, `array`, or `other` for a column whose values only the database can judge.
    kind: str
    #: The length of text or bytes, a decimal's digits before the point, a float's bytes. None: no limit is known.
    size: int | None = None
    #: The digits after the point, of a decimal or of seconds.
    scale: int | None = None
    #: The integers that fit.
    span: range = BIGINT
    is_zoned: bool = False
    #: Set where the length of text counts in bytes of this encoding.
    encoding: str = ""
    #: A limit on the significant digits of a decimal whose point floats.
    digits: int | None = None
    takes_nan: bool = False
    takes_nul: bool = True
    #: Whether whole numbers in `span` are exempt from `digits`.
    has_exact_integers: bool = False
    #: Gives the text that the database reads as such a value, or None for one that it cannot hold.
    spell_out_of_range: Callable[[OutOfRange, Room], str | None] | None = None
    #: The room of each member of an array.
    item: Room | None = None


_KINDS = {
    str: "string",
    int: "integer",
    Decimal: "decimal",
    float: "float",
    bool: "boolean",
    bytes: "bytes",
}
_KINDS |= {date: "date", time: "time", datetime: "timestamp"}


def declared(field: Field) -> Room:
    if field.type == "decimal" and field.precision and field.precision > 0:
        scale = max(field.scale or 0, 0)
        return Room("decimal", max(field.precision - (field.scale or 0), 0), scale)
    length = field.length if field.type in ("string", "bytes") and (field.length or 0) > 0 else None
    return Room(field["type"], length)


def needed(values: Sequence[Any]) -> Room | None:
    """None if all are null."""
    rooms = []
    for kind in sorted(set(map(type, values)) - {type(None)}, key=str):
        of_kind: list[Any] = [each for each in values if type(each) is kind]
        if kind is OutOfRange:
            rooms += [
                Room(value.field_type, is_zoned=value.endswith("+00:00")) for value in of_kind
            ]
        else:
            rooms.append(_measured(_KINDS[kind], of_kind))
    return reduce(union, rooms) if rooms else None


def _measured(kind: str, values: list[Any]) -> Room:
    if kind in ("string", "bytes"):
        return Room(kind, max(map(len, values)))
    if kind in ("time", "timestamp"):
        has_fraction, is_zoned = (
            any(each.microsecond for each in values),
            any(each.tzinfo for each in values),
        )
        return Room(kind, scale=6 * has_fraction, is_zoned=is_zoned)
    if kind == "decimal" or (
        kind == "integer" and not (min(values) in BIGINT and max(values) in BIGINT)
    ):
        numbers = [each for each in map(Decimal, set(values)) if each.is_finite()]
        whole = max((each.adjusted() + 1 for each in numbers), default=0)
        scale = max((-int(each.as_tuple().exponent) for each in numbers), default=0)
        return Room("decimal", max(whole, 0), max(scale, 0))
    return Room(kind)


def union(one: Room, other: Room) -> Room:
    """Room for the values of both. Text holds whatever no other kind does."""
    if {one.kind, other.kind} == {"integer", "decimal"}:
        one, other = (
            Room("decimal", 19, 0) if each.kind == "integer" else each for each in (one, other)
        )
    if one.kind != other.kind:
        return Room("string", max(text_length(one), text_length(other)))
    size, scale = _larger(one.size, other.size), _larger(one.scale, other.scale)
    return Room(one.kind, size, scale, is_zoned=one.is_zoned or other.is_zoned)


def _larger(one: int | None, other: int | None) -> int | None:
    return other if one is None else max(one, other or 0)


def text_length(room: Room) -> int:
    """Enough characters for any of its values."""
    size = room.size or 0
    return size if room.kind == "string" else 2 * size + (room.scale or 0) + 48


def in_characters(room: Room) -> Room:
    """The room that was asked for, where a column of our making counts its length in bytes."""
    width = {"": 1, "utf-16-le": 2}.get(room.encoding, 4)
    return room._replace(size=room.size and -(-room.size // width))
